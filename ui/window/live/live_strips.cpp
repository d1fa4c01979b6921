#include "ui/window/live/live_strips.h"

#include <QAction>
#include <QBoxLayout>

#include "engine/base/text.h"
#include "engine/views/texts.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/window/live/strip.h"

namespace td {
namespace {

QString headingOf(const FeedStatus& status) {
  if (!status.listeningTo.empty()) return "● Listening";
  if (!status.problem.empty()) return "Stopped";
  return status.isRunning ? "Live" : "Paused";
}

std::string detailOf(const Step& step, const FeedStatus& status, const Description* data) {
  std::vector<std::string> parts{step.name};
  for (const std::string& problem : {status.problem, status.recordingProblem}) {
    if (!problem.empty()) parts.push_back(problem);
  }
  if (status.dropped > 0) parts.push_back(counted(status.dropped, "sample") + " lost");
  const bool hasRate = data && data->rank() > 0 && data->axes[0].unit == Unit("s") && data->axes[0].isEven();
  if (!status.recording.empty()) {
    const double seconds = hasRate ? static_cast<double>(status.recorded) * data->axes[0].spacing : 0;
    parts.push_back(fmt::format(
        "recording {}, {}", std::filesystem::path(status.recording).filename().string(),
        hasRate ? fmt::format("{:.0f} s", std::floor(seconds)) : counted(status.recorded, "row")));
  }
  if (!status.listeningTo.empty()) parts.push_back(status.listeningTo);
  if (hasRate) parts.push_back(quantityText(1 / data->axes[0].spacing, Unit("Hz")));
  return join(parts, "  ·  ");
}

}  // namespace

LiveStrips::LiveStrips(Session& session, LiveActions& actions) : session_(session), actions_(actions) {
  (new QVBoxLayout(this))->setContentsMargins({});
  layout()->setSpacing(4);
  hide();
  connect(&session_, &Session::changed, this, &LiveStrips::follow);
}

LiveStrips::Row LiveStrips::addRow(StepId id) {
  auto* strip = new Strip;
  const auto add = [&](const QString& iconName, const QString& text, const QString& tip,
                       const std::function<void()>& run) {
    auto* action = new QAction(icon(iconName), text, strip);
    action->setToolTip(tip);
    connect(action, &QAction::triggered, this, run);
    strip->addButton(action);
    return action;
  };
  QAction* pause =
      add("pause", "Pause", "Pause or resume (Ctrl+P)", [this, id] { actions_.pauseOrResume(id); });
  add("freeze", "Freeze", "Keep what it holds now, as an array", [this, id] { actions_.freeze({id}); });
  QAction* record = add("record", "Record", "Write every sample to a file (Ctrl+Shift+R)",
                        [this, id] { actions_.recordOrEnd(id); });
  layout()->addWidget(strip);
  return {strip, pause, record};
}

void LiveStrips::follow() {
  const Steps& steps = session_.document().steps;
  std::erase_if(rows_, [&](const auto& row) {
    if (steps.contains(row.first)) return false;
    row.second.strip->hide();
    row.second.strip->deleteLater();
    return true;
  });
  for (const auto& [id, step] : steps) {
    const std::optional<FeedStatus>& status = session_.snapshot().status(id).feed;
    if (!status) continue;
    if (!rows_.contains(id)) rows_[id] = addRow(id);
    const Row& row = rows_.at(id);
    row.strip->present(
        headingOf(*status), qString(detailOf(*step, *status, session_.snapshot().describe({id}))),
        !status->listeningTo.empty() || !status->problem.empty() || !status->recordingProblem.empty());
    const auto label = [](QAction* action, const QString& text, const QString& iconName) {
      if (action->text() != text) action->setIcon(icon(iconName));
      action->setText(text);
    };
    status->isRunning ? label(row.pause, "Pause", "pause") : label(row.pause, "Resume", "play");
    status->recording.empty() ? label(row.record, "Record", "record")
                              : label(row.record, "End recording", "stop");
  }
  setVisible(!rows_.empty());
}

}  // namespace td
