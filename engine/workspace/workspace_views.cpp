// The commands and queries of a workspace that concern its views and reports.
#include <algorithm>

#include "engine/base/literal.h"
#include "engine/workspace/default_views.h"

namespace td {

namespace {

void requireLinesNamed(const ViewPlan& plan, const Description& data,
                       const std::vector<std::string>& series) {
  for (const std::string& name : plan.right.value_or(std::vector<std::string>())) {
    bool found = std::ranges::count(series, name) > 0 || !plan.kind->takes("right");
    for (std::int64_t line = 0; !found && plan.y >= 0 && line < data.axes[plan.y].size; ++line)
      found = namesElement(name, data.axes[plan.y], line);
    if (!found)
      throw InputError(concerning("right"), "no line or step of this plot is called {}", literal(name));
  }
}

bool isSameSide(const Description& before, int was, const Description& after, int is) {
  if (was < 0 || is < 0) return was == is;
  const Axis& one = before.axes[was];
  const Axis& other = after.axes[is];
  return one.unit == other.unit && (one.name == other.name || one.hasCoordinatesOf(other));
}

/// The options that a view of `before` goes on with, now that its data have other axes.
Arguments refitted(const Arguments& given, const std::pair<Description, Arguments>& before,
                   const std::pair<Description, Arguments>& after) {
  Arguments options = given;
  for (const auto& [name, usual] : overlaid(before.second, after.second)) {
    if (lookUp(given, name) == lookUp(before.second, name)) options[name] = lookUp(after.second, name);
  }
  options = fittedOptions(after.first, checkedArguments(viewParameters(), options));
  const auto was = ViewPlan::ifFitting(before.first, given);
  const auto is = ViewPlan::ifFitting(after.first, options);
  if (!was || !is) return options;
  const bool across = isSameSide(before.first, was->x, after.first, is->x);
  const bool up =
      is->kind->coordinateAxes > 1 ? isSameSide(before.first, was->y, after.first, is->y) : across;
  for (const char* name : {"x_range", "cursors", "harmonics", "x_label"}) across ? 0 : options.erase(name);
  for (const char* name : {"y_range", "cursors_y"}) up ? 0 : options.erase(name);
  return options;
}

}  // namespace

void Workspace::check(const View& view, const Arguments& changes) const {
  withContext("plot", [&] {
    const Description data = evaluator_->describe(drawnBy(view), false);
    const ViewPlan plan(data, view.options);
    requireClearElements(data, plan, changes);
    std::vector<std::string> series{nameOf(drawnBy(view))};
    for (const Output overlay : view.overlays) {
      withContext("overlay " + literal(series.emplace_back(nameOf(overlay))),
                  [&] { return plan.forOverlay(data, evaluator_->describe(overlay, false)); });
    }
    if (changes.contains("right")) requireLinesNamed(plan, data, series);
    const auto maps = std::max<std::int64_t>(std::ssize(plan.chosen), 1) + std::ssize(view.overlays);
    if (plan.kind->coordinateAxes > 1 && maps > mostColouredMaps)
      throw InputError("there are colours for {} maps, not for {}", mostColouredMaps, maps);
  });
}

Workspace::Drawn Workspace::drawnFrom(StepId id) const {
  Drawn drawn;
  const std::set<StepId> affected =
      document_.views.empty() ? std::set<StepId>() : evaluator_->withDependents(id);
  for (const auto& [each, view] : document_.views) {
    const Output output = drawnBy(*view);
    if (!affected.contains(output.step) ||
        !evaluator_->status(view->source.step).describes(view->source.index))
      continue;
    drawn[each] = {evaluator_->describe(output, false), defaultView(*this, view->source).options};
  }
  return drawn;
}

/// As a part of the edit that has just been made.
void Workspace::refit(const Drawn& before) {
  Document changes;
  for (const auto& [id, was] : before) {
    View after = *view(id);
    if (!evaluator_->status(after.source.step).describes(after.source.index)) continue;
    const Description data = evaluator_->describe(drawnBy(after), false);
    const auto isAlike = [](const Axis& one, const Axis& other) {
      return one.name == other.name && one.unit == other.unit;
    };
    if (std::ranges::equal(was.first.axes, data.axes, isAlike)) continue;
    after.options = refitted(after.options, was, {data, defaultView(*this, after.source).options});
    if (after != *view(id)) changes.views[id] = std::make_shared<const View>(std::move(after));
  }
  if (changes.views.empty()) return;
  exchange(changes);
  past_.back().swapped.views = std::move(changes.views);
}

ViewId Workspace::plot(View view, Origin origin) {
  const std::scoped_lock lock(mutex_);
  check(view, view.options);
  view.options = checkedArguments(viewParameters(), view.options);
  proportionsOf(view);
  const ViewId id{++lastView_};
  commit({{}, {{id, std::make_shared<const View>(std::move(view))}}});
  record(writer_.addView(id), origin);
  return id;
}

std::pair<StepId, ViewId> Workspace::addAndPlot(Step step, std::optional<ViewId> current) {
  std::pair<StepId, ViewId> added;
  together([&] {
    added.first = add(std::move(step), Origin::window);
    std::vector<View> views = defaultViews(*this, added.first);
    if (const auto reuse = views.size() == 1 ? followOn(snapshot(), views[0], current) : std::nullopt) {
      added.second = reuse->id;
      return edit(*reuse, Origin::window);
    }
    for (View& view : views) {
      const ViewId id = plot(std::move(view), Origin::window);
      if (added.second == ViewId()) added.second = id;
    }
  });
  return added;
}

/// The other linked views, with the range and cursors that `leader` takes on.
Views Workspace::followersOf(ViewId id, const View& leader, const Arguments& changes) const {
  Arguments shared;
  for (const char* name : {"x_range", "cursors"}) {
    if (changes.contains(name) || changes.contains("linked")) shared[name] = lookUp(leader.options, name);
  }
  const std::optional<Unit> unit = shared.empty() ? std::nullopt : linkedUnit(*this, leader);
  Views followers;
  for (const auto& [other, before] : unit ? document_.views : Views()) {
    if (other == id || linkedUnit(*this, *before) != unit) continue;
    View after = *before;
    after.options = checkedArguments(viewParameters(), overlaid(after.options, shared));
    try {
      check(after, {});
    } catch (const InputError&) {
      continue;  // A log axis cannot follow a range that reaches 0.
    }
    followers[other] = std::make_shared<const View>(std::move(after));
  }
  return followers;
}

void Workspace::edit(const EditView& edit, Origin origin) {
  const std::scoped_lock lock(mutex_);
  const auto before = view(edit.id);
  View after{edit.source.value_or(before->source), before->options, edit.overlays.value_or(before->overlays)};
  // A view can be moved or renamed while its step fails.
  const bool draws =
      edit.source || edit.overlays || std::ranges::any_of(edit.options, [](const auto& option) {
        return !isPlacement(option.first) &&
               std::ranges::count(std::array{"title", "letter", "caption", "in_report"}, option.first) == 0;
      });
  // What no longer fits its data is not drawn either, and must not stand in the way of an edit.
  const Output drawn = drawnBy(after);
  if (draws && evaluator_->status(drawn.step).describes(drawn.index))
    after.options = fittedOptions(evaluator_->describe(drawn), after.options);
  after.options = checkedArguments(viewParameters(), overlaid(after.options, edit.options));
  if (after == *before) return;
  if (draws) check(after, edit.options);
  proportionsOf(after);
  Views changed = followersOf(edit.id, after, edit.options);
  changed[edit.id] = std::make_shared<const View>(after);
  record(writer_.editView(edit), origin);
  commit({{}, std::move(changed)});
}

void Workspace::remove(ViewId id, Origin origin) {
  const std::scoped_lock lock(mutex_);
  view(id);
  record("ws.remove(" + variableFor(id) + ")", origin);
  commit({{}, {{id, nullptr}}});
}

Output Workspace::drawnBy(const View& view) const {
  const std::scoped_lock lock(mutex_);
  step(view.source.step);
  return document_.drawnBy(view);
}

void Workspace::editReport(const Arguments& changes, Origin origin) {
  const std::scoped_lock lock(mutex_);
  const Arguments after = checkedReportOptions(overlaid(reportOptions(), changes));
  if (after == reportOptions()) return;
  record(reportLine(changes), origin);
  commit({{}, {}, after});
}

}  // namespace td
