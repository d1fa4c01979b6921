#include "plugins/formats/npy/npy.h"

#include <algorithm>
#include <numeric>

#include "engine/base/literal.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/entries.h"

namespace td {
namespace {

constexpr std::int64_t longestHeader = 1 << 16;

struct Field {
  std::string key;
  std::string code;
  Shape shape;
  std::int64_t offset;
};

std::int64_t bytesOfCode(const std::string& code) {
  if (code.starts_with("|O"))
    throw FileError("it holds pickled Python objects, which are never loaded; save a numeric array");
  const auto size = code.size() > 2 ? integerFrom(code.substr(2, code.find('[') - 2)) : std::nullopt;
  if (!size || *size < 0) throw InputError("the type {} is not known", briefLiteral(code));
  return elementCount({*size, code[1] == 'U' ? 4 : 1});
}

/// Lists the fields of a record, with those of records inside it, and returns its size in bytes.
std::int64_t listFields(const Value& descriptor, const Field& outer, std::vector<Field>& fields) {
  if (descriptor.is<std::string>()) {
    fields.push_back({outer.key, descriptor.text(), outer.shape, outer.offset});
    return bytesOfCode(descriptor.text());
  }
  std::int64_t end = outer.offset;
  for (const Value& item : descriptor.list()) {
    const Value::List& parts = item.list();
    if (parts.size() < 2) throw InputError("a field has no type");
    const Value& name =
        parts[0].is<Value::List>() && !parts[0].list().empty() ? parts[0].list().back() : parts[0];
    const Field field{nestedKey(outer.key, validText(name.text())), "",
                      parts.size() > 2 ? parts[2].integers() : Shape(), end};
    std::vector<Field> inner;
    const std::int64_t bytes = elementCount({listFields(parts[1], field, inner), elementCount(field.shape)});
    if (__builtin_add_overflow(end, bytes, &end)) throw InputError("the size of a record overflows");
    if (!field.shape.empty() && !parts[1].is<std::string>()) inner = {{field.key, "array of records", {}, 0}};
    if (!name.text().empty()) fields.insert(fields.end(), inner.begin(), inner.end());  // Else it is padding.
  }
  return end - outer.offset;
}

struct Header {
  std::vector<Field> fields;
  std::int64_t recordBytes = 0;
  bool fortranOrder = false;
  Shape shape;
  std::int64_t dataOffset = 0;
};

Header readHeader(const ByteReader& read, std::int64_t size) {
  const auto bytesAt = [&](std::int64_t offset, std::int64_t count) {
    if (offset + count > size) throw FileError("the file is cut off within its header");
    std::string bytes(count, '\0');
    read(offset, count, bytes.data());
    return bytes;
  };
  const std::string opening = bytesAt(0, std::min(size, std::ssize(npyMagic)));
  if (!npyMagic.starts_with(opening)) throw FileError("it does not begin as an NPY file does");
  const int version = static_cast<unsigned char>(bytesAt(6, 2)[0]);
  if (version < 1 || version > 3) throw FileError("NPY version {} is not known", version);
  const std::int64_t lengthBytes = version == 1 ? 2 : 4;
  std::int64_t length = 0;
  bytesAt(8, lengthBytes).copy(reinterpret_cast<char*>(&length), lengthBytes);
  if (length > longestHeader)
    throw FileError("its header has {} bytes, and the limit is {}", length, longestHeader);

  const Value stated = parseLiteral(bytesAt(8 + lengthBytes, length));
  Header header;
  header.recordBytes = listFields(lookUp(stated.map(), "descr"), {}, header.fields);
  header.fortranOrder = lookUp(stated.map(), "fortran_order").boolean();
  header.shape = lookUp(stated.map(), "shape").integers();
  header.dataOffset = 8 + lengthBytes + length;
  const std::int64_t bytes = elementCount({elementCount(header.shape), header.recordBytes});
  if (bytes > size - header.dataOffset) {
    throw FileError("the file is cut off: the shape {} needs {} bytes, and {} are there",
                    shapeText(header.shape), bytes, size - header.dataOffset);
  }
  return header;
}

FileEntry fieldEntry(const ByteReader& read, const Header& header, const Field& field) {
  if (field.code[1] == 'S' || field.code[1] == 'U') return textEntry(field.key);
  std::optional<Packing> packing = packingOfCode(field.code);
  if (!packing) {
    throw FileError("its type {} is not boolean or numeric up to complex128; convert it with astype",
                    briefLiteral(field.code));
  }
  packing->offset = header.dataOffset + (elementCount(header.shape) > 0 ? field.offset : 0);
  packing->perRecord = elementCount(field.shape);
  if (header.recordBytes != byteCount(field.shape, packing->type)) packing->recordBytes = header.recordBytes;

  Shape stored = header.shape;
  stored.insert(stored.end(), field.shape.begin(), field.shape.end());
  AxisList order(stored.size());
  std::iota(order.begin(), order.end(), 0);
  if (header.fortranOrder) {
    std::reverse(stored.begin(), stored.begin() + std::ssize(header.shape));
    std::reverse(order.begin(), order.begin() + std::ssize(header.shape));
  }
  return {field.key, Tensor(packedArray(read, *packing, stored).permuted(order))};
}

}  // namespace

std::vector<FileEntry> npyEntries(const ByteReader& read, std::int64_t size) {
  try {
    const Header header = readHeader(read, size);
    std::vector<FileEntry> entries;
    entries.reserve(header.fields.size());
    for (const Field& field : header.fields)
      entries.push_back(entryOrProblem(field.key, [&] { return fieldEntry(read, header, field); }));
    return entries;
  } catch (const InputError& error) {
    throw FileError("its header is damaged: {}", error.what());
  }
}

}  // namespace td
