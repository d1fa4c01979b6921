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
  /// pairs[i] *= fine[i mod `rootsPerTurn`]·coarse[i / `rootsPerTurn`], or by their conjugates.
  void (*rotate)(Real* pairs, const Real* fine, const Real* coarse, bool conjugate, std::int64_t count);
  /// Links the spectrum of a real line with that of its samples taken as `count` pairs, in place and in
  /// either direction. With l = bins[k], h = conj(bins[count − k]) and t = turns[k]·(l − h), for 0 < k ≤
  /// count/2, these two become share·(l + h) + t and conj(share·(l + h) − t).
  void (*untangle)(Real* bins, const Real* turns, Real share, std::int64_t count);
  /// to[row·toPitch + column] = scale·from[row·fromPitch + column], past the cache if `streamed`.
  void (*copy)(const Real* from, std::int64_t fromPitch, Real* to, std::int64_t toPitch, std::int64_t rows,
               std::int64_t columns, Real scale, bool streamed);
  /// to[column·toPitch + row] = scale·from[row·fromPitch + column], of pairs. The side that is not `cached`
  /// is walked row by row, and fetched ahead.
  void (*transposePairs)(const Real* from, std::int64_t fromPitch, Real* to, std::int64_t toPitch,
                         std::int64_t rows, std::int64_t columns, Real scale, bool sourceIsCached);
};

inline constexpr std::int64_t rootsPerTurn = 32;

template <class Real>
const LineKernels<Real>& lineKernels();

}  // namespace td
