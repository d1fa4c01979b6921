#pragma once

// A recursive filter over any part of one line. Each stretch between gaps is a signal of its own.

#include "engine/ops/filters/sections.h"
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
  double memory() const { return memory_; }

  /// Empty where it is not known, or where the filter starts afresh.
  using State = std::vector<SectionState>;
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
  /// In several stretches at once where they are longer than its memory, and otherwise in one.
  void run(State& state, double* samples, std::int64_t count, std::int64_t step) const;

  Sections sections_;
  bool bothWays_;
  std::int64_t padding_;
  double memory_;
};

}  // namespace td
