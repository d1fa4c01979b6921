#pragma once

#include "engine/ops/matrix_axes.h"

namespace td {

inline void warnUnlessHermitian(const Algebra& algebra, const MatrixAxes& matrix, const Array& input) {
  const Array skew =
      algebra.norms(algebra.flattened(algebra.map(Binary::subtract, input, algebra.adjoint(input))));
  const Array rounding =
      algebra.map(Binary::multiply, algebra.norms(algebra.flattened(input)), 100 * epsilonOf(input.type()));
  if (const auto entry = firstSet(algebra, algebra.map(Binary::less, rounding, skew))) {
    algebra.quiet.warn(matrix.entryName(*entry) + " is not Hermitian; only its lower triangle is used");
  }
}

}  // namespace td
