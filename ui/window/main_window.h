#pragma once

#include <QMainWindow>

#include "ui/common/errand.h"
#include "ui/common/session.h"
#include "ui/console/interpreter.h"

class QDockWidget;
class QMenu;
class QToolBar;

namespace td {

class Console;
class DeviceBox;
class ExportActions;
class FileActions;
class LiveActions;
class OperationActions;
class Playback;
class PlotGrid;
class WorkspaceFile;
class WorkspaceTree;

/// Sets the application's name, icon and settings. Call it once, before any
/// window.
void prepareApplication();

class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  /// `interpreter` works on the same workspace, and outlives the window.
  MainWindow(std::shared_ptr<Workspace> workspace, Interpreter& interpreter);
  ~MainWindow() override;

  /// Opens the files, and then runs `script` in the console unless it is empty.
  void open(const QStringList& paths, const QString& script = {});
  void openExample();

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void addCentre();
  void addDocks();
  void addStatusBar();
  void connectWorkspaceFile();
  void followSettings();
  void exportView(ViewId id, Export what);
  static void bringUp(QDockWidget* dock);

  // In menus.cpp.
  QAction* addFileEntry(QMenu* menu, const QString& text, const QKeySequence& keys,
                        const std::function<void()>& run, const std::function<bool()>& possible = {});
  void addFileMenu(QToolBar* tools);
  void addExports(QMenu* menu, QToolBar* tools);
  void addEditMenu(QToolBar* tools);
  void addStepEntries(QMenu* menu);
  void addOperations(QToolBar* tools);
  void addLiveMenu(QToolBar* tools);
  void addViewMenu();
  void addHelpMenu();

  Session* session_;
  WorkspaceFile* workspaceFile_;
  FileActions* files_;
  ExportActions* exports_;
  LiveActions* live_;
  Playback* playback_;
  PlotGrid* plots_;
  WorkspaceTree* tree_;
  Console* console_;
  OperationActions* operations_ = nullptr;
  DeviceBox* device_ = nullptr;
  Errand openingDevice_;
  QList<QDockWidget*> docks_;
  QByteArray defaultLayout_;
  bool arranging_ = false;
  bool leaving_ = false;
};

}  // namespace td
