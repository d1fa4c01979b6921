#pragma once

// Graphs that draw dense lines quickly. Each belongs to its plot.

#include <QLineF>

#include "ui/plots/frame.h"

class QCPGraph;
class QCustomPlot;

namespace td {

/// The part of `line` that lies in `area`.
std::optional<QLineF> clipped(const QLineF& line, const QRectF& area);

/// An envelope was made for `columns` across `range`. For any other line that number is 0.
QCPGraph* newScreenGraph(QCustomPlot* plot, Range range, int columns);
QCPGraph* newFigureGraph(QCustomPlot* plot);

}  // namespace td
