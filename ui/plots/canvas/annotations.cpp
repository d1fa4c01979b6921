#include "ui/plots/canvas/annotations.h"

#include <QApplication>
#include <QPainter>

#include "ui/common/widgets.h"
#include "ui/plots/canvas/outlines.h"
#include "ui/plots/canvas/readings.h"

namespace td {
namespace {

class Annotator {
 public:
  Annotator(QPainter& painter, const Frame& frame, const Mapping& mapping, const Theme& theme)
      : painter_(painter), frame_(frame), mapping_(mapping), area_(mapping.area), theme_(theme) {
    painter_.setFont(plotFont(10));
  }

  void drawSelection(const Annotations::Selection& selection) {
    const std::optional<Outline>& outline = selection.region.outline;
    QPainterPath path = outline ? pathOf(*outline, mapping_) : QPainterPath();
    if (!outline) path.addRect(mapping_.rectangleOf(selection.region));
    const QColor colour = frame_.isCovered() ? QColor(Qt::white) : theme_.accent;
    painter_.setPen(QPen(faded(colour, selection.current ? 255 : 150), selection.current ? 1.5 : 1));
    painter_.setBrush(faded(colour, selection.current ? 45 : 25));
    if (outline && outline->form == Form::profile) painter_.setBrush(Qt::NoBrush);
    painter_.drawPath(path);
    painter_.setBrush(theme_.accent);
    for (const Handle& handle :
         outline&& selection.current ? handlesOf(*outline, mapping_) : std::vector<Handle>())
      painter_.drawRect(QRectF(handle.pixel - QPointF(3, 3), QSizeF(6, 6)));
    const QRectF visible = path.boundingRect().adjusted(0, outline ? -20 : 0, 1, 1) & area_;
    if (!selection.name.isEmpty() && !visible.isEmpty())
      label(selection.name, visible.topLeft() + QPointF(3, 3), Qt::AlignLeft | Qt::AlignTop, theme_.accent);
  }

  void drawNote(const Note& note) {
    paintNote(painter_, note, frame_, mapping_, theme_);
    painter_.setFont(plotFont(10));
    if (const QRectF box = textBoxOf(note, mapping_); !box.isEmpty()) {
      taken_.push_back(box);
      texts.append(qString(note.text));
    }
  }

  void drawCaption(const Reading& caption) {
    if (const QPointF corner = mapping_.pixelOf(caption) + QPointF(2, 2); area_.contains(corner))
      label(qString(caption.series), corner, Qt::AlignLeft | Qt::AlignTop, theme_.text);
  }

  /// A round length of about a fifth of the image, at its bottom right.
  void drawScaleBar() {
    const QRectF image = mapping_.rectangleOf({frame_.raster.x, frame_.raster.y}) & area_;
    const double perPixel = (mapping_.x.range.high - mapping_.x.range.low) / area_.width();
    const double rough = image.width() / 4 * perPixel;
    if (image.width() < 60 || image.height() < 40 || !std::isnormal(rough)) return;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    const double length = decade * (rough >= 5 * decade ? 5 : (rough >= 2 * decade ? 2 : 1));
    const QString text = valueText(length, mapping_.x);
    const double width =
        std::max(length / perPixel, QFontMetricsF(painter_.font()).horizontalAdvance(text)) + 10;
    const QRectF box(image.bottomRight() - QPointF(width + 6, 29), QSizeF(width, 23));
    taken_.push_back(box);
    texts.append(text);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(QColor(0, 0, 0, 130));
    painter_.drawRoundedRect(box, 3, 3);
    painter_.fillRect(
        QRectF(box.center().x() - length / perPixel / 2, box.bottom() - 7, length / perPixel, 3), Qt::white);
    painter_.setPen(Qt::white);
    painter_.drawText(box.adjusted(0, 2, 0, 0), Qt::AlignHCenter | Qt::AlignTop, text);
  }

