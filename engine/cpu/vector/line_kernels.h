#pragma once

#include <cstdint>

namespace td {

/// Loops over contiguous values, in the widest vectors that this processor has. Complex values are pairs.
template <class Real>
struct LineKernels {
  /// These three work in double precision.
  double (*sum)(const Real* values, std::int64_t count);
  double (*sumOfSquares)(const Real* values, std::int64_t count);
  void (*addPowers)(const Real* pairs, std::int64_t count, double* totals);

  bool (*isFinite)(const Real* values, std::int64_t count);
  /// output = (values − offset)·weights
  void (*taper)(const Real* values, Real offset, const Real* weights, std::int64_t count, Real* output);
  void (*powers)(const Real* pairs, std::int64_t count, Real factor, Real* output);
  /// output[i] = pairs[i]·fine[i mod `rootsPerTurn`]·coarse[i / `rootsPerTurn`], or by their conjugates.
  void (*rotate)(const Real* pairs, const Real* fine, const Real* coarse, bool conjugate, std::int64_t count,
                 Real* output);
  /// to[column·toPitch + row] = scale·from[row·fromPitch + column], of pairs. The side that is not `cached`
  /// is walked row by row, and fetched ahead.
  void (*transposePairs)(const Real* from, std::int64_t fromPitch, Real* to, std::int64_t toPitch,
                         std::int64_t rows, std::int64_t columns, Real scale, bool sourceIsCached);
};

inline constexpr std::int64_t rootsPerTurn = 32;

template <class Real>
const LineKernels<Real>& lineKernels();

}  // namespace td
