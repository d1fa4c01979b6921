#pragma once

#include <QSizeF>

#include "engine/publish/drawing.h"

class QPainter;

namespace td {

/// Figures and pages are laid out in logical pixels, of which an inch has this many.
inline constexpr double logicalDotsPerInch = 96;

QSizeF logicalSizeOf(const Figure& figure);

/// On white, from the origin of a painter that newFigurePainter made.
void paintFigure(QPainter& painter, const Figure& figure);

}  // namespace td
