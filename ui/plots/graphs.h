#pragma once

// Graphs that draw dense lines quickly. Each belongs to its plot.

#include "ui/plots/frame.h"

class QCPGraph;
class QCustomPlot;

namespace td {

QCPGraph* newScreenGraph(QCustomPlot* plot, const Frame& frame, bool envelope);
QCPGraph* newFigureGraph(QCustomPlot* plot);

}  // namespace td
