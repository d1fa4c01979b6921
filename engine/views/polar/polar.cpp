#include "engine/views/kinds.h"
#include "engine/views/view_plan.h"

namespace td {

ViewKind polarKind() {
  const auto settle = [](ViewPlan& plan, const Description& data, const Arguments&) {
    plan.xScale = plan.yScale = Scale::linear;
    const bool angles = plan.x >= 0 && data.axes[plan.x].unit.inRadians();
    if (!isComplex(data.type) && !angles && !plan.choosePair(data))
      throw InputError("a polar plot needs complex values, two columns, or an axis in degrees or radians");
  };
  return {.name = "polar",
          .label = "Polar",
          .options = {"show", "x_range", "y_range", "color_label", "color_map", "legend", "labels", "colors"},
          .hasSeries = true,
          .settle = settle};
}

}  // namespace td
