#pragma once

#include <array>

#include "ui/plots/frame.h"

namespace td {

using Palette = std::array<QRgb, 256>;

/// From the lowest value to the highest, in steps that look even.
const Palette& paletteOf(ColourMap map);

}  // namespace td
