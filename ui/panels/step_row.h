#pragma once

#include <QStyledItemDelegate>

namespace td {

/// Draws a row of the tree: its link in a chain, its name, and from the second column what room is left for.
class StepRowDelegate : public QStyledItemDelegate {
 public:
  /// The first two are of the second column.
  enum Role { progress = Qt::UserRole, matters, followsAbove, leadsBelow };

  using QStyledItemDelegate::QStyledItemDelegate;
  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

}  // namespace td
