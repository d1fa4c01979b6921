#include "engine/workspace/default_views.h"

#include <algorithm>

#include "engine/tensor/default_axis.h"
#include "engine/workspace/suggestions/selection.h"

namespace td {
namespace {

/// An operation knows no labels, and means positions.
Arguments withClearElements(const Description& data, Arguments options) {
  const auto plan = options.contains("show") ? ViewPlan::ifFitting(data, options) : std::nullopt;
  if (!plan || plan->chosen.empty() || plan->y < 0) return options;
  Value::List elements;
  for (const std::int64_t position : plan->chosen)
    elements.push_back(elementReference(data.axes[plan->y], position));
  options["show"] = elements;
  return options;
}

/// The axis of the spectra, if the plan draws the map of a spectrum image.
std::optional<int> spectralAxis(const Description& data, const ViewPlan& plan) {
  const auto is = [&](int axis, const char* name) { return axis >= 0 && data.axes[axis].name == name; };
  if (!is(plan.x, "x") || !is(plan.y, "y") || plan.at.size() != 1) return std::nullopt;
  const int axis = plan.at.begin()->first;
  const Role role = roleOf(data.axes[axis]);
  if (data.axes[axis].size <= mostChannels || (role != Role::measured && role != Role::frequency))
    return std::nullopt;
  return axis;
}

/// A spectrum image's map, and the spectrum at its middle for the pointer to move. None for other data.
std::vector<View> mapAndSpectrum(const Description& data, Output output) {
  const View map{output, pictureOptions(data)};
  const std::optional<ViewPlan> plan = ViewPlan::ifFitting(data, map.options);
  const std::optional<int> along = plan ? spectralAxis(data, *plan) : std::nullopt;
  if (!plan || !along) return {};
  Value::Map at;
  for (const int side : {plan->x, plan->y})
    at[data.axes[side].name] = elementReference(data.axes[side], data.axes[side].size / 2);
  return {map, {output, {{"kind", "line"}, {"x", data.axisReference(*along)}, {"at", at}}}};
}

}  // namespace

View defaultView(const Workspace& workspace, Output output) {
  if (const Output drawn = workspace.drawnBy({output, {}}); drawn != output)
    return {output, defaultView(workspace, drawn).options};
  const auto step = workspace.step(output.step);
  const Description data = workspace.results().describe(output, false);
  if (!step->operation) return {output, pictureOptions(data)};
  for (const auto& [index, options] :
       step->operation->plotsOf(workspace.results().status(output.step).outputs)) {
    if (index == output.index && !options.empty()) return {output, withClearElements(data, options)};
  }
  // A line would join what has no order.
  const bool isFew = data.rank() == 1 && data.axes[0].size > 0 && data.axes[0].size <= 2 * mostChannels;
  if (isFew && !step->hasSeveralOutputs() && roleOf(data.axes[0]) == Role::channel)
    return {output, {{"kind", "bar"}}};
  return {output, {}};
}

std::vector<View> defaultViews(const Workspace& workspace, StepId id) {
  const auto step = workspace.step(id);
  // The form shows a number.
  const Description data = workspace.results().describe({id, step->mainOutput()}, false);
  if (data.rank() == 0) return {};
  const std::vector<View> pair = mapAndSpectrum(data, {id});
  if (!step->operation) return pair.empty() ? std::vector{defaultView(workspace, {id})} : pair;
  std::vector<View> views;
  for (const auto& [index, options] : step->operation->plotsOf(workspace.results().status(id).outputs))
    views.push_back(views.empty() || views.back().source.index != index ? defaultView(workspace, {id, index})
                                                                        : View{{id, index}, options});
  if (!pair.empty() && !step->hasSeveralOutputs() && views.size() == 1 && views[0].options.empty())
    views = pair;
  for (View& view : views) {
    if (step->operation->isDrawnOverInput(view.source.index))
      view = {step->inputs[0], view.options, {view.source}};
    if (views.size() > 1) view.options["tab"] = step->name;
  }
  return views;
}

bool isPinned(const Workspace::Snapshot& snapshot, const View& view) {
  if (const Value& given = lookUp(view.options, "pinned"); !given.isNone()) return given.boolean();
  const Step& source = *snapshot.document.steps.at(view.source.step);
  const bool isWorkedOn = !view.overlays.empty() ||
                          std::ranges::any_of(std::array{"annotations", "title", "caption", "letter"},
                                              [&](const char* name) { return view.options.contains(name); });
  if (source.inputs.empty() || source.hasSeveralOutputs() || isWorkedOn) return true;
  const Description* data = snapshot.describe(view.source);
  const std::optional<ViewPlan> plan = data ? ViewPlan::ifFitting(*data, view.options) : std::nullopt;
  return plan && std::ranges::any_of(snapshot.document.steps, [&](const auto& entry) {
           return entry.second->inputs == std::vector{view.source} &&
                  selectedRegion(*entry.second, *data, *plan);
         });
}

std::optional<EditView> followOn(const Workspace::Snapshot& snapshot, View& next,
                                 std::optional<ViewId> current) {
  const std::vector<Output>& inputs = snapshot.document.steps.at(next.source.step)->inputs;
  std::optional<std::tuple<bool, bool, ViewId>> best;
  for (const auto& [id, view] : snapshot.document.views) {
    if (!inputs.empty() && view->source == inputs[0])
      best = std::max(best, std::optional(std::tuple(!isPinned(snapshot, *view), id == current, id)));
  }
  if (!best) return std::nullopt;
  const auto [isFree, isCurrent, id] = *best;
  const View& earlier = *snapshot.document.views.at(id);
  const Description* before = snapshot.describe(earlier.source);
  const Description* after = snapshot.describe(snapshot.document.drawnBy(next));
  const auto was = before ? ViewPlan::ifFitting(*before, earlier.options) : std::nullopt;
  const auto is = after ? ViewPlan::ifFitting(*after, next.options) : std::nullopt;
  if (was && is) {
    Value::Map at;
    for (const auto& [axis, position] : is->at) {
      for (const auto& [other, place] : was->at) {
        const Axis& own = after->axes[axis];
        if (place > 0 && !own.name.empty() && own.name == before->axes[other].name &&
            own.size == before->axes[other].size)
          at[own.name] = elementReference(own, place);
      }
    }
    if (!at.empty()) next.options.try_emplace("at", at);
    const bool sameAcross = was->x >= 0 && is->x >= 0 && was->kind == is->kind &&
                            before->axes[was->x].unit == after->axes[is->x].unit &&
                            before->axes[was->x].hasCoordinatesOf(after->axes[is->x]);
    for (const char* name : {"x_range", "x_scale", "linked"}) {
      if (isFree && sameAcross && earlier.options.contains(name))
        next.options.try_emplace(name, earlier.options.at(name));
    }
  }
  if (!isFree) {
    if (earlier.options.contains("tab")) next.options["tab"] = earlier.options.at("tab");
    return std::nullopt;
  }
  EditView edit{id, next.options, next.source};
  for (const auto& [name, value] : earlier.options) {
    if (lookUp(next.options, name) == value) {
      edit.options.erase(name);
    } else if (!isPlacement(name)) {
      edit.options.try_emplace(name);
    }
  }
  if (!earlier.overlays.empty()) edit.overlays.emplace();
  return edit;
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
    // The pixels of a spectrum image are its spectra.
    across = spectralAxis(data, *plan).value_or(plan->x);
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
