#include "ui/plots/kinds/image/line_through.h"

#include <ranges>

#include "engine/views/samples.h"

namespace td {
namespace {

Value::Map atOption(const Description& data, const std::map<int, std::int64_t>& places) {
  Value::Map at;
  for (const auto& [axis, place] : places) at[data.keyOf(axis)] = elementReference(data.axes[axis], place);
  return at;
}

}  // namespace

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
  return atOption(image.data, places);
}

void showSlicesAt(Workspace& workspace, const Shown& line, double place) {
  const Document document = workspace.document();
  workspace.together([&] {
    for (const auto& [id, view] : document.views) {
      std::optional<ViewPlan> image =
          view->source == line.output ? ViewPlan::ifFitting(line.data, view->options) : std::nullopt;
      if (!image || image->kind->coordinateAxes < 2 || !image->at.contains(line.plan.x) ||
          image->z == line.plan.x)
        continue;
      image->at[line.plan.x] = line.data.axes[line.plan.x].nearest(place);
      workspace.edit(EditView{id, {{"at", atOption(line.data, image->at)}}}, Origin::window);
    }
  });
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
