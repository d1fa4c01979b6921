#pragma once

#include <algorithm>

#include "engine/base/parameter.h"
#include "engine/tensor/tensor.h"

namespace td {

struct ViewPlan;

/// Where a plot shows its values, after their part and scale. With none, they are taken as they are.
enum class ValueSide { none, up, across, colours };

/// A kind of plot, in the terms that options, gestures, menus and exports go by. What draws it is in
/// ui/plots/kinds.
struct ViewKind {
  std::string name;
  std::string label;
  /// The options that bear on it, beside those that no kind names.
  std::vector<std::string> options = {};
  ValueSide values = ValueSide::none;
  /// 1 if the coordinates of `x` run across, and 2 if those of `y` run up as well. They can be selected.
  int coordinateAxes = 0;
  bool hasSeries = false;  ///< `y` chooses among curves, and is no side of a plane.
  bool isText = false;
  bool isTiled = false;  ///< It has a small image for each element of `z`.
  bool takesOverlays = false;
  /// Checks and completes a plan whose axes and scales are set. `bound` has every option.
  void (*settle)(ViewPlan& plan, const Description& data, const Arguments& bound) = nullptr;

  bool takes(const std::string& option) const { return std::ranges::count(options, option) > 0; }
  /// Whether its two sides are alike, and so zoom together.
  bool isMap() const { return !isText && (values == ValueSide::none || values == ValueSide::colours); }
};

/// `options`, and those of two axes with scales.
std::vector<std::string> withAxes(std::vector<std::string> options);

const std::vector<ViewKind>& viewKinds();
const ViewKind& viewKindNamed(const std::string& name);

}  // namespace td
