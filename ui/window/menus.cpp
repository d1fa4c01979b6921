#include <QComboBox>
#include <QDockWidget>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QToolBar>

#include "engine/device/device.h"
#include "engine/runtime/runtime.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/console/console.h"
#include "ui/panels/workspace_tree.h"
#include "ui/plots/plot_grid.h"
#include "ui/window/file_actions.h"
#include "ui/window/main_window.h"
#include "ui/window/operation_actions.h"

namespace td {
namespace {

/// An entry that is enabled for as long as `possible` holds.
QAction* addEntry(QMenu* menu, Session* session, const QString& text, const QKeySequence& keys,
                  const std::function<void()>& run, const std::function<bool()>& possible = {}) {
  QAction* action = menu->addAction(text, keys);
  QObject::connect(action, &QAction::triggered, session, [run, possible] {
    if (!possible || possible()) run();
  });
  if (possible)
    QObject::connect(session, &Session::ticked, action,
                     [action, possible] { action->setEnabled(possible()); });
  return action;
}

void addTool(QToolBar* tools, QAction* action, const QString& iconName, const QString& text) {
  action->setIcon(icon(iconName));
  action->setIconText(text);
  action->setIconVisibleInMenu(false);
  tools->addAction(action);
}

void showMessage(QWidget* parent, const QString& title, const QString& text) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Close, parent);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace

void MainWindow::addFileMenu(QToolBar* tools) {
  QMenu* menu = menuBar()->addMenu("&File");
  const auto selected = [this] { return session_->selection().has_value(); };
  addTool(tools, addEntry(menu, session_, "&Open…", QKeySequence::Open, [this] { files_->chooseFiles(); }),
          "open", "Open");
  QMenu* recent = menu->addMenu("Open &recent");
  connect(menu, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : FileActions::recentFiles())
      recent->addAction(QString(path).replace("&", "&&"), this, [this, path] { open({path}); });
    recent->setEnabled(!recent->isEmpty());
  });
  addEntry(menu, session_, "Open the e&xample", {}, [this] { openExample(); });
  addEntry(menu, session_, "R&un script…", {},
           [this] { files_->chooseScript([this](const QString& path) { console_->runFile(path); }); });
  menu->addSeparator();
  const auto savePlot = [this] {
    if (const auto view = plots_->current()) Q_EMIT plots_->saveRequested(*view);
  };
  addTool(tools,
          addEntry(menu, session_, "Save &plot as PNG…", QKeySequence("Ctrl+E"), savePlot,
                   [this] { return plots_->current().has_value(); }),
          "save", "Save plot");
  addEntry(
      menu, session_, "Export &data…", {},
      [this] { files_->exportData(session_->selection().value_or(Output{})); }, selected);
  addEntry(menu, session_, "Export &script…", {}, [this] { files_->exportScript(); }, selected);
  menu->addSeparator();
  addEntry(menu, session_, "&Quit", QKeySequence("Ctrl+Q"), [this] { close(); });
}

void MainWindow::addEditMenu(QToolBar* tools) {
  QMenu* menu = menuBar()->addMenu("&Edit");
  const auto travel = [this](bool (Workspace::*move)(Origin)) {
    return [this, move] {
      plots_->commitGestures();
      session_->edit([move](Workspace& workspace) { (workspace.*move)(Origin::window); });
    };
  };
  addTool(tools,
          addEntry(menu, session_, "&Undo", QKeySequence::Undo, travel(&Workspace::undo),
                   [this] { return session_->workspace().canUndo(); }),
          "undo", "Undo");
  QAction* redo = addEntry(menu, session_, "&Redo", {}, travel(&Workspace::redo),
                           [this] { return session_->workspace().canRedo(); });
  redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
  addTool(tools, redo, "redo", "Redo");
  menu->addSeparator();

  // These act on the selected step, and are the tree's context menu too.
  const auto addForStep = [&](const QString& text, const QKeySequence& keys,
                              const std::function<void(Workspace&, Output)>& edit,
                              std::vector<JobState> states = {}) {
    const auto possible = [this, states = std::move(states)] {
      const auto selection = session_->selection();
      bool fits = selection && states.empty();
      if (selection && !fits) {
        Session::quietly([&] {
          fits =
              std::ranges::count(states, session_->workspace().results().status(selection->step).state) > 0;
        });
      }
      return fits;
    };
    const auto run = [this, edit] {
      session_->edit(
          [&](Workspace& workspace) { edit(workspace, session_->selection().value_or(Output{})); });
    };
    QAction* action = addEntry(menu, session_, text, keys, run, possible);
    tree_->addAction(action);
    return action;
  };
  QAction* plot = addForStep("&Plot", QKeySequence("Ctrl+Return"), [](Workspace& workspace, Output output) {
    workspace.plot(workspace.defaultView(output), Origin::window);
  });
  connect(tree_, &QTreeWidget::itemActivated, plot, [this, plot] {
    if (!plots_->current()) plot->trigger();
  });
  addForStep("Re&name", Qt::Key_F2, [this](Workspace&, Output) { tree_->editItem(tree_->currentItem()); });
  addForStep("&Cancel", QKeySequence("Ctrl+."),
             [](Workspace& workspace, Output output) { workspace.cancel(output.step, Origin::window); },
             {JobState::waiting, JobState::running});
  addForStep("Run &again", Qt::Key_F5,
             [](Workspace& workspace, Output output) { workspace.restart(output.step, Origin::window); },
             {JobState::cancelled, JobState::failed});
  addForStep("Re&move", QKeySequence::Delete, [](Workspace& workspace, Output output) {
    workspace.remove(output.step, Origin::window);
  })->setShortcutContext(Qt::WidgetShortcut);
}

