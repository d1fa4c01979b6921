#pragma once

#include <cstdint>

#include "engine/cpu/linalg/matrix.h"

namespace td {

/// Evenly spaced matrices. With a null start they are not wanted.
template <class Real>
struct Batch {
  Matrix<Real> first;
  std::int64_t distance;
};

/// Kernels for many small real matrices, one in each lane of a vector. No result depends on its neighbours.
template <class Real>
struct SmallMatrixKernels {
  /// From the lower triangles. The values rise, and are a row of each batch entry.
  void (*eigh)(std::int64_t count, Batch<Real> matrices, Batch<Real> values, Batch<Real> vectors);
  /// Of matrices that are not wide. `u` is thin or full by its shape.
  void (*svd)(std::int64_t count, Batch<Real> matrices, Batch<Real> u, Batch<Real> values, Batch<Real> v);
  /// As FusedKernels::solve. Of `complex` values, it is given the real parts.
  void (*solve)(std::int64_t count, Batch<Real> matrices, Batch<Real> sides, const Real* probe,
                Batch<Real> solutions, Batch<Real> conditions, bool complex);
};

/// The most rows and columns that `eigh` and `svd` take.
inline constexpr int largestJacobiSide = 8;

template <class Real>
const SmallMatrixKernels<Real>& smallMatrixKernels();

}  // namespace td
