#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <QTimer>
#include <list>

#include "engine/workspace/workspace.h"
#include "ui/common/errand.h"

namespace td {

/// Something for the user to read or decide, shown above the plots without stopping them.
struct Notice {
  QString key;  ///< A notice takes the place of another with the same.
  QString text;
  std::vector<std::pair<QString, std::function<void()>>> answers = {};
};

using FilesChosen = std::function<void(const QStringList&)>;

/// What is being heard.
struct Playhead {
  StepId step;
  double seconds;
};

enum class Export { figure, clipboard, data };

/// What the panels of one window share: a snapshot of the workspace, and the selection.
///
/// Workers and the console's thread never call into widgets. They announce a change, and the session takes a
/// new snapshot, no more often than anyone could watch. When nothing changes, nothing runs.
class Session : public QObject {
  Q_OBJECT

 public:
  Session(std::shared_ptr<Workspace> workspace, QObject* parent);

  Workspace& workspace() const { return *workspace_; }
  const std::shared_ptr<Workspace>& sharedWorkspace() const { return workspace_; }
  /// The workspace as of the last `changed`. The selection and the view are always in it.
  const Workspace::Snapshot& snapshot() const { return snapshot_; }
  const Document& document() const { return snapshot_.document; }
  /// The newest values of a step, or null. Any that were evicted start to be recomputed.
  Results resultsOf(StepId id) const;

  std::optional<Output> selection() const { return selection_; }
  void select(std::optional<Output> output);
  /// All that is selected, in the order of the clicks. Mostly that is the selection alone.
  std::vector<Output> selections() const;
  void selectSeveral(std::vector<Output> outputs);
  /// The plot that was last clicked, or that shows the selection.
  std::optional<ViewId> view() const { return view_; }
  void setView(std::optional<ViewId> id);
  void selectNewest();
  /// The output that stands for a step.
  Output mainOutput(StepId id) const;

  /// Runs an edit, and shows it at once. Returns its error, or nothing.
  std::optional<Error> tryEdit(const std::function<void(Workspace&)>& edit);
  /// The same, with any error shown in the banner.
  void edit(const std::function<void(Workspace&)>& edit);

  struct Ending {
    std::optional<Error> error = {};
    Warnings warnings = {};
  };
  /// An Errand for the workspace. `then` sees a snapshot with what it did. By default an error is shown in
  /// the banner. Nothing follows a cancelled job.
  void inBackground(const QString& title, std::function<void(Workspace&, const Progress&)> work,
                    std::function<void(const Ending&)> then = {}, JobQueue& queue = computeJobs());
  /// Shows the error in the banner, if there is one, and returns whether there is none.
  bool wentWell(const Ending& ending);
  void noteSaved(const QString& path, const Warnings& warnings);

  /// Takes a snapshot now, or soon.
  void refresh();
  void wake();

 Q_SIGNALS:
  void edited();
  void selectionChanged();
  void viewChanged();
  /// There is a new snapshot.
  void changed();
  /// An edit went through, so earlier errors are old news.
  void succeeded();
  void noticed(const td::Notice& notice);
  void withdrawn(const QString& key);
  void viewSettingsRequested();
  void stepSettingsRequested();
  void filesWanted(bool several, const td::FilesChosen& chosen);
  void played(const std::optional<td::Playhead>& playhead);
  void helpRequested();
  void comparisonRequested();
  void failed(const QString& message);
  /// A passing remark for the status bar.
  void remarked(const QString& message);

 private:
  std::shared_ptr<Workspace> workspace_;
  Workspace::Snapshot snapshot_;
  std::optional<Output> selection_;
  std::vector<Output> several_;
  std::optional<ViewId> view_;
  std::list<Errand> errands_;
  bool isLive_ = false;
  QTimer next_{this};
  QElapsedTimer sinceRefresh_;
  std::atomic<bool> announced_ = false;
  std::shared_ptr<void> listening_;  ///< Last, so that it ends first.
};

}  // namespace td
