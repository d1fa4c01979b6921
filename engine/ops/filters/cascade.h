#pragma once

// A recursive filter over any part of one line. Each stretch between gaps is a signal of its own.

#include <array>
#include <optional>
#include <span>

#include "engine/ops/filters/design.h"
#include "engine/tensor/computed.h"

namespace td {

class Cascade {
 public:
  /// Both ways, it is SciPy's sosfiltfilt. Otherwise it starts at rest.
  Cascade(Sections sections, bool bothWays);

  bool isBothWays() const { return bothWays_; }
  /// The samples that are mirrored through each end before filtering both ways.
  std::int64_t padding() const { return padding_; }
  /// After this many samples, nothing is left of its state but rounding.
  double memory() const;

  /// Empty where it is not known, or where the filter starts afresh.
  using State = std::vector<std::array<double, 2>>;
  /// The states in which each pass enters a part, and then those in which it leaves.
  struct Crossing {
    State forward = {};
    State backward = {};
  };

  /// Filters `part` of `samples` into `output`. The samples reach over `padding` beyond it, or end where
  /// their line does. Without a state, a pass that enters from beyond takes the signal for constant there.
  void sweep(std::span<const double> samples, Span part, double* output, Crossing& crossing,
             bool forwardOnly = false) const;

 private:
  State settledAt(double level) const;
  void run(State& state, double* samples, std::int64_t count, std::int64_t step) const;

  Sections sections_;
  bool bothWays_;
  std::int64_t padding_;
};

}  // namespace td
