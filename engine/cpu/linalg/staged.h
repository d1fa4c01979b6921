#pragma once

#include "engine/cpu/linalg/matrix.h"

namespace td {

/// Factorizations of one large matrix. Unlike LAPACK's drivers, they share their work among our threads, and
/// report and stop as they go. Each returns false where the driver should take over: for a small matrix, one
/// that needs scaling, or no convergence.
/// All are packed in either order, and factors with a null start are left out.
template <class Element>
struct Staged {
  using Real = RealOf<Element>;

  static bool svd(const Matrix<Element>& input, const Matrix<Element>& u, Real* values,
                  const Matrix<Element>& vh, const Progress& progress);
  /// From the lower triangle.
  static bool eigh(const Matrix<Element>& input, Real* values, const Matrix<Element>& vectors,
                   const Progress& progress);
  static bool qr(const Matrix<Element>& input, const Matrix<Element>& q, const Matrix<Element>& r,
                 const Progress& progress);
};

}  // namespace td
