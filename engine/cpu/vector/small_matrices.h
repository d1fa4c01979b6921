#pragma once

// Kernels for many small matrices, one in each lane of a vector. No result depends on its neighbours. Of
// complex values they are given the real parts.

#include <cstdint>

#include "engine/cpu/linalg/matrix.h"

namespace td {

/// Evenly spaced matrices. With a null start they are not wanted.
template <class Real>
struct Batch {
  Matrix<Real> first;
  std::int64_t distance;
};

template <class Real>
struct JacobiKernels {
  /// From the lower triangles. The values rise, and are a row of each batch entry.
  void (*eigh)(std::int64_t count, Batch<Real> matrices, Batch<Real> values, Batch<Real> vectors);
  /// Of matrices that are not wide. `u` is thin or full by its shape, and `v` gets the conjugate of V.
  void (*svd)(std::int64_t count, Batch<Real> matrices, Batch<Real> u, Batch<Real> values, Batch<Real> v);
};

/// The most rows and columns that they take. Beyond it, a lone matrix would lose more than a batch gains.
inline constexpr int largestJacobiSide = 12;

template <class Real>
const JacobiKernels<Real>& jacobiKernels(bool complex);

/// As FusedKernels::solve.
template <class Real>
void solveInLanes(std::int64_t count, Batch<Real> matrices, Batch<Real> sides, const Real* probe,
                  Batch<Real> solutions, Batch<Real> conditions, bool complex);

}  // namespace td
