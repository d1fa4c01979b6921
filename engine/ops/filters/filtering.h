#pragma once

#include "engine/ops/filters/design.h"
#include "engine/ops/signal/signals.h"

namespace td {

/// A real filter, of sections or of taps, whose zero frequency is moved to `centre`, a fraction of the rate.
struct FilterStage {
  Sections sections = {};
  std::vector<double> taps = {};
  double centre = 0;
};

/// The plan of `stages` one after another, with its gain. Throws InputError if one is unstable, or too long
/// to run both ways. `zero` is the frequency that the parameters give to the samples' zero.
Plan filtering(const Request& request, const Signals& signals, const std::vector<FilterStage>& stages,
               bool bothWays, double zero);

}  // namespace td
