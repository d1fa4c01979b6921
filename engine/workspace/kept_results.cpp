#include "engine/workspace/kept_results.h"

#include <algorithm>
#include <cmath>

#include "engine/device/device.h"
#include "engine/tensor/annotations.h"
#include "engine/tensor/host_copy.h"

namespace td {

std::vector<KeptResult> keptResultsOf(const Step& step, const std::vector<Tensor>& results) {
  constexpr std::int64_t mostListed = 40;
  const Description& data = results[0].description();
  const std::string limits = limitsText(data);
  const std::vector<double> passes = valuesOf(onHost(results[1].array()));
  const auto verdict = [&](bool passed) { return limits.empty() ? std::nullopt : std::optional(passed); };
  std::vector<KeptResult> rows;
  if (std::ssize(passes) <= mostListed) {
    for (const auto& [element, value, unit] : valuesWithNames(results[0]))
      rows.push_back({step.name + (element.empty() ? "" : ", " + element), value, unit, limits,
                      verdict(passes[rows.size()] != 0)});
    return rows;
  }
  const auto excess = [own = ValueLimits::of(data)](double value) {
    if (std::isnan(value)) return own.low || own.high ? HUGE_VAL : -HUGE_VAL;
    return own.low ? std::max(*own.low - value, value - own.high.value_or(HUGE_VAL)) : value;
  };
  const double worst = std::ranges::max(valuesOf(onHost(results[0].array())), {}, excess);
  return {{step.name + (limits.empty() ? ", largest" : ", worst"), worst, data.unit, limits,
           verdict(std::ranges::count(passes, 0) == 0)}};
}

}  // namespace td
