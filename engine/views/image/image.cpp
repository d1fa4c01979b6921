#include "engine/views/kinds.h"
#include "engine/views/view_plan.h"

namespace td {

ViewKind imageKind() {
  const auto settle = [](ViewPlan& plan, const Description& data, const Arguments&) {
    if (plan.x < 0 || plan.y < 0)
      throw InputError("an image needs two axes, and the shape is {}", shapeText(data.shape()));
  };
  return {.name = "image",
          .label = "Image",
          .options = withAxes({"part", "decibels_of", "color_scale", "color_range", "cursors", "cursors_y",
                               "harmonics", "linked", "color_label", "color_map"}),
          .values = ValueSide::colours,
          .coordinateAxes = 2,
          .settle = settle};
}

}  // namespace td
