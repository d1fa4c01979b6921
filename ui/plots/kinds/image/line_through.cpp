#include "ui/plots/kinds/image/line_through.h"

#include <ranges>

#include "engine/views/samples.h"

namespace td {

std::optional<LineThrough> lineThrough(const Document& document, const Shown& image) {
  if (image.plan.kind->coordinateAxes < 2) return std::nullopt;
  for (const auto& [id, view] : document.views | std::views::reverse) {
    if (view->source != image.output || lookUp(view->options, "kind") != "line" ||
        !view->options.contains("at"))
      continue;
    const std::optional<ViewPlan> line = ViewPlan::ifFitting(image.data, view->options);
    if (!line || line->y >= 0) continue;
    const auto coordinate = [&, &at = line->at](int axis) {
      return at.contains(axis) ? image.data.axes[axis].coordinate(at.at(axis)) : gap;
    };
    return LineThrough{id, line->x, {coordinate(image.plan.x), coordinate(image.plan.y)}};
  }
  return std::nullopt;
}

Value::Map positionsThrough(const Shown& image, QPointF point, int axis) {
  std::map<int, std::int64_t> places = image.plan.at;
  places[image.plan.x] = image.data.axes[image.plan.x].nearest(point.x());
  places[image.plan.y] = image.data.axes[image.plan.y].nearest(point.y());
  places.erase(axis);
  Value::Map at;
  for (const auto& [other, place] : places)
    at[positionKey(image.data, other)] = elementReference(image.data.axes[other], place);
  return at;
}

void showLineThrough(Workspace& workspace, const Shown& image, QPointF point, int axis, const Value& tab) {
  const Value::Map at = positionsThrough(image, point, axis);
  if (const auto known = lineThrough(workspace.document(), image); known && known->axis == axis)
    return workspace.edit(EditView{known->view, {{"at", at}}}, Origin::window);
  Arguments options{{"kind", "line"}, {"x", image.data.axisReference(axis)}, {"at", at}, {"tab", tab}};
  if (image.plan.valueScale != Scale::linear)
    options["y_scale"] = image.plan.valueScale == Scale::log ? "log" : "db";
  workspace.plot({image.output, options}, Origin::window);
}

}  // namespace td
