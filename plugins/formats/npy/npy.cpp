#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/io/atomic_write.h"
#include "engine/io/input_file.h"
#include "engine/runtime/plugin.h"
#include "engine/tensor/source.h"

namespace td {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t longestHeader = 1 << 16;

struct Header {
  DType type = DType::float64;
  bool bigEndian = false;
  bool fortranOrder = false;
  Shape shape;
  std::int64_t dataOffset = 0;
};

DType typeFrom(const Value& descriptor) {
  if (!descriptor.is<std::string>())
    throw FileError("it holds records; save one numeric field, such as array[\"name\"]");
  const std::string& text = descriptor.text();
  if (text.starts_with("|O"))
    throw FileError("it holds pickled Python objects, which are never loaded; save a numeric array");
  std::int64_t size = 0;
  if (text.size() > 2) std::from_chars(text.data() + 2, text.data() + text.size(), size);
  const auto type = size > 0 ? findType(text[1], size) : std::nullopt;
  if (!type) throw FileError("its type {} is not boolean or numeric up to complex128", briefLiteral(text));
  return *type;
}

Header readHeader(const InputFile& file) {
  const std::string opening = file.read(0, std::min<std::int64_t>(file.size(), 8));
  if (!opening.starts_with(magic.substr(0, opening.size())))
    throw FileError("it does not begin as an NPY file does");
  const int version = static_cast<unsigned char>(file.read(6, 1)[0]);
  if (version < 1 || version > 3) throw FileError("NPY version {} is not known", version);
  const std::int64_t lengthBytes = version == 1 ? 2 : 4;
  std::int64_t length = 0;
  file.read(8, lengthBytes, &length);
  if (length > longestHeader)
    throw FileError("its header has {} bytes, and the limit is {}", length, longestHeader);

  try {
    const Value fields = parseLiteral(file.read(8 + lengthBytes, length));
    const Value& descriptor = lookUp(fields.map(), "descr");
    Header header{.type = typeFrom(descriptor),
                  .bigEndian = descriptor.text().starts_with('>'),
                  .fortranOrder = lookUp(fields.map(), "fortran_order").boolean(),
                  .shape = lookUp(fields.map(), "shape").integers(),
                  .dataOffset = 8 + lengthBytes + length};
    const std::int64_t bytes = byteCount(header.shape, header.type);
    if (bytes > file.size() - header.dataOffset) {
      throw FileError("the file is cut off: {} {} needs {} bytes, and {} are there", shapeText(header.shape),
                      nameOf(header.type), bytes, file.size() - header.dataOffset);
    }
    return header;
  } catch (const InputError& error) {
    throw FileError("its header is damaged: {}", error.what());
  }
}

class NpySource : public SequentialSource {
 public:
  NpySource(std::unique_ptr<InputFile> file, const Header& header)
      : SequentialSource(header.type, elementCount(header.shape)),
        file_(std::move(file)),
        offset_(header.dataOffset),
        bigEndian_(header.bigEndian) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    std::byte* end = destination + count * sizeOf(type());
    file_->read(offset_ + first * sizeOf(type()), end - destination, destination);
    if (type() == DType::boolean) {  // C++ allows a bool no other bits.
      std::replace_if(destination, end, [](std::byte value) { return value != std::byte{0}; }, std::byte{1});
    }
    const std::int64_t word = sizeOf(realType(type()));
    for (; bigEndian_ && destination < end; destination += word)
      std::reverse(destination, destination + word);
  }

  std::unique_ptr<InputFile> file_;
  std::int64_t offset_;
  bool bigEndian_;
};

std::vector<FileEntry> read(const std::filesystem::path& path, const Arguments& /*options*/,
                            const Progress& /*progress*/) {
  auto file = std::make_unique<InputFile>(path);
  Header header = readHeader(*file);
  AxisList order(header.shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (header.fortranOrder) {
    std::ranges::reverse(header.shape);
    std::ranges::reverse(order);
  }
  return {{"", Tensor(lazyArray(std::make_shared<NpySource>(std::move(file), header), header.shape)
                          .permuted(order))}};
}

void write(const std::filesystem::path& path, const std::string& /*extension*/, const Tensor& tensor,
           const Progress& progress) {
  const DType type = tensor.array().type();
  std::string header = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                                   sizeOf(type) == 1 ? '|' : '<', kindOf(type), sizeOf(type),
                                   literal(Value::listOf(tensor.shape())));
  constexpr std::size_t opening = 10;
  constexpr std::size_t alignment = 64;
  header.append(alignment - 1 - (opening + header.size()) % alignment, ' ') += '\n';
  writeStream(path, [&](std::ostream& stream) {
    stream << magic << '\1' << '\0' << static_cast<char>(header.size() & 0xff)
           << static_cast<char>(header.size() >> 8) << header;
    forEachBlock(tensor.array(), type, progress, [&](const Array& block) {
      stream.write(block.data<char>(), byteCount(block.shape(), type));
    });
  });
}

}  // namespace
}  // namespace td

TD_PLUGIN(registries) {
  registries.formats.add(
      {.name = "NumPy array", .extensions = {".npy"}, .read = td::read, .write = td::write});
}
