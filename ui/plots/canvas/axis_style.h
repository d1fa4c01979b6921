#pragma once

#include "ui/common/theme.h"
#include "ui/plots/frame.h"

class QCPAxis;

namespace td {

/// QCustomPlot takes no range beyond 1e250 or narrower than 1e−280. Such a ruler reaches it in units of a
/// power of ten, or as its exponents.
struct AxisScale {
  explicit AxisScale(const Ruler& ruler = {});

  double operator()(double value) const { return inExponents ? std::log10(value) : value / unit; }
  void setRange(QCPAxis* axis, const Range& range) const;

  double unit = 1;
  bool inExponents = false;
};

/// Gives an axis the ruler's scale, range, label and ticks, in the theme's colours.
AxisScale styleAxis(QCPAxis* axis, const Ruler& ruler, const Theme& theme);

}  // namespace td
