#include "ui/plots/canvas/annotations.h"

#include <QApplication>
#include <QPainter>

#include "ui/plots/canvas/readings.h"

namespace td {
namespace {

QColor faded(QColor colour, int alpha) {
  colour.setAlpha(alpha);
  return colour;
}

class Annotator {
 public:
  Annotator(QPainter& painter, const Frame& frame, const Mapping& mapping, const Theme& theme)
      : painter_(painter), frame_(frame), mapping_(mapping), area_(mapping.area), theme_(theme) {
    painter_.setFont(plotFont(10));
  }

  void drawSelection(const Annotations::Selection& selection) {
    const QRectF rectangle = mapping_.rectangleOf(selection.region);
    const QColor colour = frame_.colours ? QColor(Qt::white) : theme_.accent;
    painter_.setPen(QPen(faded(colour, selection.current ? 255 : 150), selection.current ? 1.5 : 1));
    painter_.setBrush(faded(colour, selection.current ? 45 : 25));
    painter_.drawRect(rectangle);
    const QRectF visible = rectangle & area_;
    if (!selection.name.isEmpty() && !visible.isEmpty())
      label(selection.name, visible.topLeft() + QPointF(3, 3), Qt::AlignLeft | Qt::AlignTop, theme_.accent);
  }

  void drawHarmonics() {
    constexpr double closest = 4;  // Pixels. Lines that are closer would paint the plot over.
    const double fundamental = frame_.fundamental;
    const double first = std::max(std::ceil(mapping_.x.range.low / fundamental), 1.0);
    for (int later = 0; later < 500; ++later) {
      const double order = first + later;
      const double pixel = mapping_.pixelX(order * fundamental);
      if (pixel > area_.right() ||
          (later > 0 && mapping_.pixelX((order + 1) * fundamental) - pixel < closest))
        break;
      const QColor colour = frame_.colours ? QColor(Qt::white) : theme_.lines[2];
      painter_.setPen(
          QPen(faded(colour, order == 1 ? 255 : 150), 1, order == 1 ? Qt::SolidLine : Qt::DotLine));
      painter_.drawLine(QLineF(pixel, area_.top(), pixel, area_.bottom()));
      label(order == 1 ? "1× " + valueText(fundamental, mapping_.x) : QString("%1×").arg(order, 0, 'f', 0),
            {pixel + 2, area_.top() + 2}, Qt::AlignLeft | Qt::AlignTop, theme_.lines[2]);
    }
  }

  void drawMark(const Reading& mark, bool labelled) {
    const QPointF tip = mapping_.pixelOf(mark) - QPointF(0, 2);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(theme_.lines[1]);
    painter_.drawPolygon(QPolygonF({tip, tip + QPointF(-4, -7), tip + QPointF(4, -7)}));
    if (labelled && area_.contains(tip))
      label(valueText(mark.x, mapping_.x), tip - QPointF(0, 8), Qt::AlignHCenter | Qt::AlignBottom,
            theme_.text);
  }

  void drawCursor(const Reading& cursor, const QString& name) {
    const QPointF point = mapping_.pixelOf(cursor);
    const QColor colour = frame_.colours ? QColor(Qt::white) : theme_.text;
    painter_.setPen(QPen(colour, 1, Qt::DashLine));
    if (!std::isfinite(point.x()) || point.x() < area_.left() - 1 || point.x() > area_.right() + 1) return;
    painter_.drawLine(QLineF(point.x(), area_.top(), point.x(), area_.bottom()));
    if (frame_.colours) painter_.drawLine(QLineF(area_.left(), point.y(), area_.right(), point.y()));
    drawRing(point, colour);
    label(name, {point.x() + 2, area_.bottom() - 2}, Qt::AlignLeft | Qt::AlignBottom, theme_.text);
  }

  void drawRing(QPointF centre, const QColor& colour) {
    if (!std::isfinite(centre.x()) || !std::isfinite(centre.y())) return;
    painter_.setBrush(Qt::NoBrush);
    for (const QPen& pen :
         {QPen(frame_.colours ? QColor(0, 0, 0, 140) : theme_.base, 3.5), QPen(colour, 1.5)}) {
      painter_.setPen(pen);
      painter_.drawEllipse(centre, 4, 4);
    }
  }

  QStringList texts;

 private:
  /// Moved inside the plot, since a clipped number would read as another, and left out where it would cover
  /// one.
  void label(const QString& text, QPointF anchor, Qt::Alignment alignment, const QColor& colour) {
    QRectF place(QPointF(), QFontMetricsF(painter_.font()).size(0, text) + QSizeF(6, 1));
    place.moveTopLeft(anchor - QPointF(alignment.testFlag(Qt::AlignHCenter) ? place.width() / 2 : 0,
                                       alignment.testFlag(Qt::AlignBottom) ? place.height() : 0));
    place.moveLeft(std::max(std::min(place.left(), area_.right() - place.width()), area_.left() + 1));
    place.moveTop(std::max(place.top(), area_.top() + 1));
    if (std::ranges::any_of(taken_, [&](const QRectF& other) { return other.intersects(place); })) return;
    taken_.push_back(place.adjusted(-2, -1, 2, 1));
    texts.append(text);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(faded(theme_.base, 215));
    painter_.drawRoundedRect(place, 3, 3);
    painter_.setPen(colour);
    painter_.drawText(place, Qt::AlignCenter, text);
  }

  QPainter& painter_;
  const Frame& frame_;
  const Mapping& mapping_;
  QRectF area_;
  const Theme& theme_;
  std::vector<QRectF> taken_;
};

}  // namespace

QRectF Mapping::rectangleOf(const Region& region) const {
  // What a log axis cannot show lies beyond its low end, and fmax passes over the NaN that it gives.
  const auto fractions = [](const std::optional<Range>& range, const Ruler& ruler) {
    const auto held = [&](double value) { return std::fmin(std::fmax(ruler.fractionOf(value), -0.2), 1.2); };
    return range ? Range{held(range->low), held(range->high)} : Range{-0.2, 1.2};
  };
  const Range across = fractions(region.x, x);
  const Range up = fractions(region.y, y);
  return QRectF(QPointF(area.left() + across.low * area.width(), lowEnd() + up.low * rise()),
                QPointF(area.left() + across.high * area.width(), lowEnd() + up.high * rise()))
      .normalized();
}

QFont plotFont(int pixels) {
  QFont font = QApplication::font();
  font.setPixelSize(pixels);
  return font;
}

QStringList annotate(QPainter& painter, const Frame& frame, const Annotations& annotations,
                     const Mapping& mapping, const Theme& theme) {
  constexpr qsizetype mostLabels = 12;
  Annotator annotator(painter, frame, mapping, theme);
  for (const Annotations::Selection& selection : annotations.selections) annotator.drawSelection(selection);
  for (std::size_t index = 0; index < frame.cursors.size(); ++index)
    annotator.drawCursor(frame.cursors[index], index == 0 ? "A" : "B");
  if (frame.fundamental > 0) annotator.drawHarmonics();
  const qsizetype earlier = annotator.texts.size();
  for (const Curve& curve : frame.curves) {
    for (const Reading& mark : curve.marks)
      annotator.drawMark(mark, annotator.texts.size() - earlier < mostLabels);
  }
  for (const auto& [point, colour] :
       {std::pair(annotations.crossing, theme.lines[1]), {annotations.hovered, theme.accent}}) {
    if (point) annotator.drawRing({mapping.pixelX(point->x()), mapping.pixelY(point->y())}, colour);
  }
  return annotator.texts;
}

}  // namespace td
