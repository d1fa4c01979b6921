#pragma once

#include <functional>

#include "engine/ops/operation.h"
#include "engine/ops/window.h"

namespace td {

/// The parameters that say how a signal is cut into windowed segments, in SciPy's order.
Parameters segmentParameters();

/// Those parameters, checked against an input and with the defaults worked out.
struct Segments {
  /// Throws InputError with the numbers that do not fit.
  explicit Segments(const Request& request);

  int axis;
  Axis sampled;  ///< That axis, with `fs` applied.
  Window window;
  std::int64_t length;
  std::int64_t hop;
  std::int64_t transformLength;
  std::int64_t count;
  bool oneSided;

  std::int64_t bins() const { return oneSided ? transformLength / 2 + 1 : transformLength; }
};

/// Detrends each segment of the call's input, multiplies it by `weights` and transforms it. `visit` gets the
/// spectra a block at a time, as (other axes…, segments, bins), and the number of the block's first segment.
/// Memory does not grow with the recording, which may stay in its file.
void forEachSpectrumBlock(const Call& call, const Segments& segments, const std::vector<double>& weights,
                          const std::function<void(const Array& spectra, std::int64_t first)>& visit);

/// Warns with the number of samples that are NaN or infinite, if there are any.
void warnOfNonFiniteSamples(const Call& call, int axis);

}  // namespace td
