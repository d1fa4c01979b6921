#include "ui/window/main_window.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDockWidget>
#include <QDragEnterEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/device/plan_cache.h"
#include "engine/jobs/job_queue.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/console/console.h"
#include "ui/panels/jobs_panel.h"
#include "ui/panels/step_form.h"
#include "ui/panels/workspace_tree.h"
#include "ui/plots/figure_writer.h"
#include "ui/plots/plot_grid.h"
#include "ui/window/file_actions.h"
#include "ui/window/welcome_page.h"

namespace td {
namespace {

/// Shows errors above the plots until they are dismissed, without stopping the user.
QWidget* makeBanner(Session& session) {
  auto* banner = new QFrame;
  banner->setObjectName("banner");
  QLabel* message = wrappedLabel("error");
  auto* layout = new QHBoxLayout(banner);
  layout->setContentsMargins(10, 4, 4, 4);
  layout->addWidget(message, 1);
  layout->addWidget(iconButton("close", "Dismiss", [banner] { banner->hide(); }), 0, Qt::AlignTop);
  banner->hide();
  QObject::connect(&session, &Session::failed, banner, [banner, message](const QString& text) {
    QStringList shown = banner->isHidden() ? QStringList() : message->text().split('\n');
    shown.removeAll(text);
    shown.append(text);
    message->setText(shown.mid(std::max<qsizetype>(shown.size() - 3, 0)).join('\n'));
    banner->show();
  });
  return banner;
}

}  // namespace

void prepareApplication() {
  QApplication::setOrganizationName("tensordesk");
  QApplication::setApplicationName("tensordesk");
  QApplication::setWindowIcon(QIcon(icon("tensordesk").pixmap(256)));
  applyTheme(QSettings().value("darkTheme").toBool() ? darkTheme() : lightTheme());
  setFigureWriter(writeFigure);
}

MainWindow::MainWindow(std::shared_ptr<Workspace> workspace, Interpreter& interpreter)
    : session_(new Session(std::move(workspace), this)),
      files_(new FileActions(*session_, this)),
      plots_(new PlotGrid(*session_)),
      tree_(new WorkspaceTree(*session_)),
      console_(new Console(*session_, interpreter)) {
  setWindowTitle("Tensordesk");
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

  defaultLayout_ = saveState();
  restoreGeometry(QSettings().value("geometry").toByteArray());
  restoreState(QSettings().value("layout").toByteArray());
  qApp->installEventFilter(this);
  session_->refresh();
  tree_->setFocus();
}

void MainWindow::addCentre() {
  auto* pages = new QStackedWidget;
  pages->addWidget(new WelcomePage(*files_));
  pages->addWidget(plots_);
  connect(session_, &Session::edited, pages,
          [this, pages] { pages->setCurrentIndex(session_->document().views.empty() ? 0 : 1); });
  connect(plots_, &PlotGrid::saveRequested, this, [this](ViewId id) {
    plots_->commitGestures();
    files_->savePlot(id);
  });
  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins(0, 5, 0, 0);
  layout->setSpacing(5);
  layout->addWidget(makeBanner(*session_));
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
  QDockWidget* steps = dock("Workspace", tree_, Qt::LeftDockWidgetArea);
  QDockWidget* form = dock("Parameters", new StepForm(*session_), Qt::RightDockWidgetArea);
  QDockWidget* console = dock("Console", console_, Qt::BottomDockWidgetArea);
  QDockWidget* jobs = dock("Jobs", new JobsPanel(*session_), Qt::BottomDockWidgetArea);
  docks_ = {steps, form, console, jobs};
  tabifyDockWidget(console, jobs);
  console->raise();
  resizeDocks({steps, form}, {250, 280}, Qt::Horizontal);
  resizeDocks({console}, {120}, Qt::Vertical);

  // A tab is title enough, until the user asks to move panels about.

  for (QDockWidget* each : docks_) {
    connect(session_, &Session::ticked, each, [this, each] {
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
  connect(session_, &Session::ticked, usage, [usage] {
    const auto running =
        std::ranges::count_if(computeJobs().list(), [](const auto& job) { return isActive(job->state()); });
    const PlanCache::Statistics plans = planCache().statistics();
    usage->setText(
        qString(fmt::format("{}{}  ·  {}, {}", running > 0 ? counted(running, "job") + " running  ·  " : "",
                            byteText(static_cast<double>(memoryInUse())), counted(plans.entries, "plan"),
                            counted(plans.hits, "cache hit"))));
  });
}

void MainWindow::open(const QStringList& paths, const QString& script) {
  files_->open(paths, [this, script] {
    if (!script.isEmpty()) console_->runFile(script);
  });
}

void MainWindow::openExample() {
  files_->openExample();
}

void MainWindow::askBeforeLeaving() {
  auto* box = new QMessageBox(QMessageBox::NoIcon, "Quit",
                              "This analysis has not been exported. A script can rebuild it later.",
                              QMessageBox::Cancel, this);
  box->setAttribute(Qt::WA_DeleteOnClose);
  const auto leave = [this] {
    leaving_ = true;
    QTimer::singleShot(0, this, &QWidget::close);
  };
  connect(box->addButton("Quit anyway", QMessageBox::DestructiveRole), &QPushButton::clicked, this, leave);
  QPushButton* save = box->addButton("Export script…", QMessageBox::AcceptRole);
  connect(save, &QPushButton::clicked, this, [this, leave] { files_->exportScript(leave); });
  box->setDefaultButton(save);
  box->open();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!leaving_ && !files_->isExported()) {
    event->ignore();
    return askBeforeLeaving();
  }
  QSettings settings;
  settings.setValue("geometry", saveGeometry());
  settings.setValue("layout", saveState());
  QMainWindow::closeEvent(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  QStringList paths;
  for (const QUrl& url : event->mimeData()->urls()) {
    if (url.isLocalFile()) paths.append(url.toLocalFile());
  }
  open(paths);
}

/// A text field claims Undo and Redo even with no typing to take back. Then they belong to the workspace.
bool MainWindow::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::MouseButtonPress &&
      (qobject_cast<QToolButton*>(watched) || watched == menuBar())) {
    // These take no focus, so a value that is typed but not entered would be passed over.
    if (auto* field = qobject_cast<QLineEdit*>(focusWidget()); field && field->isModified())
      Q_EMIT field->editingFinished();
  }
  if (event->type() != QEvent::ShortcutOverride) return false;
  const auto* key = static_cast<QKeyEvent*>(event);
  if (!key->matches(QKeySequence::Undo) && !key->matches(QKeySequence::Redo)) return false;
  const auto* line = qobject_cast<QLineEdit*>(watched)
                         ? qobject_cast<QLineEdit*>(watched)
                         : watched->findChild<QLineEdit*>({}, Qt::FindDirectChildrenOnly);
  const auto* text = qobject_cast<QPlainTextEdit*>(watched);
  return (line && !line->isModified()) || (text && text->document()->isEmpty());
}

}  // namespace td
