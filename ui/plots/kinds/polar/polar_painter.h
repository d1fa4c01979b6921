#pragma once

#include <QPolygonF>

#include "ui/plots/canvas/annotations.h"

namespace td {

/// Rings, spokes and paths, as the `paint` of a frame.
struct PolarPainter {
  Ruler radii;                        ///< From the value at the centre to that on the outer ring.
  double step;                        ///< Between rings.
  std::vector<QPolygonF> paths = {};  ///< One for each curve of the frame. NaN makes a gap.

  void operator()(QPainter& painter, const Frame& frame, const Mapping& mapping, const Theme& theme) const;
};

}  // namespace td
