#pragma once

#include "ui/common/theme.h"
#include "ui/plots/frame.h"

class QCPAxis;

namespace td {

/// Gives an axis the ruler's scale, range, label and ticks, in the theme's colours.
void styleAxis(QCPAxis* axis, const Ruler& ruler, const Theme& theme);

}  // namespace td
