#pragma once

// Graphs that draw dense lines quickly. Each belongs to its plot.

#include <QLineF>

#include "ui/plots/frame.h"

class QCPGraph;
class QCustomPlot;

namespace td {

/// The part of `line` that lies in `area`.
std::optional<QLineF> clipped(const QLineF& line, const QRectF& area);

QCPGraph* newScreenGraph(QCustomPlot* plot, const Frame& frame, bool envelope);
QCPGraph* newFigureGraph(QCustomPlot* plot);

}  // namespace td
