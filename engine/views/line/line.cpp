#include "engine/views/kinds.h"

namespace td {

ViewKind lineKind() {
  return {.name = "line",
          .label = "Lines",
          .options = withAxes({"show", "part", "decibels_of", "cursors", "harmonics", "peaks", "linked",
                               "legend", "labels", "colors"}),
          .values = ValueSide::up,
          .coordinateAxes = 1,
          .hasSeries = true};
}

}  // namespace td
