#pragma once

#include <cmath>
#include <limits>

#include "ui/plots/frame.h"

namespace td {

/// The lowest and highest of some values. NaN counts as absent.
struct Extremes {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  bool empty() const { return low > high; }
  void add(double value) { add(Extremes{value, value}); }
  void add(const Extremes& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }
  /// A range with some width that holds them, with `margin` of it to spare at each end.
  Range range(bool logarithmic, double margin) const;
};

/// The point `fraction` of the way along a range, as it appears on the screen.
double along(const Range& range, double fraction, bool logarithmic);

/// The plane of a tensor that a view shows, with rising coordinates and the values as they are drawn.
class Samples {
 public:
  Samples(const Tensor& data, const ViewPlan& plan, const Progress& progress);

  const Axis& columns() const { return columns_; }
  /// The upright axis of an image, or one entry for each line.
  const Axis& rows() const { return rows_; }
  const Ruler& values() const { return values_; }

  /// Fills `out` row by row. What cannot be drawn on the scale is NaN.
  void read(std::int64_t firstRow, std::int64_t rowCount, std::int64_t firstColumn, std::int64_t columnCount,
            std::vector<double>& out) const;

 private:
  void putInOrder(int axis, Axis& coordinates, const Progress& progress);

  Array plane_;
  Axis rows_{.size = 1};
  Axis columns_{.size = 1};
  Ruler values_;
  Part part_;
  Scale scale_;
  double decibelsPerDecade_;
};

Ruler rulerFor(const Axis& axis, Scale scale);

}  // namespace td
