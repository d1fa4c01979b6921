#include "engine/views/kinds.h"
#include "engine/views/view_plan.h"

namespace td {

ViewKind scatterKind() {
  const auto settle = [](ViewPlan& plan, const Description& data, const Arguments&) {
    if (!isComplex(data.type) && !plan.choosePair(data))
      throw InputError("a scatter needs complex values, or two columns to set against each other");
  };
  return {.name = "scatter",
          .label = "Scatter",
          .options = withAxes({"show", "color_label", "color_map", "legend", "labels", "colors"}),
          .hasSeries = true,
          .settle = settle};
}

}  // namespace td