  /// The value of each bar, while they are few.
  void drawBarValues(std::size_t index) {
    constexpr std::size_t mostBars = 16;
    const Curve& curve = frame_.curves[index];
    if (curve.style != Curve::Style::columns || frame_.curves.size() * curve.x.size() > mostBars) return;
    for (std::size_t bar = 0; bar < curve.x.size(); ++bar) {
      const QRectF place = barOf(frame_, index, bar, mapping_);
      if (place.width() > 0)
        label(levelText({0, 0, curve.y[bar]}, frame_), {place.center().x(), place.top() - 2},
              Qt::AlignHCenter | Qt::AlignBottom, theme_.text);
    }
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
      const QColor colour = frame_.isCovered() ? QColor(Qt::white) : theme_.lines[2];
      painter_.setPen(
          QPen(faded(colour, order == 1 ? 255 : 150), 1, order == 1 ? Qt::SolidLine : Qt::DotLine));
      painter_.drawLine(QLineF(pixel, area_.top(), pixel, area_.bottom()));
      label(order == 1 ? "1× " + valueText(fundamental, mapping_.x) : QString("%1×").arg(order, 0, 'f', 0),
            {pixel + 2, area_.top() + 2}, Qt::AlignLeft | Qt::AlignTop, theme_.lines[2]);
    }
  }

  void drawLabel(const Note& note) {
    const auto side = [](const std::vector<double>& places) {
      return places.empty() ? std::nullopt : std::optional(Range{places.front(), places.back()});
    };
    const QRectF box =
        mapping_.rectangleOf({side(note.outline.x), side(note.outline.y)}).adjusted(0, 0, 1, 1) & area_;
    if (box.isEmpty()) return;
    const bool isBox = note.outline.form == Form::rectangle;
    painter_.setBrush(Qt::NoBrush);
    painter_.setPen(QPen(QColor(note.colour.value_or(0)), 1.5));
    if (isBox) painter_.drawRect(box);
    if (note.outline.form == Form::band)
      painter_.fillRect(box, faded(painter_.pen().color(), frame_.isCovered() ? 70 : 30));
    if (note.outline.form == Form::line)
      paintNote(painter_, {note.outline, {}, note.colour}, frame_, mapping_, theme_);
    const bool standsAbove = isBox || (note.outline.x.empty() && note.outline.form == Form::line);
    if (!note.text.empty())
      label(qString(note.text), box.topLeft() + QPointF(2, standsAbove ? -2 : 2),
            Qt::AlignLeft | (standsAbove ? Qt::AlignBottom : Qt::AlignTop), theme_.text);
  }

  /// Its label goes as far down as it must.
  void drawGuide(const Guide& guide, bool labelled) {
    const double pixel = mapping_.pixelX(guide.x);
    if (!std::isgreaterequal(pixel, area_.left()) || pixel > area_.right()) return;
    const QColor colour = theme_.lines[guide.colour % theme_.lines.size()];
    painter_.setPen(QPen(colour, 1, guide.isMain ? Qt::DashLine : Qt::DotLine));
    if (!labelled) return painter_.drawLine(QLineF(pixel, area_.top(), pixel, area_.bottom()));
    const QString text =
        (qString(guide.text) + (guide.isMain ? "\n" + valueText(guide.x, mapping_.x) : "")).trimmed();
    const qsizetype before = texts.size();
    for (int row = 0; row < (guide.isMain ? 8 : 1) && !text.isEmpty() && texts.size() == before; ++row)
      label(text, {pixel + 2, area_.top() + 2 + 15 * row}, Qt::AlignLeft | Qt::AlignTop, theme_.text);
  }

  void drawMark(const Reading& mark) {
    const QPointF tip = mapping_.pixelOf(mark) - QPointF(0, 2);
    const QPolygonF triangle({tip, tip + QPointF(-4, -7), tip + QPointF(4, -7)});
    if (!area_.contains(tip)) return;
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(theme_.lines[1]);
    painter_.drawPolygon(triangle);
    taken_.push_back(triangle.boundingRect());
  }

  /// Above it, or else beside it.
  void labelMark(const Reading& mark) {
    const QPointF tip = mapping_.pixelOf(mark) - QPointF(0, 2);
    const qsizetype before = texts.size();
    for (const auto& [offset, side] : {std::pair(QPointF(0, -8), Qt::AlignHCenter),
                                       {QPointF(6, 4), Qt::AlignLeft},
                                       {QPointF(-6, 4), Qt::AlignRight}}) {
      if (texts.size() == before && area_.contains(tip))
        label(markText(mark, frame_), tip + offset, side | Qt::AlignBottom, theme_.text);
    }
  }

