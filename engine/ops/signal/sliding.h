#pragma once

// Weighted sums of neighbouring samples, on any device.

#include <mutex>

#include "engine/ops/signal/edges.h"

namespace td {

/// result[i] = Σₖ weights[k]·x[i·step + k − before]
struct Sliding {
  Array weights;  ///< (taps), or (batch…, taps) with some for each line.
  std::int64_t before;
  Edge edge;
  std::int64_t step = 1;
  /// For weights that reach far but count for little there: a gap is bridged, and only it is NaN in the
  /// result. Otherwise so is each sum that touches it.
  bool bridgesGaps = false;
};

class Slider {
 public:
  /// It works in `type`, which has fractions.
  Slider(Sliding sliding, DType type) : sliding_(std::move(sliding)), type_(type) {}

  Reach reach() const;

  struct Sums {
    Array sums;
    Array samples;  ///< Those that they are centred on.
  };
  Sums over(const LineBlock& block) const;

 private:
  Array sumsOf(const Algebra& algebra, const Array& window, const Array& weights, bool isOwn) const;

  Sliding sliding_;
  DType type_;
  mutable std::mutex mutex_;
  mutable std::optional<Array> spectrum_;  ///< Of the weights, at the length that was last used.
  mutable std::int64_t spectrumLength_ = 0;
};

/// All of those sums, taken in double precision where the device has it.
Array slid(const Algebra& algebra, const Array& lines, DType type, Sliding sliding);

/// A low-pass of 2·`half` + 1 taps under a window, with a gain of 1. `edge` is a fraction of the rate.
std::vector<double> windowedSinc(std::int64_t half, double edge, const Value& window);

}  // namespace td
