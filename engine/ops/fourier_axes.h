#pragma once

#include "engine/tensor/tensor.h"

namespace td {

/// In seconds or hertz; 1 for any other unit.
double sizeOfUnit(const Unit& unit);

/// The unit of the frequencies along `axis`: hertz for time in any unit, 1/length for length, and cycles per
/// sample where there is no calibration.
Unit frequencyUnit(const Axis& axis);

/// The spacing, in frequencyUnit, of the bins of a transform of `length` points along `axis`.
double binSpacing(const Axis& axis, std::int64_t length);

struct AxisTransform {
  std::int64_t length;  ///< Of the transform, after cropping or padding.
  bool inverse;
  bool oneSided;  ///< Whether the frequency side has only length/2 + 1 bins.
  bool centered;
  bool alone;  ///< Whether no other axis is transformed with it.
};

/// The axis after a Fourier transform. One that undoes an earlier transform restores that one's axis.
Axis transformedAxis(const Axis& axis, const AxisTransform& transform);

}  // namespace td
