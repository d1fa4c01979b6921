#pragma once

#include "engine/tensor/array.h"

namespace td {

/// The median of the box that reaches `halves` to each side of each element, mirrored at the ends. It is NaN
/// where the box holds one. It is computed as it is read, on the host.
Array movingMedian(const Array& input, DType type, const Shape& halves);

}  // namespace td
