#pragma once

#include <QRectF>

#include "engine/workspace/suggestions/selection.h"
#include "ui/common/theme.h"
#include "ui/plots/frame.h"

class QPainter;

namespace td {

/// Between the coordinates of a plot and its logical pixels.
struct Mapping {
  QRectF area;
  Ruler x;
  Ruler y;

  double pixelX(double value) const { return area.left() + x.fractionOf(value) * area.width(); }
  double pixelY(double value) const { return lowEnd() + y.fractionOf(value) * rise(); }
  QPointF pixelOf(const Reading& reading) const { return {pixelX(reading.x), pixelY(reading.y)}; }
  double valueX(double pixel) const { return x.at((pixel - area.left()) / area.width()); }
  double valueY(double pixel) const { return y.at((pixel - lowEnd()) / rise()); }
  /// The pixel of the low end of `y`, and the signed distance from there to its high end.
  double lowEnd() const { return y.downward ? area.top() : area.bottom(); }
  double rise() const { return y.downward ? area.height() : -area.height(); }
  /// A side that is left out, or lies far outside, ends a little beyond the area.
  QRectF rectangleOf(const Region& region) const;
};

/// What is drawn over a frame. All but the notes are for the screen alone.
struct Annotations {
  struct Selection {
    StepId step;  ///< None yet for one that is being drawn.
    QString name;
    Region region;
    bool current = false;
    bool operator==(const Selection&) const = default;
  };
  std::vector<Selection> selections = {};
  std::optional<QPointF> hovered = {};   ///< The sample under the pointer.
  std::optional<QPointF> crossing = {};  ///< Where another view's line passes through an image.

  std::vector<Note> notes = {};

  bool operator==(const Annotations&) const = default;
};

/// Not in points, which would make a figure depend on the screen.
QFont plotFont(int pixels = 12);

/// Within the plot. The bars of several curves stand side by side.
QRectF barOf(const Frame& frame, std::size_t curve, std::size_t bar, const Mapping& mapping);

void paintShade(QPainter& painter, const Shade& shade, const Mapping& mapping, const QColor& colour);
QColor faded(QColor colour, int alpha);

/// Draws captions, labels, marks, guides, cursors, the scale bar and `annotations`. Returns the labels that
/// there was room for.
QStringList annotate(QPainter& painter, const Frame& frame, const Annotations& annotations,
                     const Mapping& mapping, const Theme& theme);

}  // namespace td
