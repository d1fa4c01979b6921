#include "ui/plots/kinds/line/markers.h"

#include <cmath>

#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"

namespace td {

std::vector<Guide> guidesFor(const Tensor& marks, const Description& data, int across) {
  constexpr int multiples = 3;
  if (across < 0 || marks.array().rank() != data.rank() || marks.array().size() == 0 ||
      !marks.axis(across).labels || marks.description().unit != data.axes[across].unit)
    return {};
  Array places = marks.array().withAxisMoved(across, -1);
  while (places.rank() > 1) places = places.selected(0, 0);
  const std::vector<double> values = valuesOf(onHost(places));
  std::vector<Guide> guides;
  for (int multiple = 1; multiple <= multiples; ++multiple) {
    for (std::size_t index = 0; index < values.size(); ++index)
      guides.push_back({multiple * values[index], multiple == 1 ? marks.axis(across).labels->at(index) : "",
                        index + 1, multiple == 1});
  }
  return guides;
}

std::vector<Guide> sidebandGuides(const std::vector<double>& sidebands) {
  constexpr int eachSide = 5;
  if (sidebands.empty()) return {};
  std::vector<Guide> guides{{sidebands[0], "", 3, true}};
  for (int step = 1; step <= eachSide; ++step) {
    for (const int side : {-1, 1})
      guides.push_back({sidebands[0] + side * step * sidebands[1],
                        fmt::format("{}{}", side < 0 ? "−" : "+", step), 3, false});
  }
  return guides;
}

Shade bandAround(const Curve& curve, std::pair<double, double> ends, bool added) {
  Shade shade;
  for (std::size_t index = 0; index < curve.x.size(); ++index) {
    const double value = curve.y[index];
    const auto [low, high] = added ? std::pair(value + ends.first, value + ends.second)
                                   : std::pair(value * ends.first, value * ends.second);
    // An envelope has two values at each place.
    if (shade.x.empty() || shade.x.back() != curve.x[index]) {
      shade.x.push_back(curve.x[index]);
      shade.low.push_back(low);
      shade.high.push_back(high);
    }
    shade.low.back() = std::min(shade.low.back(), low);
    shade.high.back() = std::max(shade.high.back(), high);
  }
  return shade;
}

}  // namespace td
