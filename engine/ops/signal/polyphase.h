#pragma once

#include "engine/ops/signal/line_blocks.h"

namespace td {

struct Ratio {
  std::int64_t up = 1;
  std::int64_t down = 1;
};

/// `length` samples at `ratio` times the rate, through the filter of SciPy's resample_poly. With `extend`,
/// the chord bypasses the filter, whose ripple would show on a large offset, and the rest is mirrored through
/// each end.
Array byPolyphase(const Algebra& algebra, const Array& lines, std::int64_t length, DType type, Ratio ratio,
                  bool extend);

}  // namespace td
