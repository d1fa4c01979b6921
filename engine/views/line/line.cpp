#include "engine/views/kinds.h"

namespace td {
namespace {

ViewKind seriesKind(std::string name, std::string label, std::vector<std::string> options) {
  options.insert(options.end(), {"show", "part", "decibels_of", "cursors", "harmonics", "sidebands", "peaks",
                                 "linked", "labels", "colors"});
  return {.name = std::move(name),
          .label = std::move(label),
          .options = withAxes(std::move(options)),
          .values = ValueSide::up,
          .coordinateAxes = 1,
          .hasSeries = true,
          .takesOverlays = true};
}

}  // namespace

ViewKind lineKind() {
  return seriesKind("line", "Lines", {"legend", "confidence", "right", "right_range", "right_label"});
}

ViewKind stackedKind() {
  return seriesKind("stacked", "Stacked", {});
}

ViewKind barKind() {
  return seriesKind("bar", "Bars", {"legend"});
}

}  // namespace td
