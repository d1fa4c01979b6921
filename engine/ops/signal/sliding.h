#pragma once

// Weighted sums of neighbouring samples, on any device.

#include <mutex>

#include "engine/ops/signal/edges.h"

namespace td {

/// What becomes of samples that are not finite.
enum class AtGaps : std::uint8_t {
  spread,    ///< Each sum that touches one is NaN.
  bridged,   ///< For weights that reach far but count for little there. Only the gap is NaN.
  separate,  ///< Each stretch between them is a signal of its own, with its own edges. The step must be 1.
};

/// result[i] = Σₖ weights[k]·x[i·step + k − before]
struct Sliding {
  Array weights;  ///< (taps), or (batch…, taps) with some for each line.
  std::int64_t before;
  Edge edge;
  std::int64_t step = 1;
  AtGaps gaps = AtGaps::spread;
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
  Span windowFor(Span results) const;
  Array byStretches(const LineBlock& block) const;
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
