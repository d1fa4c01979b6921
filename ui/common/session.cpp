#include "ui/common/session.h"

#include "ui/common/widgets.h"

namespace td {

Session::Session(std::shared_ptr<Workspace> workspace, QObject* parent)
    : QObject(parent), workspace_(std::move(workspace)) {
  connect(&clock_, &QTimer::timeout, this, &Session::refresh);
  clock_.start(33);
}

Session::~Session() {
  for (const Pending& each : pending_) each.job->discard();
}

void Session::select(std::optional<Output> output) {
  if (output && !document_.steps.contains(output->step)) return;
  if (std::exchange(selection_, output) != output) Q_EMIT selectionChanged();
}

void Session::setView(std::optional<ViewId> id) {
  if (std::exchange(view_, id) != id) Q_EMIT viewChanged();
}

void Session::selectNewest() {
  if (!document_.steps.empty()) select(mainOutput(document_.steps.rbegin()->first));
}

Output Session::mainOutput(StepId id) const {
  const auto step = document_.steps.find(id);
  return {id,
          step != document_.steps.end() && step->second->operation ? step->second->operation->mainOutput : 0};
}

QString Session::tryEdit(const std::function<void(Workspace&)>& edit) {
  try {
    edit(*workspace_);
  } catch (const std::exception& error) {
    return error.what();
  }
  refresh();
  return {};
}

void Session::edit(const std::function<void(Workspace&)>& edit) {
  const QString error = tryEdit(edit);
  Q_EMIT error.isEmpty() ? succeeded() : failed(error);
}

void Session::inBackground(const QString& title, std::function<void(Workspace&, const Progress&)> work,
                           std::function<void(const QString&)> then, JobQueue& queue) {
  const auto job = std::make_shared<Job>(
      title.toStdString(),
      [workspace = workspace_, work = std::move(work)](Job& self) { work(*workspace, self.progress()); });
  pending_.push_back({job, std::move(then)});
  queue.submit(job);
}

void Session::refresh() {
  // Taken first, so that what a finished job added is in the document before its follow-up runs.
  const auto active = std::stable_partition(pending_.begin(), pending_.end(),
                                            [](const Pending& each) { return !isActive(each.job->state()); });
  const std::vector<Pending> finished(pending_.begin(), active);
  pending_.erase(pending_.begin(), active);

  if (const auto revision = workspace_->revision(); std::exchange(revision_, revision) != revision) {
    document_ = workspace_->document();
    const bool selectionHolds = selection_ && document_.steps.contains(selection_->step);
    if (!selectionHolds)
      selection_ =
          document_.steps.empty() ? std::nullopt : std::optional(mainOutput(document_.steps.rbegin()->first));
    if (view_ && !document_.views.contains(*view_)) setView({});
    Q_EMIT edited();
    if (!view_ && !document_.views.empty()) setView(document_.views.rbegin()->first);
    if (!selectionHolds) Q_EMIT selectionChanged();
  }
  for (const auto& [job, then] : finished) {
    if (job->state() == JobState::cancelled) continue;
    const QString error = job->error() ? qString(messageOf(job->error())) : QString();
    if (then) {
      then(error);
    } else if (!error.isEmpty()) {
      Q_EMIT failed(error);
    }
  }
  Q_EMIT ticked();
}

void Session::quietly(const std::function<void()>& show) {
  try {
    show();
  } catch (const Error&) {
    return;
  }
}

}  // namespace td
