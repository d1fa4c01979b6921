#include "ui/plots/kinds/polar/polar_painter.h"

#include <QPaintEngine>
#include <QPainter>
#include <QtMath>

#include "ui/plots/canvas/canvas.h"
#include "ui/plots/canvas/graphs.h"
#include "ui/plots/canvas/readings.h"

namespace td {
namespace {

QPointF pointAt(double radius, double degrees) {
  return radius * QPointF(std::cos(qDegreesToRadians(degrees)), std::sin(qDegreesToRadians(degrees)));
}

/// Cut to the area here, since an SVG gets no clipping.
void strokePath(QPainter& painter, const QPolygonF& points, const Mapping& mapping) {
  // On an image, one long path would take seconds. In a file, a path for each segment would take megabytes.
  const qsizetype longest = painter.paintEngine()->type() == QPaintEngine::Raster ? 2 : 256;
  const auto pixelOf = [&](QPointF point) { return mapping.pixelOf({point.x(), point.y(), 0}); };
  QPolygonF piece;
  for (qsizetype index = 1; index < points.size(); ++index) {
    const auto line = clipped({pixelOf(points[index - 1]), pixelOf(points[index])}, mapping.area);
    if (!line) continue;
    if (piece.size() >= longest || (!piece.isEmpty() && piece.last() != line->p1()))
      painter.drawPolyline(std::exchange(piece, {}));
    if (piece.isEmpty()) piece.append(line->p1());
    piece.append(line->p2());
  }
  painter.drawPolyline(piece);
}

}  // namespace

void PolarPainter::operator()(QPainter& painter, const Frame& frame, const Mapping& mapping,
                              const Theme& theme) const {
  const double outer = radii.range.high - radii.range.low;
  const auto rings = static_cast<int>(std::lround(outer / step));
  for (int ring = 1; ring <= rings; ++ring) {
    QPolygonF circle;
    for (int degrees = 0; degrees <= 360; degrees += 2) circle.append(pointAt(ring * step, degrees));
    painter.setPen(QPen(ring == rings ? theme.muted : theme.border, 1));
    strokePath(painter, circle, mapping);
  }
  painter.setPen(QPen(theme.border, 1));
  for (int degrees = 0; degrees < 360; degrees += 30)
    strokePath(painter, QPolygonF({QPointF(), pointAt(outer, degrees)}), mapping);

  for (std::size_t index = 0; index < paths.size(); ++index) {
    const QPolygonF& path = paths[index];
    painter.setPen(QPen(colourOf(frame, index, theme), path.size() > 2000 ? 1 : 1.5, Qt::SolidLine,
                        Qt::RoundCap, Qt::RoundJoin));
    strokePath(painter, path, mapping);
    // Few samples are dots. Of many the first is, to show which way the path runs.
    painter.setPen(QPen(painter.pen().color(), 5, Qt::SolidLine, Qt::RoundCap));
    for (const QPointF point : path.size() > 64 ? path.mid(0, 1) : QList<QPointF>(path))
      strokePath(painter, QPolygonF({point, point + QPointF(outer * 1e-5, 0)}), mapping);
  }

  painter.setFont(plotFont(11));
  painter.setPen(theme.muted);
  QRegion taken;
  const auto write = [&](const QString& text, QPointF point, double degrees) {
    QRectF box = QFontMetricsF(painter.font()).boundingRect(text).adjusted(-2, 0, 2, 0);
    const QPointF away = pointAt(0.5, degrees);
    box.moveCenter(mapping.pixelOf({point.x(), point.y(), 0}) +
                   QPointF(away.x() * (box.width() + 4), -away.y() * (box.height() + 2)));
    if (!mapping.area.contains(box) || taken.intersects(box.toRect())) return;
    taken += box.toRect();
    painter.drawText(box, Qt::AlignCenter, text);
  };
  for (int ring = rings; ring > 0; --ring) {
    const double value = std::round(radii.range.low / step + ring) * step;
    const Ruler plain{.range = radii.range};
    write(valueText(value, ring == rings ? radii : plain), pointAt(ring * step, 90), 310);
  }
  for (int degrees = 0; degrees < 360; degrees += 30)
    write(QString("%1°").arg(degrees), pointAt(outer, degrees), degrees);
}

}  // namespace td
