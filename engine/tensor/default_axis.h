#pragma once

// Which axis is meant where none is named: one rule for operations, opening, plots and plugins.

#include <string_view>

#include "engine/tensor/tensor.h"

namespace td {

/// What an axis stands for, as its unit, name and labels tell.
enum class Role {
  none,
  time,
  frequency,
  row,       ///< Of a table.
  space,     ///< Named x, y or z, or kx, ky or kz.
  measured,  ///< Anything else that has a unit, such as a wavelength.
  channel,   ///< Things side by side that have no order: channels, columns, components or labels.
};

Role roleOf(const Axis& axis);
/// Whether no axis has a name, coordinates or labels, as in an array from NumPy.
bool isBare(const Description& data);

/// The axis called "sample", or else the first with labels, or else the first.
int likelySamples(const Description& data);

/// The options that draw what has axes called x and y as a picture, however small. Otherwise none.
Value::Map pictureOptions(const Description& data);

/// Up to this many elements are more likely to be channels than samples.
inline constexpr std::int64_t mostChannels = 8;

struct AxisChoice {
  int axis;
  int rival = -1;  ///< Another that could as well be meant, if there is one.

  /// For what cannot ask, such as a plot: the longer of the two.
  int likelier(const Description& data) const {
    return rival >= 0 && data.axes[rival].size > data.axes[axis].size ? rival : axis;
  }
};

/// Among `candidates`, of which there is at least one. `preferred` is time or frequency.
AxisChoice chooseAxis(const Description& data, AxisList candidates, Role preferred = Role::time);

/// That choice among all axes. Where it is in doubt, throws an InputError that names both, and `remedy`.
int defaultAxis(const Description& data, Role preferred = Role::time, std::string_view remedy = "give axis=");

}  // namespace td
