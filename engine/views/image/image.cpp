#include "engine/views/kinds.h"
#include "engine/views/view_plan.h"

namespace td {
namespace {

void requirePlane(ViewPlan& plan, const Description& data, const Arguments& /*bound*/) {
  if (plan.x < 0 || plan.y < 0)
    throw InputError("an image needs two axes, and the shape is {}", shapeText(data.shape()));
  if (plan.kind->isTiled && plan.z < 0)
    throw InputError("a montage needs three axes, and the shape is {}", shapeText(data.shape()));
}

ViewKind planeKind(std::string name, std::string label, std::vector<std::string> options) {
  options.insert(options.end(),
                 {"part", "decibels_of", "color_scale", "color_range", "color_label", "color_map", "square"});
  return {.name = std::move(name),
          .label = std::move(label),
          .options = std::move(options),
          .values = ValueSide::colours,
          .coordinateAxes = 2,
          .settle = requirePlane};
}

}  // namespace

ViewKind imageKind() {
  ViewKind kind = planeKind("image", "Image",
                            withAxes({"cursors", "cursors_y", "harmonics", "linked", "scale_bar", "z", "show",
                                      "colors", "labels"}));
  kind.takesOverlays = true;
  return kind;
}

ViewKind contourKind() {
  return planeKind("contour", "Contours",
                   withAxes({"cursors", "cursors_y", "linked", "scale_bar", "levels"}));
}

ViewKind montageKind() {
  ViewKind kind = planeKind("montage", "Montage", {"z", "show"});
  kind.coordinateAxes = 0;
  kind.isTiled = true;
  return kind;
}

}  // namespace td
