#include "ui/plots/canvas/legend.h"

#include <QPainter>

#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"

namespace td {
namespace {

constexpr double keyWidth = 19;
constexpr int legendPixels = 11;

}  // namespace

Legend::Legend(const Frame& frame, QSizeF page) : frame_(frame), place_(frame.legend), page_(page) {
  constexpr double spacing = 12;
  const QFontMetricsF metrics(plotFont(legendPixels));
  const bool isAbove = place_ == LegendPlace::automatic;
  const double room = page.width() - (isAbove ? 16 : 100);
  QPointF next;
  for (std::size_t index = 0; place_ != LegendPlace::none && index < frame.curves.size(); ++index) {
    const QString text =
        metrics.elidedText(qString(frame.curves[index].label), Qt::ElideMiddle, room - keyWidth);
    const double width = keyWidth + metrics.horizontalAdvance(text);
    if (text.isEmpty()) continue;
    if (next.x() > 0 && (!isAbove || next.x() + width > room)) next = {0, next.y() + metrics.height() + 1};
    if (next.y() > page.height() / (isAbove ? 3 : 1.5)) break;
    entries_.push_back({index, text, next});
    size_ = size_.expandedTo({next.x() + width, next.y() + metrics.height()});
    next.rx() += width + spacing;
  }
}

void Legend::paint(QPainter& painter, const QRectF& area, const Theme& theme) const {
  if (entries_.empty()) return;
  QRectF box(
      QPointF(
          std::max(std::min(area.center().x() - size_.width() / 2, page_.width() - 8 - size_.width()), 8.0),
          3),
      size_);
  if (place_ != LegendPlace::automatic) {
    const QRectF inside = area.adjusted(9, 8, -9, -7);
    const bool left = place_ == LegendPlace::topLeft || place_ == LegendPlace::bottomLeft;
    const bool low = place_ == LegendPlace::bottomLeft || place_ == LegendPlace::bottomRight;
    left ? box.moveLeft(inside.left()) : box.moveRight(inside.right());
    low ? box.moveBottom(inside.bottom()) : box.moveTop(inside.top());
    painter.setPen(theme.border);
    painter.setBrush(faded(theme.base, 215));
    painter.drawRect(box.adjusted(-5, -3, 5, 3));
  }
  painter.setFont(plotFont(legendPixels));
  const QFontMetricsF metrics(painter.font());
  for (const auto& [curve, text, place] : entries_) {
    const QPointF start = box.topLeft() + place + QPointF(0, metrics.height() / 2);
    const bool isDot = frame_.colours || frame_.curves[curve].style == Curve::Style::points ||
                       frame_.curves[curve].style == Curve::Style::columns;
    painter.setPen(QPen(colourOf(frame_, curve, theme), isDot ? 7 : 2, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(
        QLineF(start + QPointF(isDot ? 10 : 0, 0), start + QPointF(isDot ? 10.1 : keyWidth - 6, 0)));
    painter.setPen(theme.text);
    painter.drawText(start + QPointF(keyWidth, metrics.capHeight() / 2), text);
  }
}

}  // namespace td
