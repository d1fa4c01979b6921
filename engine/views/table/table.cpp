#include "engine/views/kinds.h"
#include "engine/views/view_plan.h"

namespace td {

ViewKind tableKind() {
  const auto settle = [](ViewPlan& plan, const Description&, const Arguments& bound) {
    // A table is laid out as the array is written, with its earlier axis running down.
    if (bound.at("x").isNone() && bound.at("y").isNone() && (plan.y < 0 || plan.y > plan.x))
      std::swap(plan.x, plan.y);
  };
  return {.name = "table", .label = "Table", .isText = true, .settle = settle};
}

}  // namespace td
