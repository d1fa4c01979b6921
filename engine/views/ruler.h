#pragma once

#include <cmath>
#include <memory>

#include "engine/tensor/units/unit.h"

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

  /// The value that lies `fraction` of the way from the low end of the range, and back.
  double at(double fraction) const {
    return logarithmic ? std::exp(std::lerp(std::log(range.low), std::log(range.high), fraction))
                       : std::lerp(range.low, range.high, fraction);
  }
  double fractionOf(double value) const {
    return logarithmic ? std::log(value / range.low) / std::log(range.high / range.low)
                       : (value - range.low) / (range.high - range.low);
  }
};

}  // namespace td