void MainWindow::addOperations(QToolBar* tools) {
  auto* actions = new OperationActions(*session_, menuBar());
  tools->addSeparator();
  for (const auto& [name, text] : {std::pair("welch", "Spectrum"),
                                   {"spectrogram", "Spectrogram"},
                                   {"fft", "FFT"},
                                   {"svd", "SVD"},
                                   {"cp", "CP"}}) {
    addTool(tools, actions->actionFor(name), name, text);
  }
  tools->addSeparator();
  QLineEdit* search = actions->makeSearchField();
  tools->addWidget(search);
  addAction("Find an operation", QKeySequence("Ctrl+K"), search, qOverload<>(&QWidget::setFocus));

  QLabel* label = plainLabel("muted", "Device ");
  label->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  label->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  tools->addWidget(label);
  auto* device = new QComboBox;
  device->setAccessibleName("Device for new steps");
  device->setToolTip("Where new steps compute");
  device->setMinimumWidth(80);
  for (const std::string& name : usableDevices()) device->addItem(qString(name));
  connect(device, &QComboBox::textActivated, actions,
          [actions](const QString& name) { actions->setDevice(name.toStdString()); });
  tools->addWidget(device);
}

void MainWindow::addViewMenu() {
  QMenu* menu = menuBar()->addMenu("&View");
  int number = 0;
  for (QDockWidget* dock : docks_) {
    addEntry(menu, session_, "&" + dock->windowTitle(), QKeySequence(QString("Ctrl+%1").arg(++number)),
             [dock] {
               dock->show();
               dock->raise();
               dock->widget()->setFocus();
             });
  }
  menu->addSeparator();
  QAction* titles = menu->addAction("&Titles on tabbed panels");
  titles->setCheckable(true);
  connect(titles, &QAction::toggled, this, [this](bool checked) { arranging_ = checked; });
  addEntry(menu, session_, "&Reset the layout", {}, [this] { restoreState(defaultLayout_); });
  QAction* dark = menu->addAction("&Dark theme");
  dark->setCheckable(true);
  dark->setChecked(currentTheme().dark);
  connect(dark, &QAction::toggled, this, [](bool checked) {
    applyTheme(checked ? darkTheme() : lightTheme());
    QSettings().setValue("darkTheme", checked);
  });
}

void MainWindow::addHelpMenu() {
  QMenu* menu = menuBar()->addMenu("&Help");
  addEntry(menu, session_, "&Using plots", QKeySequence::HelpContents, [this] {
    showMessage(this, "Using plots",
                "The wheel, or + and −, zooms. With Ctrl, or over the upright axis, it zooms the height.\n\n"
                "Dragging, or an arrow key, pans.\n\nA double click, or Home, fits the data.\n\n"
                "Every change is a line in the console, and can be undone.");
  });
  addEntry(menu, session_, "&About Tensordesk", {}, [this] {
    showMessage(
        this, "About Tensordesk",
        qString(fmt::format("Tensordesk {}\nFree software under the GNU GPL, version 3 or later.\n\n{}",
                            version(), deviceReport())));
  });
}

}  // namespace td
