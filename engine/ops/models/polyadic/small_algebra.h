// Plain loops over float64 on the host. At the sizes of loadings, a call of the backend would cost more than
// its work.
#pragma once

#include "engine/tensor/array.h"

namespace td {

/// Overwrites packed `sides` (batch, n, k) with their solutions for the (batch, n, n) plus `ridge` on each
/// diagonal. False if one of those is not positive definite.
bool solvePositive(const Array& matrices, double ridge, const MutableArray& sides);

/// Gives the rows of `from` a length of 1, and multiplies those of `to` by what they had. A row of zeros
/// becomes an even one. Both are packed.
void moveLengths(const MutableArray& from, const MutableArray& to);

}  // namespace td
