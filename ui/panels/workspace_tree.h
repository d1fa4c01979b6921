#pragma once

#include <QTreeWidget>

#include "ui/common/session.h"

namespace td {

/// The steps, each under its first input, with their shape or their state. They can be dragged onto plots.
class WorkspaceTree : public QTreeWidget {
  Q_OBJECT

 public:
  explicit WorkspaceTree(Session& session);

 protected:
  QMimeData* mimeData(const QList<QTreeWidgetItem*>& items) const override;
  Qt::DropActions supportedDropActions() const override;

 private:
  struct Row {
    QTreeWidgetItem* item;
    Output output;
    bool wholeStep;  ///< As opposed to one of several outputs.
  };

  void rebuild();
  void showStates();
  void showSelection();
  const Row* rowOf(const QTreeWidgetItem* item) const;

  Session& session_;
  Steps shown_;
  std::vector<Row> rows_;
};

}  // namespace td
