#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "engine/tensor/axis.h"

namespace td {

struct Range {
  double low;
  double high;
  bool operator==(const Range&) const = default;
};

/// One side of a plot, or its colour bar.
struct Ruler {
  std::string name = {};
  Unit unit = {};
  bool logarithmic = false;
  bool wholeNumbers = false;
  Range range = {0, 1};
  std::shared_ptr<const std::vector<std::string>> labels = {};  ///< For the coordinates 0, 1, 2 and so on.
  bool downward = false;   ///< It runs from the top, as the rows of a matrix or a photograph do.
  std::string label = {};  ///< The user's, in place of `name`.
  std::shared_ptr<const UnevenCoordinates> places = {};  ///< Of the labels, where they lie elsewhere.

  /// The value that lies `fraction` of the way from the low end of the range, and back.
  double at(double fraction) const {
    using Limits = std::numeric_limits<double>;
    return std::clamp(logarithmic ? std::exp(std::lerp(std::log(range.low), std::log(range.high), fraction))
                                  : std::lerp(range.low, range.high, fraction),
                      logarithmic ? Limits::denorm_min() : Limits::lowest(), Limits::max());
  }
  double fractionOf(double value) const {
    // Neither the ratio nor the difference of two finite numbers need be finite.
    if (logarithmic)
      return (std::log(value) - std::log(range.low)) / (std::log(range.high) - std::log(range.low));
    return (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2);
  }
};

}  // namespace td
