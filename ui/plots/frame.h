#pragma once

#include <QColor>
#include <QImage>
#include <QLineF>

#include "engine/views/view_plan.h"

class QPainter;

namespace td {

/// One sample, taken from the data. `y` is where it is drawn.
struct Reading {
  double x;
  double y;
  double value;
  std::string series = {};
  std::optional<Unit> unit = {};      ///< Of the value, where the frame's ruler does not give it.
  std::optional<double> summit = {};  ///< Where the peak lies, if the sample is the highest of one.
};

struct Curve {
  enum class Style {
    line,
    envelope,  ///< The lowest and highest sample in each pixel column, and not the samples themselves.
    points,
    bars,     ///< The outline of a histogram.
    columns,  ///< A bar for each sample.
  };

  std::string label;
  Style style = Style::line;
  std::vector<double> x = {};
  std::vector<double> y = {};       ///< NaN makes a gap.
  std::vector<Reading> marks = {};  ///< Those in view, the highest first.
  QColor colour = {};               ///< The user's, in place of the theme's.
};

struct Raster {
  QImage image = {};
  Range x = {0, 1};  ///< The outer edges.
  Range y = {0, 1};
  /// The range of all but the lowest and highest hundredth of the values in view.
  std::optional<Range> bulk = {};
  bool isDensity = false;  ///< Its colours count points, and are no values of the data.
};

struct Contour {
  QColor colour;
  std::vector<QLineF> pieces;
};

/// Shaded between two heights at each of some places.
struct Shade {
  std::vector<double> x = {};
  std::vector<double> low = {};
  std::vector<double> high = {};
  std::optional<std::size_t> curve = {};  ///< Whose colour it has. Otherwise it dims an image.
};

/// An upright line that marks a place.
struct Guide {
  double x;
  std::string text;
  std::size_t colour;  ///< Among those of the theme's lines.
  bool isMain;         ///< It says where it is, and the others are dotted.
};

struct Mapping;
struct Theme;

/// A plot reduced to its pixels' worth of data: all that a canvas needs, on the screen or in a file.
struct Frame {
  Ruler x = {};
  Ruler y = {};
  int columns = 0;  ///< The pixels across that it was made for.
  std::vector<Curve> curves = {};
  std::optional<Ruler> right = {};    ///< A second upright axis. Its curves come in the coordinates of `y`.
  std::optional<Ruler> colours = {};  ///< Set for an image.
  ColourMap map = ColourMap::sequential;
  Raster raster = {};
  std::vector<Contour> contours = {};  ///< For a figure, in place of the raster that they are drawn on.
  bool hasColourBar = true;
  bool hasScaleBar = false;
  std::vector<Reading> captions = {};  ///< The `series` of each is written there.
  /// Of a scatter, where they are drawn one by one. `value` is the coordinate of the element, and `series`
  /// its label.
  std::vector<Reading> points = {};
  std::vector<Reading> cursors = {};
  double fundamental = 0;
  std::vector<Guide> guides = {};
  std::vector<Shade> shades = {};
  std::vector<Note> labels = {};  ///< Those of the data.
  LegendPlace legend = LegendPlace::automatic;
  bool sampled = false;     ///< It is an estimate from a part of the data.
  std::string remark = {};  ///< Why there is nothing to see.
  /// A kind's own drawing, in place of the axes and their grid.
  std::function<void(QPainter&, const Frame&, const Mapping&, const Theme&)> paint = {};

  /// Whether colours fill the plot, so that what is drawn over it must be white.
  bool isCovered() const { return colours && contours.empty() && points.empty(); }
};

/// The part of a plot that is wanted.
struct Viewport {
  int width;
  int height;
  Framing framing = {};

  bool operator==(const Viewport&) const = default;
};

}  // namespace td
