#include "engine/views/kinds.h"

namespace td {

std::vector<std::string> withAxes(std::vector<std::string> options) {
  options.insert(options.end(),
                 {"x_scale", "y_scale", "x_range", "y_range", "x_label", "y_label", "annotations"});
  return options;
}

const std::vector<ViewKind>& viewKinds() {
  static const auto* const kinds = new std::vector(listedKinds());
  return *kinds;
}

const ViewKind& viewKindNamed(const std::string& name) {
  return *std::ranges::find(viewKinds(), name, &ViewKind::name);
}

}  // namespace td
