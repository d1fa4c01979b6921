#include "ui/panels/step_row.h"

#include <QPainter>
#include <QTreeView>

#include "ui/common/theme.h"

namespace td {
namespace {

void paintLink(QPainter& painter, const QRect& row, const QModelIndex& index) {
  const QVariant follows = index.data(StepRowDelegate::followsAbove);
  if (!follows.isValid()) return;
  const Theme& theme = currentTheme();
  const QPointF centre(row.left() + 5.5, row.center().y() + 1);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(theme.muted, 1));
  painter.drawLine(QLineF(centre.x(), follows.toBool() ? row.top() : centre.y(), centre.x(),
                          index.data(StepRowDelegate::leadsBelow).toBool() ? row.bottom() + 1 : centre.y()));
  painter.setBrush(follows.toBool() ? theme.base : theme.muted);
  painter.drawEllipse(centre, 2.5, 2.5);
}

}  // namespace

void StepRowDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                            const QModelIndex& index) const {
  const Theme& theme = currentTheme();
  const QModelIndex state = index.siblingAtColumn(1);
  painter->save();
  if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, theme.selection);
  paintLink(*painter, option.rect, index);
  QRect room = option.rect.adjusted(14, 0, -6, 0);
  if (const auto warning = state.data(Qt::DecorationRole).value<QIcon>(); !warning.isNull()) {
    warning.paint(painter, room.right() - 13, room.center().y() - 6, 14, 14);
    room.setRight(room.right() - 17);
  }

  QFont font = option.font;
  font.setWeight(index.data(matters).toBool() ? QFont::DemiBold : QFont::Normal);
  const QFontMetrics metrics(font);
  const QString name = index.data().toString();
  const QString text = state.data().toString();
  // A shape gives way to the name. A number or a failure may take half of the room.
  const int wanted = option.fontMetrics.horizontalAdvance(text) + 8;
  const bool fits = metrics.horizontalAdvance(name) + wanted <= room.width();
  if (fits || (state.data(matters).toBool() && 2 * wanted <= room.width() + 16)) {
    painter->setPen(state.data(Qt::ForegroundRole).value<QBrush>().color());
    painter->drawText(room, Qt::AlignRight | Qt::AlignVCenter, text);
    room.setRight(room.right() - wanted);
  }
  painter->setFont(font);
  painter->setPen(theme.text);
  painter->drawText(room, Qt::AlignVCenter, metrics.elidedText(name, Qt::ElideMiddle, room.width() + 1));

  if (const QVariant done = state.data(progress); done.isValid()) {
    QRect bar(option.rect.left() + 14, option.rect.bottom() - 1, option.rect.width() - 20, 2);
    painter->fillRect(bar, theme.border);
    bar.setWidth(qRound(bar.width() * done.toDouble()));
    painter->fillRect(bar, theme.accent);
  }
  painter->restore();
}

}  // namespace td
