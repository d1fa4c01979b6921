#pragma once

// Numbers from a plot, as text in real units.

#include "ui/plots/frame.h"

namespace td {

/// "1.25 kHz", with a digit more than the ruler's pixels can tell apart.
QString valueText(double value, const Ruler& ruler);

/// "0 to 1.2 V".
QString rangeText(const Ruler& ruler);

/// The value of a reading alone, and with its place on a line above it.
QString levelText(const Reading& reading, const Frame& frame);
QString markText(const Reading& mark, const Frame& frame);

/// For the status bar.
QString readingText(const Reading& reading, const Frame& frame);

/// The frame's cursors, and with two their Δx, 1/Δx and Δy. Empty if it has none.
QString cursorsText(const Frame& frame);

}  // namespace td
