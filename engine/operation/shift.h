#pragma once

#include "engine/operation/recipe.h"

namespace td {

/// How the elements of one axis move: runs of them, each from a position to a position.
struct Rearrangement {
  struct Run {
    std::int64_t from;
    std::int64_t to;
    std::int64_t count;
    std::int64_t step = 1;  ///< Between those that are taken.
  };

  int axis;
  std::int64_t length;  ///< Of the result. What no run fills is zero.
  std::vector<Run> runs;
};

/// A copy of `array` as `type`, with each of some axes rearranged.
MutableArray rearranged(const Backend& backend, const Array& array, DType type,
                        const std::vector<Rearrangement>& moves, const Progress& progress);

/// How far fftshift moves the elements of an axis to the right, or ifftshift if `inverse`.
constexpr std::int64_t shiftFor(std::int64_t length, bool inverse) {
  return inverse ? length - length / 2 : length / 2;
}
Rearrangement shiftOf(int axis, std::int64_t length, bool inverse);

/// A copy of `array` after fftshift or ifftshift along `axes`.
MutableArray shifted(const Backend& backend, const Array& array, DType type, const AxisList& axes,
                     bool inverse, const Progress& progress);

}  // namespace td
