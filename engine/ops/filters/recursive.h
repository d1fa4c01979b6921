#pragma once

#include "engine/ops/filters/cascade.h"
#include "engine/ops/signal/line_blocks.h"

namespace td {

/// `lines` through `cascade`, as `type`. A block starts from as far back as the filter remembers. Where that
/// is long and the lines `areLazy`, it starts from states that are kept along the way.
Array recursivelyFiltered(const Algebra& algebra, const Array& lines, DType type, const Cascade& cascade,
                          bool areLazy);

}  // namespace td
