#include "ui/window/main_window.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDialog>
#include <QDockWidget>
#include <QDragEnterEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QPlainTextEdit>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>

#include <QComboBox>
#include <QListView>
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/jobs/job_queue.h"
#include "engine/workspace/default_views.h"
#include "ui/common/device_box.h"
#include "ui/common/dragged_output.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/console/console.h"
#include "ui/console/script_editor.h"
#include "ui/panels/jobs_panel.h"
#include "ui/panels/measure_panel.h"
#include "ui/panels/step_form.h"
#include "ui/panels/view_form.h"
#include "ui/panels/workspace_tree.h"
#include "ui/plots/plot_grid.h"
#include "ui/window/actions/export_actions.h"
#include "ui/window/actions/file_actions.h"
#include "ui/window/actions/operation_actions.h"
#include "ui/window/banner.h"
#include "ui/window/dialogs/dialogs.h"
#include "ui/window/dialogs/file_dialogs.h"
#include "ui/window/live/live_actions.h"
#include "ui/window/live/live_strips.h"
#include "ui/window/live/playback.h"
#include "ui/window/persistence/source_watcher.h"
#include "ui/window/persistence/workspace_file.h"
#include "ui/window/welcome_page.h"

namespace td {

void prepareApplication() {
  QApplication::setOrganizationName("tensordesk");
  QApplication::setApplicationName("tensordesk");
  QApplication::setDesktopFileName("org.tensordesk.Tensordesk");
  QApplication::setWindowIcon(QIcon(icon("tensordesk").pixmap(256)));
  applySettings();
}

MainWindow::MainWindow(std::shared_ptr<Workspace> workspace, Interpreter& interpreter)
    : session_(new Session(std::move(workspace), this)),
      workspaceFile_(new WorkspaceFile(*session_, this)),
      files_(new FileActions(*session_, *workspaceFile_, this)),
      exports_(new ExportActions(*session_, this)),
      live_(new LiveActions(*session_, this)),
      playback_(new Playback(*session_, this)),
      plots_(new PlotGrid(*session_)),
      tree_(new WorkspaceTree(*session_)),
      console_(new Console(*session_, interpreter)) {
  setAcceptDrops(true);
  resize(QSize(1360, 800)
             .boundedTo(screen()->availableSize() - QSize(0, 40))
             .expandedTo({1100, 640}));  // With room for the title bar.
  addCentre();
  addDocks();
  addStatusBar();

  QToolBar* tools = addToolBar("Toolbar");
  tools->setObjectName("toolbar");
  tools->setMovable(false);
  tools->setIconSize({18, 18});
  tools->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  addFileMenu(tools);
  addEditMenu(tools);
  addOperations(tools);
  addViewMenu();
  addHelpMenu();
  connectWorkspaceFile();
  followSettings();
  new SourceWatcher(*session_, this);

  defaultLayout_ = saveState();
  restoreGeometry(QSettings().value("geometry").toByteArray());
  restoreState(QSettings().value("layout").toByteArray());
  qApp->installEventFilter(this);
  session_->refresh();
  tree_->setFocus();
}

/// The focus and the dialogs go first, since a field that loses the focus still reports to the window.
MainWindow::~MainWindow() {
  qApp->removeEventFilter(this);
  if (QWidget* focused = focusWidget()) focused->clearFocus();
  qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
}

void MainWindow::addCentre() {
  auto* pages = new QStackedWidget;
  pages->addWidget(new WelcomePage(*files_, *live_));
  pages->addWidget(plots_);
  connect(session_, &Session::edited, pages,
          [this, pages] { pages->setCurrentIndex(session_->document().views.empty() ? 0 : 1); });
  connect(plots_, &PlotGrid::exportRequested, this, &MainWindow::exportView);
  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins(0, 5, 0, 0);
  layout->setSpacing(5);
  layout->addWidget(new Banner(*session_));
  layout->addWidget(new LiveStrips(*session_, *live_));
  layout->addWidget(playback_->strip());
  layout->addWidget(pages, 1);
}

void MainWindow::addDocks() {
  const auto dock = [this](const QString& title, QWidget* content, Qt::DockWidgetArea area) {
    auto* added = new QDockWidget(title);
    added->setObjectName(title);
    added->setWidget(content);
    added->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    addDockWidget(area, added);
    return added;
  };
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  QDockWidget* steps = dock("Workspace", tree_->withFilter(), Qt::LeftDockWidgetArea);
  QDockWidget* form = dock("Parameters", new StepForm(*session_), Qt::RightDockWidgetArea);
  QDockWidget* console = dock("Console", console_, Qt::BottomDockWidgetArea);
  QDockWidget* jobs = dock("Jobs", new JobsPanel(*session_), Qt::BottomDockWidgetArea);
  QDockWidget* plot = dock("Plot", new ViewForm(*session_), Qt::RightDockWidgetArea);
  auto* editor = new ScriptEditor(*console_);
  connect(editor, &ScriptEditor::openRequested, this,
          [this, editor] { files_->readScript([editor](const QString& text) { editor->setText(text); }); });
  connect(editor, &ScriptEditor::saveRequested, this, [this, editor] { exports_->saveText(editor->text()); });
  QDockWidget* script = dock("Script", editor, Qt::BottomDockWidgetArea);
  QDockWidget* measure = dock("Measure", new MeasurePanel(*session_), Qt::RightDockWidgetArea);
  docks_ = {steps, form, console, jobs, plot, script, measure};
  tabifyDockWidget(form, plot);
  tabifyDockWidget(plot, measure);
  tabifyDockWidget(console, jobs);
  tabifyDockWidget(jobs, script);
  form->raise();
  console->raise();
  connect(session_, &Session::viewSettingsRequested, plot, [plot] { bringUp(plot); });
  connect(session_, &Session::stepSettingsRequested, form, [form] { bringUp(form); });
  connect(session_, &Session::filesWanted, this, [this](bool several, const auto& chosen) {
    askToOpen(this, "Read in its place", filtersForOpening(false), several, chosen);
  });
  connect(console_, &Console::started, console, &QWidget::raise);
  resizeDocks({steps, form}, {250, 280}, Qt::Horizontal);
  resizeDocks({console}, {120}, Qt::Vertical);

  // A tab is title enough, until the user asks to move panels about.
  for (QDockWidget* each : docks_) {
    connect(session_, &Session::changed, each, [this, each] {
      if (QApplication::mouseButtons() != Qt::NoButton) return;  // Not under a drag.
      const bool tabbed =
          !arranging_ && std::ranges::any_of(tabifiedDockWidgets(each),
                                             [](const QDockWidget* other) { return !other->isHidden(); });
      QWidget* blank = each->titleBarWidget();
      if (tabbed == (blank != nullptr)) return;
      each->setTitleBarWidget(tabbed ? new QWidget : nullptr);
      delete blank;
    });
  }
}

void MainWindow::addStatusBar() {
  QLabel* usage = plainLabel();
  QLabel* remark = plainLabel();
  remark->setMinimumWidth(1);
  statusBar()->setSizeGripEnabled(false);
  statusBar()->addWidget(remark, 1);
  statusBar()->addPermanentWidget(usage);
  connect(session_, &Session::remarked, remark, &QLabel::setText);
  connect(session_, &Session::changed, usage, [usage] {
    const std::int64_t running = computeJobs().unfinished();
    usage->setText(
        qString(fmt::format("{}{} in use", running > 0 ? counted(running, "job") + " running  ·  " : "",
                            byteText(static_cast<double>(memoryInUse())))));
  });
}

void MainWindow::open(const QStringList& paths, const QString& script) {
  files_->open(paths, [this, script] {
    if (!script.isEmpty()) console_->runFile(script);
  });
}

void MainWindow::openExample() {
  files_->openExample(examples()[0]);
}

void MainWindow::exportView(ViewId id, Export what) {
  plots_->commitGestures();
  switch (what) {
    case Export::figure: return showFigureExport(*session_, *exports_, {id}, this);
    case Export::clipboard: return exports_->copyFigure({id}, {});
    case Export::data: return exports_->saveDataOf(id);
  }
}

void MainWindow::bringUp(QDockWidget* dock) {
  dock->show();
  dock->raise();
  dock->widget()->setFocus();
}

void MainWindow::connectWorkspaceFile() {
  connect(workspaceFile_, &WorkspaceFile::layoutWanted, this, [this] {
    session_->workspace().setLayout(
        {{"docks", saveState().toBase64().toStdString()}, {"tab", plots_->tab()}});
  });
  connect(workspaceFile_, &WorkspaceFile::replaced, this, [this] {
    const Value::Map layout = session_->workspace().layout();
    if (const Value& docks = lookUp(layout, "docks"); docks.is<std::string>())
      restoreState(QByteArray::fromBase64(QByteArray::fromStdString(docks.text())));
    if (const Value& tab = lookUp(layout, "tab"); tab.is<std::string>()) plots_->showTab(tab.text());
  });
}

/// A device that is not the CPU takes a while to open, and may be gone since it was chosen.
void MainWindow::followSettings() {
  const std::string name = defaultDevice();
  const auto use = [this](const std::string& device) {
    device_->present(device);
    operations_->setDevice(device);
  };
  openingDevice_.stop();
  if (name == hostDevice) return use(name);
  openingDevice_.start(
      "Open " + name,
      [use, name](const Progress&) {
        backendNamed(name);
        return [use, name] { use(name); };
      },
      [this](const Error& error) {
        Q_EMIT session_->remarked(QString("New steps run on the cpu: ") + error.what());
      });
}

void MainWindow::closeEvent(QCloseEvent* event) {
  plots_->commitGestures();
  session_->refresh();
  if (!leaving_ && workspaceFile_->hasUnsavedWork()) {
    event->ignore();
    return workspaceFile_->confirmLeaving([this] {
      leaving_ = true;
      close();
    });
  }
  workspaceFile_->close();
  QSettings settings;
  settings.setValue("geometry", saveGeometry());
  settings.setValue("layout", saveState());
  QMainWindow::closeEvent(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (draggedOutput(*event->mimeData()) || !localFilesIn(*event->mimeData()).isEmpty())
    event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  const std::optional<Output> output = draggedOutput(*event->mimeData());
  if (!output) return files_->openTogether(localFilesIn(*event->mimeData()));
  // A step that is let go where it was picked up was not meant to be plotted.
  if (centralWidget()->geometry().contains(event->position().toPoint()))
    session_->edit(
        [&](Workspace& workspace) { workspace.plot(defaultView(workspace, *output), Origin::window); });
}

/// A text field claims Undo and Redo even with no typing to take back. Then they belong to the workspace.
bool MainWindow::eventFilter(QObject* watched, QEvent* event) {
  // What the user does to the window itself may give a panel more to show.
  constexpr std::array uncovering{QEvent::MouseButtonRelease, QEvent::KeyRelease, QEvent::Show,
                                  QEvent::Resize, QEvent::StyleChange};
  if (std::ranges::count(uncovering, event->type()) > 0) session_->wake();
  if (event->type() == QEvent::MouseButtonPress &&
      (qobject_cast<QToolButton*>(watched) || watched == menuBar())) {
    // These take no focus, so a value that is typed but not entered would be passed over.
    if (auto* field = qobject_cast<QLineEdit*>(focusWidget()); field && field->isModified())
      Q_EMIT field->editingFinished();
  }
  if (event->type() != QEvent::ShortcutOverride) return false;
  const auto* key = static_cast<QKeyEvent*>(event);
  // Space plays, except where it is how a control is worked.
  if (key->key() == Qt::Key_Space && (qobject_cast<QAbstractButton*>(watched) ||
                                      qobject_cast<QComboBox*>(watched) || qobject_cast<QListView*>(watched)))
    event->accept();
  if (!key->matches(QKeySequence::Undo) && !key->matches(QKeySequence::Redo)) return false;
  const auto* line = qobject_cast<QLineEdit*>(watched)
                         ? qobject_cast<QLineEdit*>(watched)
                         : watched->findChild<QLineEdit*>({}, Qt::FindDirectChildrenOnly);
  const auto* text = qobject_cast<QPlainTextEdit*>(watched);
  return (line && !line->isModified()) || (text && text->document()->isEmpty());
}

}  // namespace td
