#include "ui/plots/colour_map.h"

#include <cmath>

namespace td {
namespace {

Palette through(const std::vector<QRgb>& stops) {
  Palette palette;
  for (std::size_t index = 0; index < palette.size(); ++index) {
    const double place = static_cast<double>(index * (stops.size() - 1)) / (palette.size() - 1);
    const std::size_t before = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    const auto mixed = [&](int (*channel)(QRgb)) {
      return qRound(
          std::lerp(channel(stops[before]), channel(stops[before + 1]), place - static_cast<double>(before)));
    };
    palette[index] = qRgb(mixed(qRed), mixed(qGreen), mixed(qBlue));
  }
  return palette;
}

}  // namespace

const Palette& paletteOf(ColourMap map) {
  // Each at even stops: viridis, by Nathaniel Smith and Stéfan van der Walt (CC0), and twilight, by Bastian
  // Bechtold, whose ends meet as those of a phase do.
  static const Palette sequential =
      through({0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725});
  static const Palette cyclic =
      through({0xe2d9e2, 0xc4ced4, 0x95b5c7, 0x7297c1, 0x6276ba, 0x5e51ad, 0x592a8f, 0x45135c, 0x2f1436,
               0x4a1342, 0x741e4f, 0x983550, 0xb25652, 0xc27c63, 0xcca389, 0xd8c7be, 0xe2d9e2});
  return map == ColourMap::cyclic ? cyclic : sequential;
}

}  // namespace td
