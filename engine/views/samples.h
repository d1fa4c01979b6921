#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "engine/tensor/computed.h"
#include "engine/views/texts.h"
#include "engine/views/view_plan.h"

namespace td {

inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// The lowest and highest of some values. NaN counts as absent.
struct Extremes {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  static Extremes of(std::span<const double> values);
  bool empty() const { return low > high; }
  void add(double value) { add(Extremes{value, value}); }
  void add(const Extremes& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }
  /// A range with some width that holds them, with `margin` of it to spare at each end.
  Range range(bool logarithmic, double margin) const;
};

/// The rows × columns of a tensor that a view shows, wherever they are stored.
Array planeOf(const Tensor& data, const ViewPlan& plan);

/// The unit of those values: the data's, or that of the only column that is shown.
Unit unitShown(const Description& data, const ViewPlan& plan);

/// That plane with rising coordinates, and with the part of its values that is drawn. Pictures and exported
/// data both take their values from here.
class Samples {
 public:
  Samples(const Tensor& data, const ViewPlan& plan, const Progress& progress);

  const Axis& columns() const { return columns_; }
  /// The upright axis of an image, or one entry for each line.
  const Axis& rows() const { return rows_; }
  std::int64_t count() const { return plane_.size(); }
  const Ruler& values() const { return values_; }
  bool isInDecibels() const { return decibelsPerDecade_ > 0; }
  std::string labelOfRow(std::int64_t row) const { return labelOf(rows_, row); }

  /// Fills `out` row by row. What cannot be drawn on the scale is NaN.
  void read(Span rows, Span columns, std::vector<double>& out, const Progress& progress = {}) const;
  /// What `read` gave, in the unit of `values`. Decibels are left until now, when most samples have been
  /// reduced away; the order of values is the same before and after.
  double scaled(double value) const {
    return decibelsPerDecade_ > 0 ? decibelsPerDecade_ * std::log10(value) : value;
  }
  Extremes scaled(const Extremes& ends) const {
    return ends.empty() ? ends : Extremes{scaled(ends.low), scaled(ends.high)};
  }
  double valueAt(std::int64_t row, std::int64_t column) const;

  /// Of what `read` gives, over the plane or a spread sample of it.
  Extremes extremes(bool sampled, const Progress& progress) const;

  /// The values within `framing` of the rows that `plan` has chosen, as rows × columns, with their axes.
  /// Those that the scale cannot draw are kept.
  Tensor drawn(const ViewPlan& plan, const Framing& framing, const Progress& progress) const;

  /// Evenly spread rows and columns, at most `most` of each.
  Samples thinned(std::int64_t most, const Progress& progress) const;

  /// Calls `visit` from several threads with blocks that cover the plane, or with a spread sample of them.
  /// Returns the share of the plane that it covered.
  double forEachBlock(bool sampled, const Progress& progress,
                      const std::function<void(Span, Span)>& visit) const;

 private:
  void readPart(Span rows, Span columns, std::vector<double>& out, const Progress& progress) const;
  void narrow(int axis, Axis& coordinates, const Range& range);
  void pick(const std::vector<std::int64_t>& rows, const Progress& progress);
  void putInOrder(int axis, Axis& coordinates, const Progress& progress);

  Array plane_;
  Axis rows_{.size = 1};
  Axis columns_{.size = 1};
  Ruler values_;
  Part part_;
  double decibelsPerDecade_ = 0;
};

Ruler rulerFor(const Axis& axis, Scale scale);

}  // namespace td
