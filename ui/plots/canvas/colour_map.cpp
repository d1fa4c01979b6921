#include "ui/plots/canvas/colour_map.h"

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
  // Magma, by Smith and van der Walt too, and Kenneth Moreland's cool to warm.
  static const Palette magma =
      through({0x000004, 0x1c1044, 0x4f127b, 0x812581, 0xb5367a, 0xe55064, 0xfb8761, 0xfec287, 0xfcfdbf});
  static const Palette diverging =
      through({0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb8d0f9, 0xdddddd, 0xf5c4ad, 0xf49a7b, 0xde604d, 0xb40426});
  static const Palette gray = through({0x000000, 0xffffff});
  return *std::array{&sequential, &magma, &gray, &diverging, &cyclic}.at(static_cast<std::size_t>(map));
}

}  // namespace td
