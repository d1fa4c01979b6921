// The parts that a view with overlays, colours or tiles is drawn from.
#include "engine/views/texts.h"
#include "engine/views/view_plan.h"

namespace td {

std::vector<Layer> layersOf(const ViewData& data, const ViewPlan& plan) {
  constexpr std::int64_t mostTiles = 64;
  std::vector<Layer> layers;
  if (plan.z < 0) layers.push_back({data.series[0].name, data.main(), plan});
  if (plan.z >= 0) {
    const Axis& axis = data.main().axis(plan.z);
    const std::int64_t count =
        std::min(axis.size, plan.kind->isTiled ? mostTiles : mostColouredMaps + 1 - std::ssize(data.series));
    std::vector<std::int64_t> positions = plan.chosen;
    // Tiles are spread over the axis. Colours are for its first elements, as components are ranked.
    for (std::int64_t index = 0; plan.chosen.empty() && index < count; ++index)
      positions.push_back(plan.kind->isTiled ? index * axis.size / count : index);
    if (positions.empty()) throw InputError("there are no values");
    for (const std::int64_t position : positions) {
      ViewPlan slice = plan;
      slice.kind = &viewKindNamed("image");
      slice.at[std::exchange(slice.z, -1)] = position;
      slice.chosen.clear();
      layers.push_back({labelOf(axis, position), data.main(), slice});
    }
  }
  for (std::size_t index = 1; index < data.series.size() && !plan.kind->takes("color_by"); ++index) {
    const auto& [name, tensor] = data.series[index];
    layers.push_back({name, tensor, plan.forOverlay(data.main().description(), tensor.description())});
  }
  return layers;
}

bool namesElement(const std::string& name, const Axis& axis, std::int64_t position) {
  const std::string label = labelOf(axis, position);
  return label == name || label.starts_with(name + " (") || (axis.labels && (*axis.labels)[position] == name);
}

}  // namespace td
