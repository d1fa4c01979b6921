#pragma once

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

enum class Trend { none, constant, linear };

/// What happens to each segment of a signal.
struct SegmentRecipe {
  Trend trend;
  Array taper;  ///< Packed, and of the segments' real type.
  std::int64_t transformLength;
  /// The powers of this many neighbouring segments are summed.
  std::int64_t pool = 1;
  /// For the powers of a real signal, in each bin that has a negative twin.
  double twinFactor = 1;
};

/// Work that operations can compose from a Backend's primitives, but that a device may do in one pass.
/// Arrays are on that device, hold fractions and are not empty.
class FusedKernels {
 public:
  virtual ~FusedKernels() = default;

  /// Euclidean, along the last axis, without overflow or underflow on the way.
  virtual void norms(const Array& input, const MutableArray& output, const Progress& progress) const = 0;
  /// Of a packed array.
  virtual bool isFinite(const Array& input, const Progress& progress) const = 0;
  /// True only if ‖A − Aᴴ‖ ≤ `tolerance`·‖A‖ for each of the finite, packed (batch, n, n). False if in doubt.
  virtual bool isSurelyHermitian(const Array& /*matrices*/, double /*tolerance*/,
                                 const Progress& /*progress*/) const {
    return false;
  }

  static constexpr std::int64_t longestSegment = 1 << 16;
  /// Detrends, tapers, pads and transforms (…, segments, samples) into (…, segments/pool, bins), whose bins
  /// are packed. A complex output gets the spectra, and a real one their squared magnitudes.
  virtual void transformSegments(const Array& segments, const SegmentRecipe& recipe,
                                 const MutableArray& output, const Progress& progress) const = 0;

  static constexpr std::int64_t largestSystem = 32;
  /// Solves (batch, n, n) for (batch, n, k) with partial pivoting. Neither k nor the real unknowns, of which
  /// a complex system has 2n, may be more than that. Each of the real `conditions` (batch) is estimated by a
  /// round of inverse iteration from the packed `probe` (n), and is not finite for a matrix that is singular,
  /// not finite, or of extreme scale. False, with nothing done, on a device that has no such kernel.
  virtual bool solve(const Array& /*matrices*/, const Array& /*sides*/, const Array& /*probe*/,
                     const MutableArray& /*solutions*/, const MutableArray& /*conditions*/,
                     const Progress& /*progress*/) const {
    return false;
  }

  /// Orthonormal `rows` (batch, k, n) that span the first k of Vᴴ in the SVD of each finite (batch, m, n),
  /// whose rows are contiguous. `starts` (2, n) is packed noise. The caller checks their accuracy. False
  /// where they are slow to come, where a repeated value was missed, and on a device that has no such kernel.
  virtual bool leadingRows(const Array& /*matrices*/, const Array& /*starts*/, const MutableArray& /*rows*/,
                           const Progress& /*progress*/) const {
    return false;
  }
};

}  // namespace td