  void drawCursor(const Reading& cursor, const QString& name) {
    const QPointF point = mapping_.pixelOf(cursor);
    const QColor colour = frame_.isCovered() ? QColor(Qt::white) : theme_.text;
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
         {QPen(frame_.isCovered() ? QColor(0, 0, 0, 140) : theme_.base, 3.5), QPen(colour, 1.5)}) {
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
    if (alignment.testFlag(Qt::AlignRight)) place.moveRight(anchor.x());
    place.moveLeft(std::max(std::min(place.left(), area_.right() - place.width()), area_.left() + 1));
    place.moveTop(std::max(place.top(), area_.top() + 1));
    if (std::ranges::any_of(taken_, [&](const QRectF& other) { return other.intersects(place); })) return;
    taken_.push_back(place.adjusted(-2, -1, 2, 1));
    texts.append(QString(text).replace('\n', ", "));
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

QRectF barOf(const Frame& frame, std::size_t curve, std::size_t bar, const Mapping& mapping) {
  const std::vector<double>& places = frame.curves[curve].x;
  const QRectF& area = mapping.area;
  const double centre = mapping.pixelX(places[bar]);
  double pitch = area.width() / 2;
  if (bar > 0) pitch = std::min(pitch, centre - mapping.pixelX(places[bar - 1]));
  if (bar + 1 < places.size()) pitch = std::min(pitch, mapping.pixelX(places[bar + 1]) - centre);
  const double width = 0.8 * pitch / static_cast<double>(frame.curves.size());
  const double left = centre - 0.4 * pitch + width * static_cast<double>(curve);
  const bool standsOnZero = !mapping.y.logarithmic && !mapping.y.unit.text().starts_with("dB");
  const double height = mapping.pixelY(frame.curves[curve].y[bar]);
  if (std::isnan(height)) return {};
  const auto held = [&](double x, double y) {
    return QPointF(std::clamp(x, area.left(), area.right()), std::clamp(y, area.top(), area.bottom()));
  };
  return QRectF(held(left, height), held(left + width, standsOnZero ? mapping.pixelY(0) : area.bottom()))
      .normalized();
}

/// Its corners are held within the axes, since Qt 6.4 writes no clipping to an SVG.
void paintShade(QPainter& painter, const Shade& shade, const Mapping& mapping, const QColor& colour) {
  const QRectF& area = mapping.area;
  const auto held = [&](double x, double y) {
    return QPointF(std::clamp(mapping.pixelX(x), area.left(), area.right()),
                   std::clamp(mapping.pixelY(y), area.top(), area.bottom()));
  };
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  QPolygonF outline;
  for (std::size_t index = 0; index <= shade.x.size(); ++index) {
    const bool isDrawn = index < shade.x.size() &&
                         !std::isnan(mapping.pixelX(shade.x[index]) + mapping.pixelY(shade.low[index]));
    if (!isDrawn) painter.drawPolygon(std::exchange(outline, {}));
    if (!isDrawn) continue;
    outline.append(held(shade.x[index], shade.high[index]));
    outline.prepend(held(shade.x[index], shade.low[index]));
  }
}

QColor faded(QColor colour, int alpha) {
  colour.setAlpha(alpha);
  return colour;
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
  for (const Note& note : annotations.notes) annotator.drawNote(note);
  for (const Note& note : frame.labels) annotator.drawLabel(note);
  for (const bool labelled : {false, true}) {
    for (const Guide& guide : frame.guides) annotator.drawGuide(guide, labelled);
  }
  if (frame.hasScaleBar) annotator.drawScaleBar();
  for (const Reading& caption : frame.captions) annotator.drawCaption(caption);
  for (std::size_t index = 0; index < frame.curves.size(); ++index) annotator.drawBarValues(index);
  for (const Annotations::Selection& selection : annotations.selections) annotator.drawSelection(selection);
  for (std::size_t index = 0; index < frame.cursors.size(); ++index)
    annotator.drawCursor(frame.cursors[index], index == 0 ? "A" : "B");
  if (frame.fundamental > 0) annotator.drawHarmonics();
  const qsizetype earlier = annotator.texts.size();
  for (const Curve& curve : frame.curves) {
    for (const Reading& mark : curve.marks) annotator.drawMark(mark);
  }
  for (const Curve& curve : frame.curves) {
    for (const Reading& mark : curve.marks) {
      if (annotator.texts.size() - earlier < mostLabels) annotator.labelMark(mark);
    }
  }
  for (const auto& [point, colour] :
       {std::pair(annotations.crossing, theme.lines[1]), {annotations.hovered, theme.accent}}) {
    if (point) annotator.drawRing({mapping.pixelX(point->x()), mapping.pixelY(point->y())}, colour);
  }
  return annotator.texts;
}

}  // namespace td
