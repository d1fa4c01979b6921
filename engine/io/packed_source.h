#pragma once

#include <functional>

#include "engine/io/input_file.h"
#include "engine/tensor/array.h"

namespace td {

/// Fills `destination` with `count` bytes from `offset`, or throws FileError. Any thread may call it.
using ByteReader = std::function<void(std::int64_t offset, std::int64_t count, void* destination)>;
ByteReader bytesOf(std::shared_ptr<const InputFile> file);

/// How uncompressed elements lie among bytes.
struct Packing {
  DType type = DType::float64;
  bool bigEndian = false;
  std::int64_t offset = 0;
  /// For a field of records: `perRecord` elements lie together, once every `recordBytes`.
  std::int64_t recordBytes = 0;
  std::int64_t perRecord = 1;
};

/// A row-major array that stays in its file.
Array packedArray(ByteReader read, const Packing& packing, const Shape& shape);

/// NumPy's short spelling, such as "<f4", "|b1" or "i2".
std::optional<Packing> packingOfCode(std::string_view code);

/// C++ allows a bool no bits but its lowest.
void normaliseBooleans(std::byte* values, std::int64_t count);

}  // namespace td
