#pragma once

#include <QObject>
#include <QTimer>

#include "engine/jobs/job_queue.h"
#include "engine/workspace/workspace.h"

namespace td {

/// Something for the user to read or decide, shown above the plots without stopping them.
struct Notice {
  QString key;  ///< A notice takes the place of another with the same.
  QString text;
  std::vector<std::pair<QString, std::function<void()>>> answers = {};
};

enum class Export { figure, clipboard, data };

/// What the panels of one window share: the workspace, the selection, and a clock.
///
/// Workers and the console's thread never call into widgets. Panels look at the workspace on each tick
/// instead, which also bounds how often they redraw. A step may vanish between any two looks, so they go
/// through `quietly`.
class Session : public QObject {
  Q_OBJECT

 public:
  Session(std::shared_ptr<Workspace> workspace, QObject* parent);
  ~Session() override;

  Workspace& workspace() const { return *workspace_; }
  const std::shared_ptr<Workspace>& sharedWorkspace() const { return workspace_; }
  /// The workspace as of the last `edited`.
  const Document& document() const { return document_; }

  std::optional<Output> selection() const { return selection_; }
  void select(std::optional<Output> output);
  /// The plot that was last clicked, or that shows the selection.
  std::optional<ViewId> view() const { return view_; }
  void setView(std::optional<ViewId> id);
  void selectNewest();
  /// The output that stands for a step.
  Output mainOutput(StepId id) const;

  /// Runs an edit, and shows it at once. Returns its error, or nothing.
  QString tryEdit(const std::function<void(Workspace&)>& edit);
  /// The same, with any error shown in the banner.
  void edit(const std::function<void(Workspace&)>& edit);

  /// Runs `work` as a job, and then `then` on the GUI thread with the error, or nothing. By default an error
  /// is shown in the banner. Nothing follows a cancelled job.
  void inBackground(const QString& title, std::function<void(Workspace&, const Progress&)> work,
                    std::function<void(const QString&)> then = {}, JobQueue& queue = computeJobs());

  void refresh();

  /// For showing state: if the step has just gone, the next tick puts things right.
  static void quietly(const std::function<void()>& show);

 Q_SIGNALS:
  void edited();
  void selectionChanged();
  void viewChanged();
  void ticked();
  /// An edit went through, so earlier errors are old news.
  void succeeded();
  void noticed(const td::Notice& notice);
  void withdrawn(const QString& key);
  void viewSettingsRequested();
  void helpRequested();
  void comparisonRequested();
  void failed(const QString& message);
  /// A passing remark for the status bar.
  void remarked(const QString& message);

 private:
  struct Pending {
    std::shared_ptr<Job> job;
    std::function<void(const QString&)> then;
  };

  std::shared_ptr<Workspace> workspace_;
  Document document_;
  std::int64_t revision_ = -1;
  std::optional<Output> selection_;
  std::optional<ViewId> view_;
  std::vector<Pending> pending_;
  QTimer clock_;
};

}  // namespace td
