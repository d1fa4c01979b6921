#include "ui/window/actions/operation_actions.h"

#include <QMenu>
#include <QMenuBar>
#include <ranges>

#include "engine/workspace/default_views.h"
#include "engine/workspace/suggestions/follow_up.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

/// The menu at "Menu/Submenu", made if it is new.
QMenu* menuAt(QMenuBar* bar, const QString& path) {
  QMenu* menu = nullptr;
  for (const QString& name : path.split('/')) {
    QWidget* parent = menu ? static_cast<QWidget*>(menu) : bar;
    auto* found = parent->findChild<QMenu*>(name, Qt::FindDirectChildrenOnly);
    menu = found ? found
                 : (menu ? menu->addMenu(menuText(name.toStdString()))
                         : bar->addMenu("&" + menuText(name.toStdString())));
    menu->setObjectName(name);
    menu->setToolTipsVisible(true);
  }
  return menu;
}

}  // namespace

OperationActions::OperationActions(Session& session, QMenuBar* menus)
    : QObject(menus), session_(session), menus_(menus) {
  followRegistry();
  connect(&session_, &Session::edited, this, [this] { enableThoseThatFit(); });
  connect(&session_, &Session::selectionChanged, this, [this] { enableThoseThatFit(); });
  connect(&session_, &Session::changed, this, [this] {
    followRegistry();
    const auto selection = session_.selection();
    const bool described = selection && session_.snapshot().describe(*selection);
    if (std::exchange(described_, described) != described) enableThoseThatFit();
  });
}

/// Python adds operations, and defines them anew, while the window is open.
void OperationActions::followRegistry() {
  if (const std::size_t revision = operations().revision(); std::exchange(revision_, revision) == revision)
    return;
  const std::vector<const Operation*> all = operations().all();
  std::erase_if(actions_, [&](const auto& entry) {
    if (std::ranges::count(all, entry.first) > 0) return false;
    delete entry.second;
    return true;
  });
  for (const Operation* operation : all) {
    if (operation->menu.empty() || actions_.contains(operation)) continue;
    QMenu* menu = menuAt(menus_, qString(operation->menu));
    if (watched_.insert(menu).second)
      connect(menu, &QMenu::aboutToShow, this, [this, menu] { enableThoseThatFit(menu); });
    QAction* action = menu->addAction(menuText(operation->title));
    action->setObjectName(qString(operation->name));
    connect(action, &QAction::triggered, this, [this, operation] { apply(*operation); });
    actions_[operation] = action;
  }
}

void OperationActions::setDevice(std::string device) {
  device_ = std::move(device);
  enableThoseThatFit();
}

QAction* OperationActions::toolFor(const std::string& name) {
  return tools_.emplace_back(actions_.at(&operationNamed(name)));
}

std::pair<Step, QString> OperationActions::placedStepFor(const Operation& operation,
                                                         const std::vector<Output>& chosen) const {
  const auto placed = [&](const std::string& device) {
    Step step = stepFor(operation, chosen, device);
    // A step whose inputs are there already goes on following them.
    const auto isThere = [&](Output input) {
      return session_.workspace().results().describe(input).device == device;
    };
    if (step.inputs.empty() ? device == hostDevice : std::ranges::all_of(step.inputs, isThere))
      step.device.clear();
    return step;
  };
  try {
    return {placed(device_), {}};
  } catch (const UnsupportedError& error) {
    if (device_ == hostDevice) throw;
    return {placed(hostDevice),
            qString(fmt::format("This step runs on the cpu, not on {}. {}", device_, error.what()))};
  }
}

