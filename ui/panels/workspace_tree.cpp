#include "ui/panels/workspace_tree.h"

#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include "engine/base/text.h"
#include "ui/common/dragged_output.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

QString shortSummary(const Description& data) {
  const QString type = data.type == DType::boolean
                           ? "bool"
                           : QString("%1%2").arg(kindOf(data.type)).arg(8 * sizeOf(data.type));
  return qString(shapeText(data.shape())) + " " + type;
}

constexpr int progressRole = Qt::UserRole;

/// Draws a thin bar under the state of a step that is running.
class ProgressDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    const QVariant progress = index.data(progressRole);
    if (!progress.isValid()) return;
    QRect bar(option.rect.left() + 2, option.rect.bottom() - 2, option.rect.width() - 6, 2);
    painter->fillRect(bar, currentTheme().border);
    bar.setWidth(qRound(bar.width() * progress.toDouble()));
    painter->fillRect(bar, currentTheme().accent);
  }
};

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
  setItemDelegateForColumn(1, new ProgressDelegate(this));
  setContextMenuPolicy(Qt::ActionsContextMenu);
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(0, QHeaderView::Stretch);
  header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);

  connect(&session_, &Session::edited, this, &WorkspaceTree::rebuild);
  connect(&session_, &Session::changed, this, &WorkspaceTree::showStates);
  connect(verticalScrollBar(), &QScrollBar::valueChanged, &session_, &Session::wake);
  connect(&session_, &Session::selectionChanged, this, &WorkspaceTree::showSelection);
  connect(this, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
    if (const Row* row = rowOf(item)) session_.select(row->output);
  });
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
  rows_.clear();
  clear();
  std::vector<Row> rows;
  std::map<Output, QTreeWidgetItem*> parents;
  for (const StepId id : inputsFirst(shown_)) {
    const Step& step = *shown_.at(id);
    auto* item = new QTreeWidgetItem(step.inputs.empty() ? invisibleRootItem() : parents.at(step.inputs[0]),
                                     {qString(step.name)});
    item->setFlags(item->flags() | Qt::ItemIsEditable);
    rows.push_back({item, session_.mainOutput(id), true});
    parents[{id}] = item;
    for (int index = 0; step.hasSeveralOutputs() && index < step.outputCount(); ++index) {
      rows.push_back({new QTreeWidgetItem(item, {qString(step.fieldOf(index))}), {id, index}, false});
      parents[{id, index}] = rows.back().item;
    }
  }
  for (const Row& row : rows) row.item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
  rows_ = std::move(rows);
  expandAll();
  showSelection();
}

void WorkspaceTree::showSelection() {
  const Row* current = rowOf(currentItem());
  if (current && current->output == session_.selection()) return;
  const auto row =
      std::ranges::find_if(rows_, [&](const Row& each) { return each.output == session_.selection(); });
  if (row != rows_.end()) setCurrentItem(row->item);
}

void WorkspaceTree::showStates() {
  const Theme& theme = currentTheme();
  for (const Row& row : rows_) {
    if (!viewport()->rect().intersects(visualItemRect(row.item))) continue;
    const StepStatus& status = session_.snapshot().status(row.output.step);
    const Step& step = *shown_.at(row.output.step);
    QString text = nameOf(status.state);
    if (status.state == JobState::running) text = QString("%1 %").arg(qRound(100 * status.progress));
    if (status.state == JobState::done)
      text = row.wholeStep && step.hasSeveralOutputs() ? "" : shortSummary(status.outputs[row.output.index]);
    row.item->setText(1, text);
    row.item->setData(1, progressRole,
                      status.state == JobState::running && row.wholeStep ? status.progress : QVariant());
    row.item->setForeground(1, status.state == JobState::failed
                                   ? theme.error
                                   : (isActive(status.state) ? theme.accent : theme.muted));
    const std::string remarks = status.error ? messageOf(status.error) : join(textsOf(status.warnings), "\n");
    row.item->setToolTip(0, plainTip(qString(step.name + " · " + step.title())));
    row.item->setToolTip(1, plainTip(qString(remarks)));
    if (row.item->icon(1).isNull() != status.warnings.empty())
      row.item->setIcon(1, status.warnings.empty() ? QIcon() : icon("warning"));
  }
}

}  // namespace td
