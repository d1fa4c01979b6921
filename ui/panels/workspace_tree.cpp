#include "ui/panels/workspace_tree.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <ranges>

#include "engine/base/text.h"
#include "engine/views/texts.h"
#include "engine/workspace/kept_results.h"
#include "ui/common/dragged_output.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/panels/step_row.h"

namespace td {
namespace {

QString shortSummary(const Description& data) {
  const QString type = data.type == DType::boolean
                           ? "bool"
                           : QString("%1%2").arg(kindOf(data.type)).arg(8 * sizeOf(data.type));
  return qString(shapeText(data.shape())) + " " + type;
}

/// For each step, those that have it as their first input. The one that most comes of is last.
std::map<StepId, std::vector<StepId>> branchesOf(const Steps& steps) {
  std::map<StepId, std::vector<StepId>> branches;
  std::map<StepId, int> weights;
  const std::vector<StepId> order = inputsFirst(steps);
  for (const StepId id : order | std::views::reverse) {
    const std::vector<Output>& inputs = steps.at(id)->inputs;
    const StepId parent = inputs.empty() ? StepId() : inputs[0].step;
    weights[parent] += ++weights[id];
    branches[parent].push_back(id);
  }
  for (auto& [parent, ids] : branches) {
    std::ranges::sort(ids);
    if (parent == StepId()) continue;
    const auto heaviest =
        std::ranges::max_element(ids, {}, [&](StepId id) { return std::pair(weights[id], id); });
    std::rotate(heaviest, heaviest + 1, ids.end());
  }
  return branches;
}

QString numberText(const Step& step, const std::vector<Tensor>& results, int output) {
  const QString verdict = isKept(step) ? keptResultsOf(step, results).at(0).verdict() : "";
  return qString(scalarText(results.at(output))) + (verdict.isEmpty() ? "" : ", " + verdict);
}

/// Whether the two would give the same rows.
bool sameOutline(const Steps& one, const Steps& other) {
  return std::ranges::equal(one, other, [](const auto& first, const auto& second) {
    return first.first == second.first && first.second->name == second.second->name &&
           first.second->inputs == second.second->inputs;
  });
}

}  // namespace

WorkspaceTree::WorkspaceTree(Session& session) : session_(session) {
  setAccessibleName("Workspace");
  setColumnCount(2);
  setHeaderHidden(true);
  setIndentation(12);
  setUniformRowHeights(true);
  setExpandsOnDoubleClick(false);
  setEditTriggers(EditKeyPressed);
  setDragDropMode(DragOnly);
  setItemDelegate(new StepRowDelegate(this));
  setSelectionMode(ExtendedSelection);
  setColumnHidden(1, true);
  setContextMenuPolicy(Qt::ActionsContextMenu);

  connect(&session_, &Session::edited, this, &WorkspaceTree::rebuild);
  connect(&session_, &Session::changed, this, &WorkspaceTree::showStates);
  connect(verticalScrollBar(), &QScrollBar::valueChanged, &session_, &Session::wake);
  connect(&session_, &Session::selectionChanged, this, &WorkspaceTree::showSelection);
  connect(this, &QTreeWidget::itemSelectionChanged, this, &WorkspaceTree::reportSelection);
  connect(this, &QTreeWidget::itemChanged, this, [this](QTreeWidgetItem* item, int column) {
    const Row* row = rowOf(item);
    if (!row || column != 0 || !row->wholeStep || item->text(0) == qString(shown_.at(row->output.step)->name))
      return;
    const EditStep renaming{.id = row->output.step, .name = item->text(0).trimmed().toStdString()};
    item->setText(0, qString(shown_.at(row->output.step)->name));
    // Later, since the edit rebuilds the item that is reporting it.
    QTimer::singleShot(0, this, [this, renaming] {
      session_.edit([&](Workspace& workspace) { workspace.edit(renaming, Origin::window); });
    });
  });
}

QWidget* WorkspaceTree::withFilter() {
  auto* field = new QLineEdit;
  field->setObjectName("stepFilter");
  field->setAccessibleName("Filter the steps");
  field->setPlaceholderText("Filter   Ctrl+F");
  field->setClearButtonEnabled(true);
  connect(field, &QLineEdit::textChanged, this, [this](const QString& text) {
    filter_ = text;
    applyFilter();
  });
  connect(field, &QLineEdit::returnPressed, this, [this] {
    const auto first = std::ranges::find_if(rows_, [](const Row& row) { return !row.item->isHidden(); });
    if (first != rows_.end()) setCurrentItem(first->item, 0, QItemSelectionModel::ClearAndSelect);
    setFocus();
  });
  auto* panel = new QWidget;
  panel->setObjectName("form");
  panel->setFocusProxy(this);
  auto* layout = new QVBoxLayout(panel);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(field);
  layout->addWidget(this);
  return panel;
}

const WorkspaceTree::Row* WorkspaceTree::rowOf(const QTreeWidgetItem* item) const {
  const auto row = std::ranges::find(rows_, item, &Row::item);
  return row == rows_.end() ? nullptr : &*row;
}

QMimeData* WorkspaceTree::mimeData(const QList<QTreeWidgetItem*>& items) const {
  const Row* row = rowOf(items.value(0));
  return row ? new DraggedOutput(row->output) : nullptr;
}

/// Drags offer the same. After a move, which Shift asks for, Qt would delete the row of a step that stays.
Qt::DropActions WorkspaceTree::supportedDropActions() const {
  return Qt::CopyAction;
}

void WorkspaceTree::rebuild() {
  if (sameOutline(std::exchange(shown_, session_.document().steps), session_.document().steps)) return;
  const QScopedValueRollback following(following_, true);
  std::set<StepId> collapsed;
  for (const Row& row : std::exchange(rows_, {})) {
    if (row.item->childCount() > 0 && !row.item->isExpanded()) collapsed.insert(row.output.step);
  }
  const int scrolled = verticalScrollBar()->value();
  clear();
  std::map<StepId, std::vector<StepId>> branches = branchesOf(shown_);
  std::vector<Row> rows;
  const std::function<void(StepId, QTreeWidgetItem*)> addChain = [&](StepId id, QTreeWidgetItem* parent) {
    for (bool follows = false;; follows = true) {
      const Step& step = *shown_.at(id);
      const std::vector<StepId>& next = branches[id];
      auto* item = new QTreeWidgetItem(parent, {qString(step.name)});
      item->setFlags(item->flags() | Qt::ItemIsEditable);
      item->setData(0, StepRowDelegate::matters, step.inputs.empty());
      item->setData(0, StepRowDelegate::followsAbove, follows);
      item->setData(0, StepRowDelegate::leadsBelow, !next.empty());
      rows.push_back({item, session_.mainOutput(id), true});
      for (int index = 0; step.hasSeveralOutputs() && !isKept(step) && index < step.outputCount(); ++index)
        rows.push_back({new QTreeWidgetItem(item, {qString(step.fieldOf(index))}), {id, index}, false});
      for (std::size_t index = 0; index + 1 < next.size(); ++index) addChain(next[index], item);
      item->setExpanded(!collapsed.contains(id));
      if (next.empty()) return;
      id = next.back();
    }
  };
  for (const StepId root : branches[StepId()]) addChain(root, invisibleRootItem());
  rows_ = std::move(rows);
  applyFilter();
  doItemsLayout();
  verticalScrollBar()->setValue(scrolled);
  showSelection();
}

/// By the words of its name or its operation. What leads to a match stays too.
void WorkspaceTree::applyFilter() {
  const QStringList words = filter_.split(' ', Qt::SkipEmptyParts);
  for (const Row& row : rows_) {
    const Step& step = *shown_.at(row.output.step);
    const QString text = qString(step.nameOfOutput(row.output.index) + " " + step.title());
    const bool matches = std::ranges::all_of(
        words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
    row.item->setHidden(!matches);
    for (QTreeWidgetItem* above = row.item->parent(); matches && above; above = above->parent())
      above->setHidden(false);
  }
  session_.wake();
}

void WorkspaceTree::reportSelection() {
  if (following_) return;
  const QScopedValueRollback reporting(following_, true);
  std::vector<Output> outputs;
  for (const QTreeWidgetItem* item : selectedItems()) {
    if (const Row* row = rowOf(item); row && std::ranges::count(outputs, row->output) == 0)
      outputs.push_back(row->output);
  }
  session_.selectSeveral(outputs);
}

void WorkspaceTree::showSelection() {
  const std::vector<Output> wanted = session_.selections();
  const auto isWanted = [&](const QTreeWidgetItem* item) {
    return rowOf(item) && std::ranges::count(wanted, rowOf(item)->output) > 0;
  };
  if (selectedItems().size() >= std::ssize(wanted) && std::ranges::all_of(selectedItems(), isWanted)) return;
  const QScopedValueRollback following(following_, true);
  clearSelection();
  for (const Output output : wanted) {
    const auto row = std::ranges::find(rows_, output, &Row::output);
    if (row != rows_.end())
      setCurrentItem(row->item, 0, QItemSelectionModel::Select | QItemSelectionModel::Rows);
  }
}

void WorkspaceTree::showStates() {
  const Theme& theme = currentTheme();
  for (Row& row : rows_) {
    if (!viewport()->rect().intersects(visualItemRect(row.item))) continue;
    const StepStatus& status = session_.snapshot().status(row.output.step);
    const Step& step = *shown_.at(row.output.step);
    const bool isDone = status.state == JobState::done;
    const bool hasOwnValue = isDone && !(row.wholeStep && step.hasSeveralOutputs() && !isKept(step));
    const Results results =
        hasOwnValue && status.outputs[row.output.index].rank() == 0 ? status.results.lock() : nullptr;
    const bool isNumber = results && !results->at(row.output.index).array().isInFile();
    QString text = isDone ? "" : nameOf(status.state);
    if (status.state == JobState::running) text = QString("%1 %").arg(qRound(100 * status.progress));
    if (hasOwnValue) text = shortSummary(status.outputs[row.output.index]);
    if (status.feed)
      text = status.feed->isRunning ? "live" : (status.feed->problem.empty() ? "paused" : "stopped");
    // Reading it may wait for a device.
    const bool isKnown = std::exchange(row.generation, isNumber ? status.edition() : -1) == status.edition();
    if (isNumber) text = isKnown ? row.item->text(1) : numberText(step, *results, row.output.index);
    const bool isNews = text != row.item->text(1) || row.item->icon(1).isNull() != status.warnings.empty();
    row.item->setText(1, text);
    row.item->setData(1, StepRowDelegate::matters, isNumber || !isDone || status.feed);
    row.item->setData(1, StepRowDelegate::progress,
                      status.state == JobState::running && row.wholeStep ? status.progress : QVariant());
    const QColor plain = isNumber ? theme.text : theme.muted;
    row.item->setForeground(
        1, status.state == JobState::failed ? theme.error : (isActive(status.state) ? theme.accent : plain));
    const std::string remarks = status.error ? messageOf(status.error) : join(textsOf(status.warnings), "\n");
    row.item->setToolTip(
        0,
        plainTip(
            (qString(step.name + " · " + step.title() + "\n") + text + "\n" + qString(remarks)).trimmed()));
    if (!isNews) continue;
    row.item->setIcon(1, status.warnings.empty() ? QIcon() : icon("warning"));
    viewport()->update(visualItemRect(row.item));
  }
}

}  // namespace td
