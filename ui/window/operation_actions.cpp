#include "ui/window/operation_actions.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <ranges>

#include "engine/workspace/follow_up.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

/// The menu at "Menu/Submenu", made if it is new.
QMenu* menuAt(QMenuBar* bar, const QString& path) {
  QMenu* menu = nullptr;
  for (const QString& name : path.split('/')) {
    QWidget* parent = menu ? static_cast<QWidget*>(menu) : bar;
    auto* found = parent->findChild<QMenu*>(name, Qt::FindDirectChildrenOnly);
    menu = found ? found : (menu ? menu->addMenu(name) : bar->addMenu("&" + name));
    menu->setObjectName(name);
    menu->setToolTipsVisible(true);
  }
  return menu;
}

}  // namespace

OperationActions::OperationActions(Session& session, QMenuBar* menus) : QObject(menus), session_(session) {
  for (const Operation* operation : operations().all()) {
    if (operation->menu.empty()) continue;
    QAction* action = menuAt(menus, qString(operation->menu))->addAction(qString(operation->title));
    action->setObjectName(qString(operation->name));
    connect(action, &QAction::triggered, this, [this, operation] { apply(*operation); });
    actions_[operation] = action;
  }
  connect(&session_, &Session::edited, this, &OperationActions::enableThoseThatFit);
  connect(&session_, &Session::selectionChanged, this, &OperationActions::enableThoseThatFit);
  connect(&session_, &Session::ticked, this, [this] {
    const auto selection = session_.selection();
    bool described = false;
    if (selection)
      Session::quietly([&] {
        described = session_.workspace().results().status(selection->step).describes(selection->index);
      });
    if (std::exchange(described_, described) != described) enableThoseThatFit();
  });
}

void OperationActions::setDevice(std::string device) {
  device_ = std::move(device);
  enableThoseThatFit();
}

Step OperationActions::stepFor(const Operation& operation) const {
  Step step{.name = {}, .operation = &operation, .device = device_};
  if (operation.inputs.empty()) return step;
  const auto selection = session_.selection();
  if (!selection) throw InputError("open a file first");

  // Further inputs take the newest output that fits, and the selection itself if none does or they are a
  // list.
  if (operation.suggest)
    step.arguments = operation.suggest(session_.workspace().results().describe(*selection));
  if (operation.name == "reconstruct" || operation.name == "evidence") {
    step = stepOnWhole(session_.workspace(), operation, selection->step);
    session_.workspace().check(step);
    return step;
  }
  step.inputs.assign(step.hasInputList() ? 2 : operation.inputsLeftBy(step.arguments).size(), *selection);
  for (const auto& [id, other] :
       session_.document().steps | std::views::reverse |
           std::views::take(step.inputs.size() > 1 && !step.hasInputList() ? 20 : 0)) {
    for (int index = 0; index < other->outputCount(); ++index) {
      Step candidate = step;
      std::fill(candidate.inputs.begin() + 1, candidate.inputs.end(), Output{id, index});
      bool fits = false;
      Session::quietly([&] {
        session_.workspace().check(candidate);
        fits = Output{id, index} != *selection;
      });
      if (fits) return candidate;
    }
  }
  session_.workspace().check(step);
  return step;
}

void OperationActions::apply(const Operation& operation) {
  std::optional<StepId> added;
  session_.edit([&](Workspace& workspace) { added = workspace.addAndPlot(stepFor(operation)).first; });
  if (added) session_.select(session_.mainOutput(*added));
}

void OperationActions::enableThoseThatFit() {
  for (const auto& [operation, action] : actions_) {
    QString reason;
    try {
      stepFor(*operation);
    } catch (const Error& error) {
      reason = QString("\n\nNot available: ") + error.what();
    }
    action->setEnabled(reason.isEmpty());
    action->setToolTip(plainTip(qString("td." + operation->name + ": " + operation->description) + reason));
  }
}

QLineEdit* OperationActions::makeSearchField() {
  QMap<QString, const Operation*> entries;
  for (const auto& [operation, action] : actions_)
    entries[qString(operation->title + " (" + operation->name + ")")] = operation;
  auto* field = new QLineEdit;
  field->setObjectName("search");
  field->setAccessibleName("Find an operation");
  field->setPlaceholderText("Find an operation   Ctrl+K");
  field->addAction(icon("search"), QLineEdit::LeadingPosition);
  field->setMinimumWidth(215);
  field->setMaximumWidth(280);
  auto* completer = new QCompleter(entries.keys(), field);
  completer->setFilterMode(Qt::MatchContains);
  completer->setCaseSensitivity(Qt::CaseInsensitive);
  completer->setWidget(field);
  connect(field, &QLineEdit::textEdited, this, [completer](const QString& text) {
    completer->setCompletionPrefix(text.trimmed());
    completer->complete();
    // Enter takes the operation of exactly that name, or else the first.
    const QAbstractItemModel* matches = completer->completionModel();
    const auto exact = matches->match(matches->index(0, 0), Qt::DisplayRole, "(" + text.trimmed() + ")", 1,
                                      Qt::MatchEndsWith);
    completer->popup()->setCurrentIndex(exact.value(0, matches->index(0, 0)));
  });
  connect(completer, qOverload<const QString&>(&QCompleter::activated), this,
          [this, field, entries](const QString& entry) {
            field->clear();
            apply(*entries.value(entry));
          });
  return field;
}

}  // namespace td
