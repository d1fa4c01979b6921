#pragma once

// Regions and notes, in pixels.

#include <QPainterPath>

#include "ui/plots/canvas/annotations.h"

namespace td {

/// A point that can be dragged. It stands for one coordinate on each side that the outline has any on.
struct Handle {
  std::size_t x;
  std::size_t y;
  QPointF pixel;
};
std::vector<Handle> handlesOf(const Outline& outline, const Mapping& mapping);

/// Empty where the scales cannot show it.
QPainterPath pathOf(const Outline& outline, const Mapping& mapping);

/// Where the text of a note stands. Empty if it has none, or is out of view.
QRectF textBoxOf(const Note& note, const Mapping& mapping);

void paintNote(QPainter& painter, const Note& note, const Frame& frame, const Mapping& mapping,
               const Theme& theme);

}  // namespace td
