#pragma once

#include "engine/cpu/linalg/matrix.h"

namespace td {

/// With no more columns than this, BLAS spends about as long on packing the other operand as on the product.
inline constexpr std::int64_t mostNarrowColumns = 32;

/// output = large·narrow, plus what output holds if `accumulate`. It reads `large` once and where it lies, so
/// that fetching it overlaps with the arithmetic.
template <class Real>
void multiplyNarrow(const Matrix<Real>& large, const Matrix<Real>& narrow, const Matrix<Real>& output,
                    bool accumulate);

}  // namespace td
