#pragma once

// Files that are nothing but samples: raw ones, which the user describes, and SigMF, which describes itself.

#include "engine/io/file_format.h"
#include "engine/io/packed_source.h"

namespace td::samples {

struct SampleType {
  Packing packing;
  bool integerPairs = false;  ///< I and Q, each of `packing.type`.

  std::int64_t bytes() const { return sizeOf(packing.type) * (integerPairs ? 2 : 1); }
};

/// SigMF's spelling, such as "ci16_le".
std::optional<SampleType> sigmfType(std::string_view name);

/// `scale` and `midpoint`, which both formats take.
Parameters scalingOptions();

/// The samples that start at `type.packing.offset`. Whole-number I and Q become complex64.
FileEntry sampleEntry(const ByteReader& read, const SampleType& type, const Shape& shape,
                      const Arguments& options);

FileFormat rawFormat();
FileFormat sigmfFormat();

}  // namespace td::samples
