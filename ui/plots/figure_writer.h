#pragma once

#include "engine/workspace/view.h"

namespace td {

/// Writes a PNG on white, whatever the theme and the screen. The data are reduced and the file is encoded on
/// the calling thread; unless that is the GUI thread, its event loop must be running for the drawing in
/// between.
void writeFigure(const FigureRequest& request);

}  // namespace td
