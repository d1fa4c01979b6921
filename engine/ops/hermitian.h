#pragma once

#include <cmath>

#include "engine/device/fused_kernels.h"
#include "engine/ops/matrix_axes.h"

namespace td {

/// Throws InputError unless each matrix is Hermitian, or is given as its lower triangle alone.
inline void requireHermitian(const Algebra& algebra, const MatrixAxes& matrix, const Array& input) {
  // A matrix that was computed, such as the inverse of a covariance, is so only to its own accuracy.
  const double tolerance = std::sqrt(epsilonOf(input.type()));
  const FusedKernels* fused = algebra.backend.fused();
  if (fused && input.size() > 0 && fused->isSurelyHermitian(input, tolerance, algebra.quiet)) return;
  const auto sizes = [&](const Array& matrices) { return algebra.norms(algebra.flattened(matrices)); };
  const Array skewed = algebra.map(Binary::less, algebra.map(Binary::multiply, sizes(input), tolerance),
                                   sizes(algebra.map(Binary::subtract, input, algebra.adjoint(input))));
  if (!firstSet(algebra, skewed)) return;
  if (const auto entry =
          firstSet(algebra, algebra.select(skewed, sizes(algebra.triangle(input, false, 1)), 0))) {
    throw InputError(
        "{} is not Hermitian; average it with its adjoint, or give its lower triangle alone with tril",
        matrix.entryName(*entry));
  }
}

}  // namespace td
