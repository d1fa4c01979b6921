#pragma once

// Transforms with one line in each lane of a vector. Neighbouring columns then need no transposing, and no
// step mixes lanes, so many lines take less time than with FFTW. No result depends on its neighbours.

#include <complex>
#include <span>

#include "engine/device/backend.h"

namespace td {

/// Lines of complex values, or of real ones two by two. Distances count real values.
template <class Real>
struct PairLines {
  Real* start;
  std::int64_t distance;
  std::int64_t stride;
  std::int64_t length;
};

/// Decimation in frequency, in place. The values lie in blocks that fit the first cache. A spare place
/// follows each, since blocks a power of two apart would share their cache sets.
template <class Real>
struct LaneSchedule {
  struct Pass {
    int radix;
    std::int64_t span;                         ///< Between the values of a butterfly.
    std::vector<std::complex<Real>> twiddles;  ///< radix − 1 for each of those.
    std::vector<std::complex<Real>> roots;     ///< exp(2πi·k/radix)
  };

  std::int64_t length;
  std::int64_t block = 0;
  std::vector<Pass> passes = {};  ///< Their spans count the spare places too.
  /// Where each value starts, and where each bin ends up. One more is for the last bin of a real line.
  std::vector<std::int32_t> entries = {};
  std::vector<std::int32_t> places = {};
  std::vector<std::complex<Real>> halfTurns =
      {};  ///< exp(−πi·k/length), for a real line of twice the length.
};

template <class Real>
struct LaneWork {
  FftKind kind;
  /// One-sided bins that are one short have their last in the imaginary part of their first.
  PairLines<Real> from;
  PairLines<Real> to;
  std::int64_t count;
  Real scale = 1;
  bool streamed = false;  ///< Of columns: nothing will read them before they would leave the cache.
};

/// So many lines fill a vector.
template <class Real>
inline constexpr std::int64_t linesInLanes = 32 / sizeof(Real);

/// Only where `hasWideVectors`. The two sides may be the same.
template <class Real>
void transformInLanes(const LaneSchedule<Real>& schedule, const LaneWork<Real>& work);

}  // namespace td
