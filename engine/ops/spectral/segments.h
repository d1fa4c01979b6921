#pragma once

#include "engine/device/fused_kernels.h"
#include "engine/ops/signal/signals.h"
#include "engine/ops/signal/window.h"

namespace td {

/// How a signal is cut into windowed segments.
struct Segmenting {
  std::optional<double> rate;
  Value window = "hann";
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> overlap;
  std::optional<std::int64_t> transformLength;
  std::optional<Trend> trend;
  bool density = true;
  AxisSetting axis;

  /// Up to the trend, in SciPy's order.
  void declareSegments(Declaration& d);
  void declareTrend(Declaration& d);
  void declarePowerScaling(Declaration& d);
};

/// Those settings, checked against the inputs and with the defaults worked out.
struct Segments : Signals {
  /// With `whole`, all of the signal is one segment. Throws InputError with the numbers that do not fit.
  Segments(const Request& request, Segmenting& settings, bool whole = false);

  Window window;
  Value windowName;
  Trend trend;
  std::int64_t size;
  std::int64_t hop;
  std::int64_t transformLength;
  std::int64_t count;
  bool oneSided;
  bool density;
  std::int64_t blockScale;
  /// Whether the device takes each segment from samples to powers in one pass.
  bool fused = false;

  std::int64_t bins() const { return oneSided ? transformLength / 2 + 1 : transformLength; }
  /// How many segments to work on at once.
  std::int64_t perBlock() const;
  /// With a rising frequency axis in place of the signals', and the terms of the estimate as attributes.
  Description describeSpectrum(const Request& request, DType resultType) const;
  /// `product`, per unit of frequency if this is a density.
  Unit powerUnit(const Unit& product) const;
};

/// What a window's weights are divided by, so that a squared bin is the two-sided density or power.
double windowDivisor(const std::vector<double>& weights, bool density, double rate);

/// Detrends, windows and transforms the segments of a signal, a block at a time. Memory does not grow with
/// the recording, which may stay in its file.
class SegmentSpectra {
 public:
  SegmentSpectra(const Call& call, const Segments& segments, Array lines);

  /// (batch…, segments, bins) in the order of the FFT.
  Array transform(std::int64_t first, std::int64_t count) const;
  /// (batch…, segments, samples), as they are in the signal.
  Array frames(std::int64_t first, std::int64_t count) const;
  /// The squared magnitudes of the transform.
  MutableArray powers(std::int64_t first, std::int64_t count) const;
  /// Rows that add up to the sum of those over the segments, and may be fewer.
  Array partSums(std::int64_t first, std::int64_t count) const;
  /// Those as `orderedBins` gives powers, into (batch…, segments, bins) with packed bins.
  void orderedPowers(std::int64_t first, const MutableArray& output) const;

 private:
  Array samples(std::int64_t start, std::int64_t length) const;
  void fuse(const Array& frames, std::int64_t pool, double twinFactor, const MutableArray& output) const;

  const Call& call_;
  const Segments& segments_;
  Array lines_;
  Array taper_;
  mutable std::optional<Array> stretch_;  ///< What was last read of a file.
  mutable std::int64_t stretchStart_ = 0;
};

/// Bins in rising frequency, as `type`. On one side, each is multiplied by `twinFactor` if it has a negative
/// twin.
MutableArray orderedBins(const Call& call, const Segments& segments, const Array& bins, DType type,
                         double twinFactor);

}  // namespace td
