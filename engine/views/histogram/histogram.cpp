#include "engine/views/kinds.h"

namespace td {

ViewKind histogramKind() {
  return {.name = "histogram",
          .label = "Histogram",
          .options = withAxes({"part", "decibels_of", "cursors", "bins", "legend", "labels", "colors"}),
          .values = ValueSide::across};
}

}  // namespace td
