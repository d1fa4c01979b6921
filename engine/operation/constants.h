#pragma once

#include "engine/tensor/tensor.h"

namespace td {

/// A number as a scalar on the host. As in NumPy 2, it takes the precision of `others` and never widens them.
Tensor numberConstant(const Value& number, const std::vector<Description>& others);

/// Zeros along an axis that is given whole, as Axis::toMap spells it, or by its coordinates.
Tensor axisConstant(const Value& axis);

}  // namespace td
