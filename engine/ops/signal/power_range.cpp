#include "engine/ops/signal/power_range.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/ops/common/algebra.h"
#include "engine/ops/common/reducer.h"

namespace td {
namespace {

/// The size of each line of each quantity, in one download.
std::vector<double> peaksOf(const Call& call, const std::vector<Array>& powers) {
  const Algebra algebra(call);
  const Shape batch = powers[0].selected(-1, 0).shape();
  const MutableArray peaks =
      call.backend.allocate({std::ssize(powers), elementCount(batch)}, realType(powers[0].type()));
  for (std::int64_t index = 0; index < std::ssize(powers); ++index) {
    const Array& power = powers[index];
    call.backend.copy(
        isComplex(power.type()) ? algebra.norms(power) : algebra.reduce(Reduction::maximum, power),
        peaks.selected(0, index).reshaped(batch), algebra.quiet);
  }
  return algebra.values(peaks);
}

/// Under a peak this low, the weaker bins of a spectrum lose their digits. A ratio needs those of every bin,
/// and is held to that where it can start again in double precision.
double lowestPeak(const Call& call, DType type, bool ratio) {
  if (realType(type) == DType::float64) return 1024 * std::numeric_limits<double>::min();
  const double margin = ratio && call.backend.supports(DType::float64) ? std::pow(epsilonOf(type), -2) : 1024;
  return margin * std::numeric_limits<float>::min();
}

bool areSound(const std::vector<double>& peaks, double lowest) {
  return std::ranges::all_of(peaks, [&](double peak) { return peak >= lowest && std::isfinite(peak); });
}

}  // namespace

bool isSound(const Call& call, DType type, const std::vector<Array>& powers) {
  return areSound(peaksOf(call, powers), lowestPeak(call, type, powers.size() > 1));
}

void requireSound(const Call& call, const Signals& signals, const std::vector<Array>& powers,
                  std::string_view consequence) {
  if (requireSound(call, signals.type, signals.allLines(call), powers))
    warnOfNonFiniteSamples(call, consequence);
}

bool requireSound(const Call& call, DType type, const std::vector<Array>& inputs,
                  const std::vector<Array>& powers) {
  const bool ratio = powers.size() > 1;
  const std::vector<double> peaks = peaksOf(call, powers);
  const double lowest = lowestPeak(call, type, ratio);
  if (areSound(peaks, lowest)) return false;

  // Silence, a constant and NaN all give such a spectrum, and rightly.
  const Algebra algebra(call);
  const Call quietly{call, call.arrays, call.outputs, algebra.quiet};
  std::vector<std::vector<double>> levels;
  for (Array lines : inputs) {
    if (!call.backend.supports(fractionalType(lines.type())))
      lines = call.backend.load(lines, type, algebra.quiet);
    levels.push_back(algebra.values(Reducer(quietly, lines, {lines.rank() - 1}).spread()));
  }
  bool spoiled = false;
  for (std::size_t index = 0; index < peaks.size(); ++index) {
    const double x = levels.front()[index % levels[0].size()];
    const double y = levels.back()[index % levels[0].size()];
    spoiled |= !std::isfinite(x) || !std::isfinite(y);
    if (!std::isfinite(x) || !std::isfinite(y)) continue;
    const double level = ratio ? std::min(x, y) : std::sqrt(x) * std::sqrt(y);
    const bool tiny = peaks[index] < lowest && level > 0 && level < std::sqrt(lowest) / epsilonOf(type);
    if (!tiny && std::isfinite(peaks[index])) continue;
    throw InputError({Code::beyondRange}, "the power of values around {:.0e} is too {} for {}; {} first",
                     tiny ? level : std::max(x, y), tiny ? "small" : "large", nameOf(realType(type)),
                     realType(type) == DType::float32 ? R"(convert them with astype(x, "float64"))"
                                                      : "scale them with with_unit");
  }
  return spoiled;
}

}  // namespace td
