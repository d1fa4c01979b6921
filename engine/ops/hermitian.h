#pragma once

#include "engine/device/fused_kernels.h"
#include "engine/ops/matrix_axes.h"

namespace td {

inline void warnUnlessHermitian(const Algebra& algebra, const MatrixAxes& matrix, const Array& input) {
  const double tolerance = 100 * epsilonOf(input.type());
  const FusedKernels* fused = algebra.backend.fused();
  if (fused && input.size() > 0 && fused->isSurelyHermitian(input, tolerance, algebra.quiet)) return;
  const Array skew =
      algebra.norms(algebra.flattened(algebra.map(Binary::subtract, input, algebra.adjoint(input))));
  const Array rounding = algebra.map(Binary::multiply, algebra.norms(algebra.flattened(input)), tolerance);
  if (const auto entry = firstSet(algebra, algebra.map(Binary::less, rounding, skew))) {
    algebra.quiet.warn(matrix.entryName(*entry) + " is not Hermitian; only its lower triangle is used");
  }
}

}  // namespace td
