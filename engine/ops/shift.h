#pragma once

#include "engine/ops/operation.h"

namespace td {

/// How far fftshift moves the elements of an axis to the right, or ifftshift if `inverse`.
constexpr std::int64_t shiftFor(std::int64_t length, bool inverse) {
  return inverse ? length - length / 2 : length / 2;
}

/// A copy of `array` after fftshift or ifftshift along `axes`.
MutableArray shifted(const Backend& backend, const Array& array, DType type, const AxisList& axes,
                     bool inverse, const Progress& progress);

}  // namespace td
