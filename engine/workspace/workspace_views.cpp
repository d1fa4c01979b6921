// The commands and queries of a workspace that concern its views and reports.
#include <algorithm>

#include "engine/base/literal.h"
#include "engine/workspace/default_views.h"

namespace td {

void Workspace::check(const View& view) const {
  withContext("plot", [&] {
    const Description data = evaluator_->describe(drawnBy(view), false);
    const ViewPlan plan(data, view.options);
    for (const Output overlay : view.overlays) {
      withContext("overlay " + literal(nameOf(overlay)),
                  [&] { return plan.forOverlay(data, evaluator_->describe(overlay, false)); });
    }
  });
}

ViewId Workspace::plot(View view, Origin origin) {
  const std::scoped_lock lock(mutex_);
  check(view);
  view.options = checkedArguments(viewParameters(), view.options);
  const ViewId id{++lastView_};
  commit({{}, {{id, std::make_shared<const View>(std::move(view))}}});
  record(writer_.addView(id), origin);
  return id;
}

std::pair<StepId, ViewId> Workspace::addAndPlot(Step step) {
  std::pair<StepId, ViewId> added;
  together([&] {
    added.first = add(std::move(step), Origin::window);
    for (View& view : defaultViews(*this, added.first)) {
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
      check(after);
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
  const View after{edit.source.value_or(before->source),
                   checkedArguments(viewParameters(), overlaid(before->options, edit.options)),
                   edit.overlays.value_or(before->overlays)};
  if (after == *before) return;
  // A view can be moved or renamed while its step fails.
  const bool draws =
      edit.source || edit.overlays || std::ranges::any_of(edit.options, [](const auto& option) {
        return std::ranges::count(std::array{"tab", "title", "caption", "in_report"}, option.first) == 0;
      });
  if (draws) check(after);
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
