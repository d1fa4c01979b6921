// The commands and queries of a workspace that concern its views and reports.
#include <algorithm>

#include "engine/base/literal.h"
#include "engine/workspace/default_views.h"

namespace td {

void Workspace::check(const View& view, const Arguments& changes) const {
  withContext("plot", [&] {
    const Description data = evaluator_->describe(drawnBy(view), false);
    const ViewPlan plan(data, view.options);
    requireClearElements(data, plan, changes);
    for (const Output overlay : view.overlays) {
      withContext("overlay " + literal(nameOf(overlay)),
                  [&] { return plan.forOverlay(data, evaluator_->describe(overlay, false)); });
    }
    for (const std::string& name : plan.right.value_or(std::vector<std::string>())) {
      if (changes.contains("right") && plan.kind->takes("right") &&
          !namesLine(name, view, document_, data, plan))
        throw InputError(concerning("right"), "no line or step of this plot is called {}", literal(name));
    }
    if (plan.kind->takes("color_by") && view.overlays.size() > 1)
      throw InputError("the points take their colours from one overlay");
    const auto maps = std::max<std::int64_t>(std::ssize(plan.chosen), 1) + std::ssize(view.overlays);
    if (plan.kind->coordinateAxes > 1 && maps > mostColouredMaps)
      throw InputError("there are colours for {} maps, not for {}", mostColouredMaps, maps);
  });
}

std::optional<Drawn> Workspace::drawnIn(const View& view) const {
  if (!evaluator_->status(view.source.step).describes(view.source.index)) return std::nullopt;
  return Drawn{evaluator_->describe(drawnBy(view), false), defaultView(*this, view.source).options};
}

/// Views follow as a part of the same edit.
void Workspace::commitWithViews(StepId id, Steps changes) {
  const auto before = step(id);
  const std::set<StepId> affected =
      document_.views.empty() ? std::set<StepId>() : evaluator_->withDependents(id);
  const auto isAffected = [&](Output output) { return affected.contains(output.step); };
  std::map<ViewId, std::optional<Drawn>> earlier;
  for (const auto& [each, view] : document_.views) {
    if (isAffected(view->source) || std::ranges::any_of(view->overlays, isAffected))
      earlier[each] = drawnIn(*view);
  }
  commit({std::move(changes), {}});
  const Views renamed = followingRename(document_, id, *before);
  Document refits;
  for (const auto& [each, was] : earlier) {
    View after = *(renamed.contains(each) ? renamed.at(each) : view(each));
    if (const std::optional<Drawn> is = drawnIn(after); was && is)
      after.options = refitted(after.options, *was, *is);
    after = mended(after, document_, *evaluator_);
    if (after != *view(each)) refits.views[each] = std::make_shared<const View>(std::move(after));
  }
  if (refits.views.empty()) return;
  exchange(refits);
  past_.back().swapped.views = std::move(refits.views);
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
  const std::optional<Drawn> was = draws ? drawnIn(*before) : std::nullopt;
  const std::optional<Drawn> is = draws ? drawnIn(after) : std::nullopt;
  if (was && is) after.options = withNotesInPlace(after.options, is->data, before->options, was->data);
  if (is) after.options = fittedOptions(is->data, after.options);
  // Lanes and values do not share their numbers.
  if (edit.options.contains("kind") &&
      (edit.options.at("kind") == "stacked") != (lookUp(after.options, "kind") == "stacked"))
    after.options.erase("y_range");
  after.options = checkedArguments(viewParameters(), overlaid(after.options, edit.options));
  if (was && is && !edit.options.contains("annotations"))
    after.options = withNotesInPlace(after.options, is->data, before->options, was->data);
  if (after == *before) return;
  if (draws) check(after, edit.options);
  if (draws) after = mended(after, document_, *evaluator_);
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
