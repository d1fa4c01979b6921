#include "ui/common/session.h"

#include <QPointer>

#include "engine/base/changes.h"
#include "engine/base/text.h"
#include "ui/common/widgets.h"

namespace td {

Session::Session(std::shared_ptr<Workspace> workspace, QObject* parent)
    : QObject(parent),
      workspace_(std::move(workspace)),
      listening_(listenForChanges([this, self = QPointer(this)] {
        if (!announced_.exchange(true)) onGuiThread([self] { self ? self->wake() : void(); });
      })) {
  next_.setSingleShot(true);
  connect(&next_, &QTimer::timeout, this, &Session::refresh);
  sinceRefresh_.start();
}

Results Session::resultsOf(StepId id) const {
  workspace_->results().want(id);
  return snapshot_.status(id).results.lock();
}

void Session::select(std::optional<Output> output) {
  if (output && !document().steps.contains(output->step)) return;
  const bool wereSeveral = !std::exchange(several_, {}).empty();
  if (std::exchange(selection_, output) != output || wereSeveral) Q_EMIT selectionChanged();
  wake();
}

std::vector<Output> Session::selections() const {
  if (!several_.empty()) return several_;
  return selection_ ? std::vector{*selection_} : std::vector<Output>();
}

void Session::selectSeveral(std::vector<Output> outputs) {
  std::erase_if(outputs, [this](Output each) { return !document().steps.contains(each.step); });
  if (outputs.size() < 2) return select(outputs.empty() ? selection_ : outputs[0]);
  selection_ = outputs.back();
  several_ = std::move(outputs);
  Q_EMIT selectionChanged();
  wake();
}

void Session::setView(std::optional<ViewId> id) {
  if (id && !document().views.contains(*id)) return;
  if (std::exchange(view_, id) != id) Q_EMIT viewChanged();
  wake();
}

void Session::selectNewest() {
  if (!document().steps.empty()) select(mainOutput(document().steps.rbegin()->first));
}

Output Session::mainOutput(StepId id) const {
  const auto step = document().steps.find(id);
  return {id, step == document().steps.end() ? 0 : step->second->mainOutput()};
}

std::optional<Error> Session::tryEdit(const std::function<void(Workspace&)>& edit) {
  std::optional<Error> error = refusalOf([&] { edit(*workspace_); });
  if (!error) refresh();
  return error;
}

void Session::edit(const std::function<void(Workspace&)>& edit) {
  if (wentWell({tryEdit(edit)})) Q_EMIT succeeded();
}

bool Session::wentWell(const Ending& ending) {
  if (ending.error) Q_EMIT failed(ending.error->what());
  return !ending.error;
}

void Session::noteSaved(const QString& path, const Warnings& warnings) {
  Q_EMIT remarked("Saved " + path);
  if (!warnings.empty()) Q_EMIT noticed({"saved", "Saved, but " + qString(join(textsOf(warnings), "; "))});
}

void Session::inBackground(const QString& title, std::function<void(Workspace&, const Progress&)> work,
                           std::function<void(const Ending&)> then, JobQueue& queue) {
  const auto end = [this, then = std::move(then)](const Ending& ending) {
    refresh();
    then ? then(ending) : void(wentWell(ending));
  };
  errands_.remove_if(std::not_fn(&Errand::isBusy));
  errands_.emplace_back().start(
      title.toStdString(),
      [workspace = workspace_, work = std::move(work), end](const Progress& progress) {
        work(*workspace, progress);
        return [end, warnings = progress.warnings()] { end({.warnings = warnings}); };
      },
      [end](const Error& error) { end({error}); }, queue);
}

void Session::wake() {
  // In milliseconds. What follows from a live window must not wait for the next one.
  const qint64 pace = isLive_ ? 15 : 33;
  if (!next_.isActive()) next_.start(static_cast<int>(std::max<qint64>(pace - sinceRefresh_.elapsed(), 0)));
}

void Session::refresh() {
  announced_ = false;
  sinceRefresh_.restart();
  const std::int64_t before = std::exchange(snapshot_, workspace_->snapshot()).revision;
  if (before != snapshot_.revision) {
    isLive_ = std::ranges::any_of(snapshot_.statuses, [](const auto& each) { return each.second->isLive; });
    const auto& [steps, views, report] = document();
    const bool selectionHolds = selection_ && steps.contains(selection_->step);
    if (std::ranges::any_of(several_, [this](Output each) { return !document().steps.contains(each.step); }))
      several_.clear();
    if (!selectionHolds)
      selection_ = steps.empty() ? std::nullopt : std::optional(mainOutput(steps.rbegin()->first));
    if (view_ && !views.contains(*view_)) setView({});
    Q_EMIT edited();
    if (!view_ && !views.empty()) setView(views.rbegin()->first);
    if (!selectionHolds) Q_EMIT selectionChanged();
  }
  Q_EMIT changed();
  // Progress and partial results come unannounced.
  if (computeJobs().unfinished() + displayJobs().unfinished() + savingJobs().unfinished() > 0) wake();
}

}  // namespace td