std::vector<std::vector<Output>> OperationActions::targetsOf(const Operation& operation) const {
  const std::vector<Output> chosen = session_.selections();
  const bool takesAll = operation.arity == Arity::list || operation.arity == Arity::spread ||
                        (operation.arity == Arity::modelAndData && chosen.size() == 2) ||
                        (operation.arity == Arity::fixed &&
                         std::ranges::count(operation.inputs, 0, &Input::after) == std::ssize(chosen));
  if (takesAll || chosen.empty() || operation.inputs.empty()) return {chosen};
  std::vector<std::vector<Output>> targets;
  targets.reserve(chosen.size());
  for (const Output output : chosen) targets.push_back({output});
  return targets;
}

Step OperationActions::stepFor(const Operation& operation, const std::vector<Output>& chosen,
                               const std::string& device) const {
  Step step{.name = {}, .operation = &operation, .device = device};
  if (operation.inputs.empty()) {
    session_.workspace().check(step);
    return step;
  }
  if (chosen.empty()) throw InputError("open a file first");
  const Output* selection = chosen.data();

  const std::optional<Step> besideKin = stepBesideKin(session_.workspace(), operation, selection->step);
  if (besideKin || operation.arity >= Arity::model) {
    step = besideKin ? *besideKin : stepOnWhole(session_.workspace(), operation, selection->step);
    if (chosen.size() > 1) step.inputs.back() = chosen[1];
    step.device = device;
    session_.workspace().check(step);
    return step;
  }
  const Description input = session_.workspace().results().describe(*selection);
  step.arguments =
      operation.argumentsForClick(input, axisAcross(session_.workspace(), *selection, session_.view()));
  if (chosen.size() > 1) {
    for (const Input& each : operation.inputs) step.arguments.erase(each.name);
    step.inputs = chosen;
    session_.workspace().check(step);
    return step;
  }
  // Further inputs take the newest output that fits, and the selection itself if none does or they are a
  // list.
  step.inputs.assign(step.hasInputList() ? 2 : operation.inputsLeftBy(step.arguments).size(), *selection);
  for (const auto& [id, other] :
       session_.document().steps | std::views::reverse |
           std::views::take(step.inputs.size() > 1 && !step.hasInputList() ? 20 : 0)) {
    for (int index = 0; index < other->outputCount(); ++index) {
      Step candidate = step;
      std::fill(candidate.inputs.begin() + 1, candidate.inputs.end(), Output{id, index});
      if (Output{id, index} != *selection && !refusalOf([&] { session_.workspace().check(candidate); }))
        return candidate;
    }
  }
  if (const Input& last = operation.inputs.back(); !last.lastResort.isNone()) {
    step.inputs.pop_back();
    step.arguments[last.name] = last.lastResort;
  }
  session_.workspace().check(step);
  return step;
}

void OperationActions::apply(const Operation& operation) {
  std::vector<StepId> added;
  QString caution;
  session_.edit([&](Workspace& workspace) {
    workspace.together([&] {
      for (const std::vector<Output>& chosen : targetsOf(operation)) {
        auto [step, remark] = placedStepFor(operation, chosen);
        added.push_back(workspace.addAndPlot(std::move(step), session_.view()).first);
        caution += caution.isEmpty() ? remark : "";
      }
    });
  });
  if (!caution.isEmpty()) Q_EMIT session_.noticed({"device", caution});
  std::vector<Output> outputs(added.size());
  std::ranges::transform(added, outputs.begin(), [this](StepId id) { return session_.mainOutput(id); });
  session_.selectSeveral(outputs);
}

/// Asking every operation after every edit would hold up a drag, so those in a menu are asked as it opens.
void OperationActions::enableThoseThatFit(const QMenu* menu) {
  for (const auto& [operation, action] : actions_) {
    if (menu ? action->parent() != menu : std::ranges::count(tools_, action) == 0) continue;
    QString reason;
    try {
      placedStepFor(*operation, targetsOf(*operation)[0]);
    } catch (const Error& error) {
      reason = QString("\n\nNot available: ") + error.what();
    }
    action->setEnabled(reason.isEmpty());
    action->setToolTip(plainTip(qString("td." + operation->name + ": " + operation->description) + reason));
  }
}

}  // namespace td
