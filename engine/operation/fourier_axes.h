#pragma once

#include <optional>

#include "engine/operation/shift.h"

namespace td {

/// In seconds or hertz; 1 for any other unit.
double sizeOfUnit(const Unit& unit);

/// The unit of the frequencies along `axis`: hertz for time in any unit, 1/length for length, and cycles per
/// sample where there is no calibration.
Unit frequencyUnit(const Axis& axis);
/// What the axis of a spectrum along it is called.
std::string frequencyName(const Axis& axis);

/// The spacing, in frequencyUnit, of the bins of a transform of `length` points along `axis`.
double binSpacing(const Axis& axis, std::int64_t length);

struct AxisTransform {
  std::int64_t length;  ///< Of the transform, after cropping or padding.
  bool inverse;
  bool oneSided;  ///< Whether the frequency side has only length/2 + 1 bins.
  bool centered;
  bool alone;  ///< Whether no other axis is transformed with it.
  Norm norm;
};

/// Whether a transform in this direction undoes the one that made `axis`.
inline bool undoes(const Axis& axis, bool inverse) {
  return axis.origin && axis.madeByInverse != inverse;
}

/// Whether `axis` holds all the bins that a one-sided transform gave.
bool isOneSided(const Axis& axis);

/// How the bins along `axis`, at position `index`, go to where their frequencies lie in an FFT's order, with
/// zeros for any that were cut away. Nothing if they start from zero and rise, or say nothing of their place.
/// Throws InputError if they came from a transform, and no longer fit it.
std::optional<Rearrangement> placementOf(const Axis& axis, int index);
/// `axis` after that.
Axis placedAxis(const Axis& axis, std::int64_t length);

/// The axis after a Fourier transform. One that undoes an earlier transform restores that one's axis.
Axis transformedAxis(const Axis& axis, const AxisTransform& transform);

}  // namespace td
