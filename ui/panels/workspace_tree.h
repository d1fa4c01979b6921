#pragma once

#include <QTreeWidget>

#include "ui/common/session.h"

namespace td {

/// The steps, with their shape, value or state. A chain runs straight down, and only what branches off is
/// indented. They can be dragged onto plots.
class WorkspaceTree : public QTreeWidget {
  Q_OBJECT

 public:
  explicit WorkspaceTree(Session& session);

  /// A panel of the tree under a field that filters it.
  QWidget* withFilter();

 protected:
  QMimeData* mimeData(const QList<QTreeWidgetItem*>& items) const override;
  Qt::DropActions supportedDropActions() const override;

 private:
  struct Row {
    QTreeWidgetItem* item;
    Output output;
    bool wholeStep;                ///< As opposed to one of several outputs.
    std::int64_t generation = -1;  ///< Of the step, when its number was read.
  };

  void rebuild();
  void applyFilter();
  void showStates();
  void showSelection();
  void reportSelection();
  const Row* rowOf(const QTreeWidgetItem* item) const;

  Session& session_;
  Steps shown_;
  std::vector<Row> rows_;
  QString filter_;
  bool following_ = false;  ///< The session is the source of the change under way.
};

}  // namespace td
