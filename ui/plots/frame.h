#pragma once

#include "engine/workspace/view.h"

namespace td {

/// One side of a plot, or its colour bar.
struct Ruler {
  std::string name = {};
  Unit unit = {};
  bool logarithmic = false;
  bool wholeNumbers = false;
  Range range = {0, 1};
};

struct Curve {
  std::string label;
  std::vector<double> x;
  std::vector<double> y;  ///< NaN makes a gap.
  /// Whether these are the lowest and highest sample in each pixel column, and not the samples themselves.
  bool envelope = false;
  struct Mark {
    double x;
    double y;
  };
  std::vector<Mark> marks = {};  ///< Those in view, the highest first.
};

/// Cells of equal size on the screen, bottom row first.
struct Raster {
  int width = 0;
  int height = 0;
  Range x = {0, 1};  ///< The outer edges.
  Range y = {0, 1};
  std::vector<double> cells = {};
};

/// A plot reduced to its pixels' worth of data: all that a canvas needs, on the screen or in a file.
struct Frame {
  Ruler x;
  Ruler y;
  std::vector<Curve> curves;
  std::optional<Ruler> colours;  ///< Set for an image.
  Raster raster;
  std::string remark;  ///< Why there is nothing to see.
};

/// The part of a plot that is wanted. A range that is left out fits the data.
struct Viewport {
  int width;
  int height;
  std::optional<Range> x;
  std::optional<Range> y;

  bool operator==(const Viewport&) const = default;
};

}  // namespace td
