#pragma once

#include "ui/common/session.h"
#include "ui/window/actions/example.h"

class QTemporaryFile;

namespace td {

class WorkspaceFile;

/// Opening data. Files are read by jobs.
class FileActions : public QObject {
  Q_OBJECT

 public:
  FileActions(Session& session, WorkspaceFile& workspaceFile, QWidget* window);

  void chooseFiles();
  /// The same, always through the import dialog.
  void chooseFolder();
  void chooseImport();
  /// Offers to stack several files of one format, and otherwise opens each.
  void openTogether(const QStringList& paths);
  /// Opens and plots each in turn, and then calls `then`. The import dialog appears for a file that leaves a
  /// choice. A bad file is reported, and stops no other.
  void open(const QStringList& paths, const std::function<void()>& then = {});
  void paste();
  void openExample(const Example& example);

  void readScript(const std::function<void(const QString&)>& take);

 private:
  /// Set for pasted text, which has no file that a step could link to.
  using Pasted = std::shared_ptr<QTemporaryFile>;

  void read(const QString& path, const Pasted& pasted, const std::function<void()>& then);
  void import(const QStringList& paths, const Pasted& pasted, const std::function<void()>& then);
  void add(std::vector<Arguments> steps, const Pasted& pasted,
           const std::function<void(const Session::Ending&)>& then);

  Session& session_;
  WorkspaceFile& workspaceFile_;
  QWidget* window_;
};

}  // namespace td
