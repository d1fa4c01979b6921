#pragma once

// The line through a point of an image along another axis, which is an ordinary view of the same data.

#include "ui/plots/interaction/plot_selections.h"

namespace td {

struct LineThrough {
  ViewId view;
  int axis;
  QPointF crossing;  ///< NaN along a side of the image that the line runs along.
};

/// The newest view that is such a line for `image`.
std::optional<LineThrough> lineThrough(const Document& document, const Shown& image);

/// The `at` option of a line through `point` along `axis`.
Value::Map positionsThrough(const Shown& image, QPointF point, int axis);

/// The other way: each image of the same data shows its slice at the coordinate `place` of `line`.
void showSlicesAt(Workspace& workspace, const Shown& line, double place);

/// Moves that view to `point`, or adds one on the tab `tab` if none runs along `axis`.
void showLineThrough(Workspace& workspace, const Shown& image, QPointF point, int axis, const Value& tab);

}  // namespace td
