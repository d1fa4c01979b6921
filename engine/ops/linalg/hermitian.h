#pragma once

#include <cmath>

#include "engine/device/fused_kernels.h"
#include "engine/ops/common/matrix_axes.h"

namespace td {

/// Throws InputError unless each matrix is Hermitian, or is given as its lower triangle alone.
inline void requireHermitian(const Algebra& algebra, const MatrixAxes& matrix, const Array& input) {
  const double rounding = 100 * epsilonOf(input.type());
  const FusedKernels* fused = algebra.backend.fused();
  if (input.size() == 0 || (fused && fused->isSurelyHermitian(input, rounding, algebra.quiet))) return;
  const auto sizes = [&](const Array& matrices) { return algebra.norms(algebra.flattened(matrices)); };
  const Array skew = algebra.map(Binary::subtract, input, algebra.adjoint(input));
  const Array floor = algebra.map(Binary::multiply, sizes(input), rounding);
  if (!firstSet(algebra, algebra.map(Binary::less, floor, sizes(skew)))) return;
  // A matrix that was computed, such as the inverse of a covariance, is so only to its own accuracy. Each
  // element is held to the size of its row and column, so that one large element hides no others.
  const Array roots = algebra.map(
      Unary::sqrt, algebra.map(Binary::multiply, algebra.norms(input), std::sqrt(epsilonOf(input.type()))));
  const Array allowed =
      algebra.map(Binary::add, algebra.map(Binary::multiply, roots.withNewAxis(-1), roots.withNewAxis(-2)),
                  floor.withNewAxis(-1).withNewAxis(-1));
  const Array skewed = algebra.reduce(
      Reduction::maximum,
      algebra.flattened(algebra.map(Binary::less, allowed, algebra.map(Unary::absolute, skew))));
  if (!firstSet(algebra, skewed)) return;
  if (const auto entry =
          firstSet(algebra, algebra.select(skewed, sizes(algebra.triangle(input, false, 1)), 0))) {
    throw InputError(
        "{} is not Hermitian; average it with its adjoint, or give its lower triangle alone with tril",
        matrix.entryName(*entry));
  }
}

}  // namespace td
