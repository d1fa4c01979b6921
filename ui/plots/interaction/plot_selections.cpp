#include "ui/plots/interaction/plot_selections.h"

#include "ui/common/widgets.h"

namespace td {
namespace {

/// The traces of several regions of an image are for comparing, so they share a plot where they can.
StepId addBesideItsKin(Workspace& workspace, const Step& step, std::optional<ViewId> image) {
  const Document document = workspace.document();
  const Description result = workspace.check(step).at(0);
  for (const auto& [id, view] : document.views) {
    const Step& other = *document.steps.at(view->source.step);
    const bool fits =
        other.operation == step.operation && other.inputs == step.inputs && !refusalOf([&, &kin = *view] {
          const Description data = workspace.results().describe(kin.source);
          const ViewPlan plan(data, kin.options);
          if (plan.kind->values != ValueSide::up || result.rank() != data.rank())
            throw InputError("no trace");
          plan.forOverlay(data, result);
        });
    if (!fits) continue;
    std::vector<Output> overlays = view->overlays;
    workspace.together([&, kin = id] {
      overlays.push_back({workspace.add(step, Origin::window)});
      workspace.edit(EditView{kin, {}, {}, overlays}, Origin::window);
    });
    return overlays.back().step;
  }
  return workspace.addAndPlot(step, image).first;
}

}  // namespace

PlotSelections::PlotSelections(Session& session, const std::optional<Shown>& shown, QObject* parent)
    : QObject(parent), session_(session), shown_(shown) {
  sinceApplied_.start();
  // Queued, so that every plot has had this snapshot to pick up the results that the edit will drop.
  connect(
      &session_, &Session::changed, this,
      [this] {
        if (drag_ && !drag_->applied && drag_->step != StepId() && hasCaughtUp(drag_->step)) apply(*drag_);
      },
      Qt::QueuedConnection);
}

/// Short jobs finish and show before the next edit drops them. Long ones give way to it.
bool PlotSelections::hasCaughtUp(StepId step) const {
  constexpr int patience = 400;  // Milliseconds.
  const bool busy = session_.document().steps.contains(step) &&
                    std::ranges::any_of(session_.document().withDependents(step), [&](StepId id) {
                      return isActive(session_.snapshot().status(id).state);
                    });
  return !busy || sinceApplied_.hasExpired(patience);
}

std::vector<Annotations::Selection> PlotSelections::all() const {
  std::vector<Annotations::Selection> selections;
  if (!shown_) return selections;
  const std::optional<Output> chosen = session_.selection();
  for (const auto& [id, step] : session_.document().steps) {
    if (step->inputs.size() != 1 || step->inputs[0] != shown_->output) continue;
    const bool dragged = drag_ && drag_->step == id;
    if (const std::optional<Region> region = selectedRegion(*step, shown_->data, shown_->plan))
      selections.push_back(
          {id, qString(step->name), dragged ? drag_->region : *region, chosen && chosen->step == id});
  }
  if (drag_ && drag_->step == StepId()) selections.push_back({{}, {}, drag_->region, true});
  if (!selections.empty() && std::ranges::none_of(selections, &Annotations::Selection::current))
    selections.back().current = true;
  return selections;
}

void PlotSelections::move(StepId step, const Region& region) {
  drag_ = {step, region};
  session_.wake();
}

/// A place that selects nothing is passed over, and the selection stays where it last could be.
std::optional<Error> PlotSelections::apply(Drag& drag) {
  drag.applied = true;
  sinceApplied_.restart();
  return session_.tryEdit([this, drag](Workspace& workspace) {
    if (shown_)
      workspace.preview(
          {drag.step, movedSelection(*workspace.step(drag.step), shown_->data, shown_->plan, drag.region)});
  });
}

void PlotSelections::release() {
  std::optional<Drag> ended = std::exchange(drag_, std::nullopt);
  if (!ended || !shown_) return;
  if (ended->step != StepId()) {
    if (const std::optional<Error> error = apply(*ended)) Q_EMIT session_.remarked(error->what());
    return session_.edit(&Workspace::settle);
  }
  std::optional<StepId> added;
  const std::optional<ViewId> own = session_.view();
  session_.edit([&, shown = *shown_, region = ended->region](Workspace& workspace) {
    const Step step = selectionStep(shown.output, shown.data, shown.plan, region);
    // A range or a crop is seen on the plot that it is drawn on.
    added = region.outline ? addBesideItsKin(workspace, step, own) : workspace.add(step, Origin::window);
  });
  if (added) session_.select(Output{*added});
  session_.setView(own);  // It is still being worked on.
}

}  // namespace td
