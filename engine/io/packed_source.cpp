#include "engine/io/packed_source.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "engine/base/memory.h"
#include "engine/tensor/source.h"

namespace td {
namespace {

static_assert(std::endian::native == std::endian::little);

class PackedSource : public SequentialSource {
 public:
  PackedSource(ByteReader read, const Packing& packing, std::int64_t count)
      : SequentialSource(packing.type, count), read_(std::move(read)), packing_(packing) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    std::byte* end = destination + count * sizeOf(type());
    if (packing_.recordBytes == 0) {
      read_(packing_.offset + first * sizeOf(type()), end - destination, destination);
    } else {
      gather(first, first + count, destination);
    }
    if (type() == DType::boolean) normaliseBooleans(destination, count);
    const std::int64_t word = sizeOf(realType(type()));
    for (; packing_.bigEndian && destination < end; destination += word)
      std::reverse(destination, destination + word);
  }

  void gather(std::int64_t next, std::int64_t end, std::byte* destination) const {
    constexpr std::int64_t bytesPerRead = 1 << 20;
    const std::int64_t size = sizeOf(type());
    const auto place = [&](std::int64_t element) {
      return element / packing_.perRecord * packing_.recordBytes + element % packing_.perRecord * size;
    };
    const std::int64_t perRead =
        std::max<std::int64_t>(bytesPerRead / packing_.recordBytes, 1) * packing_.perRecord;
    while (next < end) {
      const std::int64_t stop = next + std::min(end - next, perRead);
      const std::int64_t start = place(next);
      const Buffer records(place(stop - 1) + size - start);
      read_(packing_.offset + start, place(stop - 1) + size - start, records.data());
      for (; next < stop; ++next)
        destination = std::copy_n(records.data() + (place(next) - start), size, destination);
    }
  }

  ByteReader read_;
  Packing packing_;
};

}  // namespace

ByteReader bytesOf(std::shared_ptr<const InputFile> file) {
  return [file = std::move(file)](std::int64_t offset, std::int64_t count, void* destination) {
    file->read(offset, count, destination);
  };
}

Array packedArray(ByteReader read, const Packing& packing, const Shape& shape) {
  return lazyArray(std::make_shared<PackedSource>(std::move(read), packing, elementCount(shape)), shape);
}

std::optional<Packing> packingOfCode(std::string_view code) {
  const bool bigEndian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  std::int64_t size = 0;
  if (code.size() < 2 || std::from_chars(code.data() + 1, code.data() + code.size(), size).ptr != code.end())
    return std::nullopt;
  const auto type = findType(code[0], size);
  return type ? std::optional(Packing{*type, bigEndian}) : std::nullopt;
}

void normaliseBooleans(std::byte* values, std::int64_t count) {
  std::replace_if(
      values, values + count, [](std::byte value) { return value != std::byte{0}; }, std::byte{1});
}

}  // namespace td
