#include "ui/plots/canvas/outlines.h"

#include <QPainter>
#include <numbers>

#include "ui/common/widgets.h"
#include "ui/plots/canvas/graphs.h"

namespace td {
namespace {

constexpr int notePixels = 11;

/// Along a side that it spans, the middle. Qt takes long over shapes that reach far out of view.
QPointF pixelAt(const Outline& outline, std::size_t across, std::size_t up, const Mapping& mapping) {
  const auto held = [](double pixel) { return std::clamp(pixel, -3e4, 3e4); };
  return {outline.x.empty() ? mapping.area.center().x() : held(mapping.pixelX(outline.x[across])),
          outline.y.empty() ? mapping.area.center().y() : held(mapping.pixelY(outline.y[up]))};
}

/// Of a line or a band, within the plot.
QRectF stripOf(const Outline& outline, const Mapping& mapping) {
  const auto range = [](const std::vector<double>& places) {
    return places.empty() ? std::nullopt : std::optional(Range{places.front(), places.back()});
  };
  const QRectF whole = mapping.rectangleOf({range(outline.x), range(outline.y)});
  const QRectF& area = mapping.area;
  return {QPointF(std::max(whole.left(), area.left()), std::max(whole.top(), area.top())),
          QPointF(std::min(whole.right(), area.right()), std::min(whole.bottom(), area.bottom()))};
}

void paintArrow(QPainter& painter, const QLineF& whole, const QRectF& area) {
  const std::optional<QLineF> shaft = clipped(whole, area);
  if (!shaft || whole.length() < 1) return;
  const QPointF along = (whole.p2() - whole.p1()) / whole.length();
  const QPointF aside(-along.y() * 3, along.x() * 3);
  const QPointF neck = whole.p2() - 9 * along;
  const bool hasHead = area.contains(whole.p2());
  painter.drawLine(QLineF(shaft->p1(), hasHead ? neck : shaft->p2()));
  if (hasHead) painter.drawPolygon(QPolygonF({whole.p2() - along, neck + aside, neck - aside}));
}

}  // namespace

std::vector<Handle> handlesOf(const Outline& outline, const Mapping& mapping) {
  std::vector<Handle> handles;
  const bool isBox = outline.form == Form::rectangle || outline.form == Form::ellipse;
  const std::size_t count = std::max(outline.x.size(), outline.y.size());
  for (std::size_t index = 0; index < count; ++index) {
    handles.push_back({index, index, pixelAt(outline, index, index, mapping)});
    if (isBox)
      handles.push_back({count - 1 - index, index, pixelAt(outline, count - 1 - index, index, mapping)});
  }
  if (std::ranges::any_of(handles,
                          [](const Handle& each) { return std::isnan(each.pixel.x() + each.pixel.y()); }))
    handles.clear();
  return handles;
}

QPainterPath pathOf(const Outline& outline, const Mapping& mapping) {
  QPainterPath path;
  if (outline.x.empty() || outline.y.empty()) {
    if (const QRectF strip = stripOf(outline, mapping); strip.width() >= 0 && strip.height() >= 0)
      path.addRect(strip);
    return path;
  }
  Outline border = outline;
  if (outline.form == Form::rectangle)
    border = {Form::polygon,
              {outline.x[0], outline.x[1], outline.x[1], outline.x[0]},
              {outline.y[0], outline.y[0], outline.y[1], outline.y[1]}};
  if (outline.form == Form::ellipse) {
    // In the coordinates of the data, so that it stays true on a log scale.
    constexpr int vertices = 90;
    border = {Form::polygon};
    for (int vertex = 0; vertex < vertices; ++vertex) {
      const double angle = 2 * std::numbers::pi * vertex / vertices;
      border.x.push_back(std::lerp(outline.x[0], outline.x[1], (1 + std::cos(angle)) / 2));
      border.y.push_back(std::lerp(outline.y[0], outline.y[1], (1 + std::sin(angle)) / 2));
    }
  }
  QPolygonF pixels;
  for (const Handle& handle : handlesOf(border, mapping)) pixels << handle.pixel;
  path.addPolygon(pixels);
  if (border.form == Form::polygon) path.closeSubpath();
  return path;
}

QRectF textBoxOf(const Note& note, const Mapping& mapping) {
  const Outline& outline = note.outline;
  const QRectF& area = mapping.area;
  QRectF box(QPointF(), QFontMetricsF(plotFont(notePixels)).size(0, qString(note.text)) + QSizeF(8, 2));
  QPointF anchor = pixelAt(outline, 0, 0, mapping);
  if (outline.x.empty() || outline.y.empty()) {
    const QRectF strip = stripOf(outline, mapping);
    if (strip.width() < 0 || strip.height() < 0) return {};
    anchor = strip.center();
    const bool standsAbove = outline.form == Form::line && outline.x.empty();
    box.moveTopLeft(strip.topLeft() + QPointF(3, standsAbove ? -box.height() - 2 : 3));
  } else {
    box.moveCenter(anchor);
  }
  if (outline.form == Form::arrow) {
    // Behind its tail.
    const QPointF back = anchor - pixelAt(outline, 1, 1, mapping);
    const double steps =
        std::max(std::abs(back.x()) / (box.width() / 2), std::abs(back.y()) / (box.height() / 2));
    if (steps > 0) box.translate(back / steps);
  }
  if (note.text.empty() || std::isnan(anchor.x() + anchor.y()) ||
      !area.adjusted(-1, -1, 1, 1).contains(anchor))
    return {};
  box.moveLeft(std::max(std::min(box.left(), area.right() - box.width()), area.left() + 1));
  box.moveTop(std::max(std::min(box.top(), area.bottom() - box.height()), area.top() + 1));
  return box;
}

/// It cuts its own shapes to the axes, since Qt 6.4 writes no clipping to an SVG.
void paintNote(QPainter& painter, const Note& note, const Frame& frame, const Mapping& mapping,
               const Theme& theme) {
  const Outline& outline = note.outline;
  const QColor ink = note.colour ? QColor(*note.colour) : theme.text;
  const QColor colour = frame.isCovered() && !note.colour ? QColor(Qt::white) : ink;
  const QRectF strip = outline.x.empty() || outline.y.empty() ? stripOf(outline, mapping) : QRectF();
  painter.setBrush(colour);
  painter.setPen(QPen(colour, 1.2, outline.form == Form::line ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap,
                      Qt::MiterJoin));
  if (outline.form == Form::line && strip.width() >= 0 && strip.height() >= 0)
    painter.drawLine(QLineF(strip.topLeft(), strip.bottomRight()));
  if (outline.form == Form::band && strip.isValid())
    painter.fillRect(strip, faded(colour, note.colour || frame.isCovered() ? 60 : 32));
  if (outline.form == Form::arrow && !handlesOf(outline, mapping).empty())
    paintArrow(painter, {pixelAt(outline, 0, 0, mapping), pixelAt(outline, 1, 1, mapping)}, mapping.area);

  const QRectF box = textBoxOf(note, mapping);
  if (box.isEmpty()) return;
  painter.setPen(Qt::NoPen);
  painter.setBrush(faded(theme.base, 215));
  painter.drawRoundedRect(box, 3, 3);
  painter.setPen(ink);
  painter.setFont(plotFont(notePixels));
  painter.drawText(box, Qt::AlignCenter, qString(note.text));
}

}  // namespace td
