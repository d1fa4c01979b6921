#include "plugins/formats/shared/exactness.h"

#include <bit>
#include <span>

#include "engine/io/file_format.h"

namespace td {

void requireExactAsFloat64(const Array& array, const Progress& progress) {
  const DType type = array.type();
  if (type != DType::int64 && type != DType::uint64) return;
  forEachBlock(array, type, progress.quiet(), [&](const Array& block) {
    for (const std::uint64_t bits : std::span(block.data<std::uint64_t>(), block.size())) {
      const bool negative = type == DType::int64 && static_cast<std::int64_t>(bits) < 0;
      const std::uint64_t magnitude = negative ? 0 - bits : bits;
      if (64 - std::countl_zero(magnitude) - std::countr_zero(magnitude) >
          std::numeric_limits<double>::digits) {
        throw InputError(
            R"({}{} would come back rounded; save it as .npz or .h5, or round it with astype("float64"))",
            negative ? "-" : "", magnitude);
      }
    }
  });
}

}  // namespace td
