#include "ui/panels/jobs_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QProgressBar>
#include <QPushButton>

#include "engine/jobs/job_queue.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

enum Column { titleColumn, stateColumn, timeColumn, progressColumn };

}  // namespace

JobsPanel::JobsPanel(Session& session) : session_(session) {
  setAccessibleName("Jobs");
  setHeaderLabels({"Job", "State", "Time", ""});
  setRootIsDecorated(false);
  setSelectionMode(NoSelection);
  setColumnWidth(titleColumn, 280);
  connect(&session_, &Session::changed, this, &JobsPanel::follow);
}

QTreeWidgetItem* JobsPanel::addRow(const std::shared_ptr<Job>& job) {
  auto* item = new QTreeWidgetItem({qString(job->title())});
  item->setSizeHint(titleColumn, {0, 30});
  insertTopLevelItem(0, item);
  if (!isActive(job->state())) return item;

  auto* bar = new QProgressBar;
  bar->setTextVisible(false);
  bar->setAccessibleName("Progress of " + item->text(titleColumn));
  auto* cancel = new QPushButton("Cancel");
  cancel->setAccessibleName("Cancel " + item->text(titleColumn));
  connect(cancel, &QPushButton::clicked, this, [this, job] {
    // Through the workspace if it is a step's, so that the click is echoed.
    session_.edit([&](Workspace& workspace) {
      if (const auto step = workspace.results().stepOf(*job)) workspace.cancel(*step, Origin::window);
    });
    job->cancel();
  });
  auto* controls = new QWidget;
  auto* layout = new QHBoxLayout(controls);
  layout->setContentsMargins(0, 0, 6, 0);
  layout->addWidget(bar, 1);
  layout->addWidget(cancel);
  setItemWidget(item, progressColumn, controls);
  return item;
}

void JobsPanel::follow() {
  if (visibleRegion().isEmpty()) return;  // A dock behind another tab counts as visible.
  std::vector<std::shared_ptr<Job>> jobs = computeJobs().list();
  std::ranges::move(savingJobs().list(), std::back_inserter(jobs));
  std::erase_if(rows_, [&](const auto& row) {
    const bool gone = std::ranges::count(jobs, row.first) == 0;
    if (gone) delete row.second;
    return gone;
  });
  for (const auto& job : jobs) {
    QTreeWidgetItem*& item = rows_[job];
    if (!item) item = addRow(job);
    const JobState state = job->state();
    item->setText(stateColumn, state == JobState::running ? QString("%1 %").arg(qRound(100 * job->fraction()))
                                                          : nameOf(state));
    item->setText(timeColumn, state == JobState::waiting ? QString() : durationText(job->elapsed()));
    item->setForeground(stateColumn, state == JobState::failed ? currentTheme().error : currentTheme().muted);
    if (QWidget* controls = itemWidget(item, progressColumn)) {
      controls->findChild<QProgressBar*>()->setValue(qRound(100 * job->fraction()));
      if (!isActive(state)) removeItemWidget(item, progressColumn);
    }
    if (state == JobState::failed) item->setText(progressColumn, qString(messageOf(job->error())));
  }
}

}  // namespace td
