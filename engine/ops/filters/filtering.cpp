#include "engine/ops/filters/filtering.h"

#include <algorithm>
#include <numbers>

#include "engine/device/device.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/filters/recursive.h"
#include "engine/ops/signal/sliding.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

double gainOf(const FilterStage& stage, double frequency) {
  std::complex<double> response = stage.taps.empty() ? 1 : 0;
  const std::complex<double> delay = std::polar(1.0, -2 * std::numbers::pi * (frequency - stage.centre));
  for (const double tap : stage.taps) response = response * delay + tap;
  for (const Section& section : stage.sections) response *= section.responseAt(frequency - stage.centre);
  return std::abs(response);
}

/// Forwards and then backwards is once with the taps' own correlation, as in SciPy's filtfilt.
Array throughTaps(const Algebra& algebra, const Array& lines, DType type, const std::vector<double>& taps,
                  bool bothWays) {
  const std::int64_t order = std::ssize(taps) - 1;
  if (!bothWays)
    return slid(algebra, lines, type, {arrayOf(taps).flipped(0), order, Edge::zeros, 1, AtGaps::separate});
  const Algebra host(backendNamed(hostDevice), algebra.quiet);
  const Array padded = fitted(host.backend, arrayOf(taps), {2 * order + 1}, DType::float64, host.quiet);
  const Array twice =
      packedCopy(slid(host, padded, DType::float64, {arrayOf(taps), order, Edge::zeros}), DType::float64);
  return slid(algebra, lines, type, {twice, order, Edge::pointMirrored, 1, AtGaps::separate});
}

}  // namespace

Plan filtering(const Request& request, const Signals& signals, const std::vector<FilterStage>& stages,
               bool bothWays, double zero) {
  for (const auto& [sections, taps, centre] : stages) {
    request.requireOfDevice(sections.empty() || request.backend.isHost(), "run a recursive filter");
    if (!std::ranges::all_of(sections, [](const Section& each) { return each.radius() < 1; }))
      throw InputError("the filter is not stable, since a pole does not lie within the unit circle");
    const std::int64_t least = sections.empty() ? std::ssize(taps) - 1 : Cascade(sections, true).padding();
    if (bothWays && signals.length() <= least)
      throw InputError("this order needs more than {} samples to filter both ways, and there are {}", least,
                       signals.length());
  }
  const auto gain = [=, rate = signals.rate()](double frequency) {
    double product = 1;
    for (const FilterStage& stage : stages) product *= gainOf(stage, (frequency - zero) / rate);
    return bothWays ? product * product : product;
  };
  Description output = signals.describe(request);
  if (gain(zero) < 0.5) markAsDifference(output);
  Plan plan(output, [=](const Call& call) {
    warnOfNonFiniteSamples(call, "and the filter starts afresh after each");
    const Algebra algebra(call);
    Array lines = signals.lines(call);
    // The band is moved to zero, where a real filter takes it alone, and back again.
    double moved = 0;
    const auto moveTo = [&](double centre) {
      if (centre != moved) lines = mixed(algebra, lines, signals.type, std::exchange(moved, centre) - centre);
    };
    for (const auto& [sections, taps, centre] : stages) {
      moveTo(centre);
      lines = sections.empty() ? throughTaps(algebra, lines, signals.type, taps, bothWays)
                               : recursivelyFiltered(algebra, lines, signals.type, {sections, bothWays},
                                                     call.outputs[0].isLazy);
    }
    moveTo(0);
    return signals.arranged(lines);
  });
  plan.gain = gain;
  return plan;
}

}  // namespace td
