#include "ui/plots/canvas/graphs.h"

#include <qcustomplot.h>

#include <span>

namespace td {
namespace {

/// A tall, thin rectangle is slow to fill, so what neighbours have in common is filled as one wide one.
void fillColumns(QPainter& painter, std::span<const QRectF> columns, const QColor& colour) {
  constexpr std::size_t groupSize = 32;
  for (std::size_t first = 0; first < columns.size(); first += groupSize) {
    const auto group = columns.subspan(first, std::min(groupSize, columns.size() - first));
    QRectF core(QPointF(group.front().left(), std::ranges::max(group, {}, &QRectF::top).top()),
                QPointF(group.back().right(), std::ranges::min(group, {}, &QRectF::bottom).bottom()));
    const bool solid =
        core.isValid() && core.width() < (static_cast<double>(group.size()) + 0.5) * group.front().width();
    if (solid) painter.fillRect(core, colour);
    for (const QRectF& column : group) {
      painter.fillRect(solid ? QRectF(column.topLeft(), QPointF(column.right(), core.top() + 1)) : column,
                       colour);
      if (solid)
        painter.fillRect(QRectF(QPointF(column.left(), core.bottom() - 1), column.bottomRight()), colour);
    }
  }
}

/// Qt takes seconds to stroke a long, jagged, wide polyline as one path, and milliseconds segment by segment.
/// An envelope is faster still as a rectangle for each column.
class SegmentedGraph : public QCPGraph {
 public:
  SegmentedGraph(QCustomPlot* plot, Range range, int columns)
      : QCPGraph(plot->xAxis, plot->yAxis), range_(range), columns_(columns) {}

 protected:
  void drawLinePlot(QCPPainter* painter, const QVector<QPointF>& points) const override {
    applyDefaultAntialiasingHint(painter);
    const double width =
        columns_ == 0
            ? 0
            : (keyAxis()->coordToPixel(range_.high) - keyAxis()->coordToPixel(range_.low)) / columns_;
    const QRectF limits = clipRect().adjusted(-2, -2, 2, 2);
    std::vector<QRectF> columns;
    QList<QLineF> segments;
    const auto drawable = [&](qsizetype index) {
      return index >= 0 && index < points.size() && std::isfinite(points[index].y());
    };
    for (qsizetype index = 0; index < points.size(); ++index) {
      if (!drawable(index)) continue;
      const QPointF point = points[index];
      const bool joined = drawable(index + 1);
      if (width > 0 && joined && points[index + 1].x() - point.x() < 1.5 * width) {
        // Within a column, or from one to the next, of which only the part that neither covers needs drawing.
        const bool within = points[index + 1].x() == point.x();
        auto [top, bottom] = std::minmax({point.y(), points[index + 1].y()});
        if (!within && drawable(index - 1) && points[index - 1].x() == point.x() &&
            (points[index - 1].y() - points[index + 1].y()) * (point.y() - points[index + 1].y()) <= 0)
          continue;
        top = std::max(top, limits.top());
        bottom = std::min(bottom, limits.bottom());
        if (top > bottom) continue;
        const QRectF column(point.x() - width / 2, top, width, bottom - top + 1);
        if (!columns.empty() && columns.back().left() == column.left()) {
          columns.back() |= column;
        } else {
          columns.push_back(column);
        }
      } else if (joined && point != points[index + 1]) {
        segments.append(QLineF(point, points[index + 1]));
      } else if (!drawable(index - 1)) {
        painter->drawPoint(point);
      }
    }
    // Thin ones go in one call, which Qt does not join into a path.
    if (pen().widthF() <= 1) {
      painter->drawLines(segments);
    } else {
      for (const QLineF& segment : segments) painter->drawLine(segment);
    }
    fillColumns(*painter, columns, pen().color());
  }

 private:
  Range range_;
  int columns_;
};

/// It cuts its own shapes to the axes, since Qt 6.4 writes no clipping to an SVG.
class FigureGraph : public QCPGraph {
 public:
  explicit FigureGraph(QCustomPlot* plot) : QCPGraph(plot->xAxis, plot->yAxis) {}

 protected:
  void drawLinePlot(QCPPainter* painter, const QVector<QPointF>& points) const override {
    applyDefaultAntialiasingHint(painter);
    // On an image, one long path would take seconds. In a file, a path for each segment would take megabytes.
    const qsizetype longestPath = painter->paintEngine()->type() == QPaintEngine::Raster ? 2 : 256;
    QPolygonF path;
    const auto stroke = [&] {
      if (path.size() > 1) painter->drawPolyline(path);
      path.clear();
    };
    for (qsizetype index = 0; index < points.size(); ++index) {
      const bool joined = index + 1 < points.size() && std::isfinite(points[index + 1].y());
      if (!joined && index > 0 && std::isfinite(points[index - 1].y())) continue;
      // A sample between two gaps is a dot.
      const auto line =
          clipped({points[index], joined ? points[index + 1] : points[index] + QPointF(0.01, 0)}, area());
      if (!line) continue;
      if (path.size() >= longestPath || (!path.isEmpty() && path.last() != line->p1())) stroke();
      if (path.isEmpty()) path.append(line->p1());
      path.append(line->p2());
    }
    stroke();
  }

  /// Only bars are filled, and holding their corners inside cuts them exactly.
  void drawFill(QCPPainter* painter, QVector<QPointF>* points) const override {
    QVector<QPointF> held = *points;
    if (brush().style() == Qt::NoBrush || held.isEmpty()) return;
    const double base =
        valueAxis()->scaleType() == QCPAxis::stLinear ? valueAxis()->coordToPixel(0) : area().bottom();
    held << QPointF(held.last().x(), base) << QPointF(held.first().x(), base);
    for (QPointF& point : held) {
      point = {std::clamp(point.x(), area().left(), area().right()),
               std::clamp(std::isnan(point.y()) ? base : point.y(), area().top(), area().bottom())};
    }
    painter->drawPolygon(held);
  }

 private:
  QRectF area() const { return QRectF(clipRect()).translated(0, -1); }
};

}  // namespace

std::optional<QLineF> clipped(const QLineF& line, const QRectF& area) {
  double from = 0;
  double to = 1;
  for (const auto& [start, change, low, high] : {std::array{line.x1(), line.dx(), area.left(), area.right()},
                                                 {line.y1(), line.dy(), area.top(), area.bottom()}}) {
    if (!std::isfinite(change) || (change == 0 && (start < low || start > high))) return std::nullopt;
    if (change == 0) continue;
    from = std::max(from, std::min((low - start) / change, (high - start) / change));
    to = std::min(to, std::max((low - start) / change, (high - start) / change));
  }
  return from > to ? std::nullopt : std::optional(QLineF(line.pointAt(from), line.pointAt(to)));
}

QCPGraph* newScreenGraph(QCustomPlot* plot, Range range, int columns) {
  return new SegmentedGraph(plot, range, columns);
}

QCPGraph* newFigureGraph(QCustomPlot* plot) {
  return new FigureGraph(plot);
}

}  // namespace td
