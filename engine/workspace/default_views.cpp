#include "engine/workspace/default_views.h"

#include <algorithm>

namespace td {

View defaultView(const Workspace& workspace, Output output) {
  if (const Output drawn = workspace.drawnBy({output, {}}); drawn != output)
    return {output, defaultView(workspace, drawn).options};
  const auto step = workspace.step(output.step);
  const Description data = workspace.results().describe(output, false);
  if (!step->operation) {
    // A picture is one however small it is.
    const auto has = [&](const char* name) { return std::ranges::count(data.axes, name, &Axis::name) > 0; };
    if (!has("x") || !has("y")) return {output, {}};
    return {output, {{"kind", "image"}, {"x", "x"}, {"y", "y"}}};
  }
  for (const auto& [index, options] :
       step->operation->plotsOf(workspace.results().status(output.step).outputs)) {
    if (index == output.index) return {output, options};
  }
  return {output, {}};
}

std::vector<View> defaultViews(const Workspace& workspace, StepId id) {
  const auto step = workspace.step(id);
  // The form shows a number.
  if (workspace.results().describe({id, step->mainOutput()}, false).rank() == 0) return {};
  if (!step->operation) return {defaultView(workspace, {id})};
  std::vector<View> views;
  for (const auto& [index, options] : step->operation->plotsOf(workspace.results().status(id).outputs))
    views.push_back(defaultView(workspace, {id, index}));
  for (View& view : views) {
    if (views.size() > 1) view.options["tab"] = step->name;
  }
  return views;
}

int axisAcross(const Workspace& workspace, Output output, std::optional<ViewId> current) {
  const Description data = workspace.results().describe(output, false);
  if (!data.isKnown()) return -1;
  std::optional<int> across;
  const Document document = workspace.document();
  for (const auto& [id, view] : document.views) {
    if (view->source != output || workspace.drawnBy(*view) != output) continue;
    const std::optional<ViewPlan> plan = ViewPlan::ifFitting(data, view->options);
    if (!plan || plan->kind->coordinateAxes == 0) continue;
    across = plan->x;
    if (id == current) break;
  }
  if (across) return *across;
  // A selection is drawn on the plot of its input.
  const auto step = workspace.step(output.step);
  const bool selects =
      step->operation && (step->operation->name == "sel" || step->operation->name == "getitem");
  if (selects && workspace.results().describe(step->inputs[0], false).rank() == data.rank())
    return axisAcross(workspace, step->inputs[0], current);
  return ViewPlan(data, {}).x;
}

std::optional<Unit> linkedUnit(const Workspace& workspace, const View& view) {
  if (lookUp(view.options, "linked") != true) return std::nullopt;
  try {
    const Description data = workspace.results().describe(workspace.drawnBy(view), false);
    const ViewPlan plan(data, view.options);
    if (plan.x < 0 || plan.kind->coordinateAxes == 0) return std::nullopt;
    return data.axes[plan.x].unit;
  } catch (const Error&) {
    return std::nullopt;  // A view whose step has failed follows nothing.
  }
}

}  // namespace td
