// What the data bring to a plot of them.

#include "engine/tensor/annotations.h"
#include "engine/views/view_plan.h"

namespace td {

void ViewPlan::addLabels(const Description& data) {
  if (kind->coordinateAxes == 0) return;
  const int along = data.attributes.contains("annotations") ? annotatedAxis(data) : -1;
  const bool isImage = kind->coordinateAxes > 1;
  const std::uint32_t colour = colourFrom("orange");
  for (const Annotation& each : along >= 0 && (along == x || (isImage && along == y))
                                    ? annotationsOf(data)
                                    : std::vector<Annotation>()) {
    Outline outline{Form::band, {each.start, each.stop}};
    if (each.start == each.stop) outline = {Form::line, {each.start}};
    const std::optional<double> hertz = isImage ? data.axes[along == x ? y : x].unit.inHertz() : std::nullopt;
    if (each.band && hertz)
      outline = {
          Form::rectangle, {each.start, each.stop}, {each.band->first / *hertz, each.band->second / *hertz}};
    if (along != x) std::swap(outline.x, outline.y);
    labels.push_back({outline, each.label, colour});
  }
  if (kind->values != ValueSide::up || kind->name == "stacked") return;
  const auto [low, high] = ValueLimits::of(data);
  for (const auto& [limit, name] : {std::pair(low, "at least "), {high, "at most "}}) {
    if (limit && (perDecade == 0 || *limit > 0))
      labels.push_back({{Form::line, {}, {perDecade > 0 ? perDecade * std::log10(*limit) : *limit}},
                        name + quantityText(*limit, data.unit),
                        colourFrom("red")});
  }
}

}  // namespace td
