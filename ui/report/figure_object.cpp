#include "ui/report/figure_object.h"

#include <QPainter>

#include "ui/report/figure_painter.h"

namespace td {

const Figure& FigureObject::figureFor(const QTextFormat& format) const {
  return figures_.at(format.toImageFormat().name().section(':', 1).toUInt());
}

QSizeF FigureObject::intrinsicSize(QTextDocument* /*document*/, int /*position*/, const QTextFormat& format) {
  const QSizeF size = logicalSizeOf(figureFor(format));
  return size * std::min(widest_ / size.width(), 1.0);
}

void FigureObject::drawObject(QPainter* painter, const QRectF& place, QTextDocument* /*document*/,
                              int /*position*/, const QTextFormat& format) {
  const double scale = place.width() / logicalSizeOf(figureFor(format)).width();
  painter->save();
  painter->translate(place.topLeft());
  painter->scale(scale, scale);
  paintFigure(*painter, figureFor(format));
  painter->restore();
}

}  // namespace td
