#pragma once

#include "ui/common/session.h"

namespace td {

/// Opening and saving. Dialogs do not block, and files are read and written by jobs.
class FileActions : public QObject {
  Q_OBJECT

 public:
  FileActions(Session& session, QWidget* window);

  void chooseFiles();
  /// Opens and plots each in turn, and then calls `then`. A bad file is reported, and stops no other.
  void open(const QStringList& paths, const std::function<void()>& then = {});
  void openExample();
  static QStringList recentFiles();

  void savePlot(ViewId id);
  void exportData(Output output);
  void exportScript(const std::function<void()>& then = {});
  /// Whether quitting would lose nothing: each step is a file or the example, or was exported as it stands.
  bool isExported() const;
  void chooseScript(const std::function<void(const QString&)>& run);

 private:
  using Writer = std::function<void(Workspace&, const std::string& path, const Progress&)>;
  void chooseAndSave(const QString& title, const QString& suggestedName, const QStringList& filters,
                     const Writer& write, const std::function<void()>& then = {});
  void selectNewest();

  Session& session_;
  QWidget* window_;
  Steps exported_;
};

}  // namespace td
