#pragma once

#include <functional>
#include <optional>

#include "engine/tensor/snapshots.h"
#include "engine/views/notes.h"
#include "engine/views/ruler.h"
#include "engine/views/view_kind.h"

namespace td {

const Parameters& viewParameters();
/// Whether an option says where a plot is, and not what it draws.
bool isPlacement(const std::string& option);

// Each in the order of its option's choices.
enum class Scale { linear, log, decibels };
enum class Part { magnitude, phase, real, imaginary };
enum class ColourMap { sequential, magma, gray, diverging, cyclic };
enum class LegendPlace { none, topRight, topLeft, bottomLeft, bottomRight, automatic };

/// What a view shows of its data and marks on it. A range that is left out fits the data.
struct Framing {
  std::optional<Range> x = {};
  std::optional<Range> y = {};
  std::optional<Range> colours = {};
  std::vector<double> cursors = {};
  std::vector<double> cursorHeights = {};  ///< On an image.
  double fundamental = 0;                  ///< Its multiples are marked, unless it is 0.
  std::vector<double> sidebands = {};      ///< A centre, and the spacing of the marks on both sides of it.
  int peaks = 0;
  int bins = 0;
  std::optional<Range> right = {};
  std::vector<Note> notes = {};
  Value::List waitingNotes = {};  ///< The entries of those that were placed in other units.

  bool operator==(const Framing&) const = default;
};

/// The user's wording and colours. What is empty is left to the plot.
struct Look {
  std::string xLabel = {};
  std::string yLabel = {};
  std::string rightLabel = {};
  std::string colourLabel = {};
  LegendPlace legend = LegendPlace::automatic;
  std::vector<std::string> labels = {};
  std::vector<std::uint32_t> colours = {};  ///< As 0xRRGGBB.
  ColourMap map = ColourMap::sequential;

  bool operator==(const Look&) const = default;
};

/// A view's options, checked against its data and with the defaults worked out.
struct ViewPlan {
  /// Throws InputError.
  ViewPlan(const Description& data, const Arguments& options);
  /// Nothing if the options do not fit the data, which may have changed since they were given.
  static std::optional<ViewPlan> ifFitting(const Description& data, const Arguments& options);

  /// The plan by which `other` is drawn over `data`. Throws InputError if their axes do not go together.
  ViewPlan forOverlay(const Description& data, const Description& other) const;

  const ViewKind* kind = nullptr;
  std::string title;
  int x = -1;  ///< −1 for a scalar.
  /// The axis up an image or down a table, or the one that has a line for each element. −1 for none.
  int y = -1;
  /// The axis that has a tile or a colour for each element. −1 for none.
  int z = -1;
  /// The position along each other axis, and along `z`.
  std::map<int, std::int64_t> at;
  /// The elements of `z` or else `y` that are drawn, where it is not all of them.
  std::vector<std::int64_t> chosen;
  Part part = Part::real;
  bool partIsGiven = false;
  Scale xScale = Scale::linear;
  Scale yScale = Scale::linear;      ///< Of the upright axis, where that does not show the values.
  Scale valueScale = Scale::linear;  ///< Of the values: the height of a line, or the colours of an image.
  double perDecade = 0;              ///< 10 or 20 where the values are drawn in decibels.
  /// The names of the lines on the second upright axis. Nothing leaves that to their units.
  std::optional<std::vector<std::string>> right;
  std::vector<double> levels;
  /// On an image with square pixels, how many units across are as long as one unit up. Otherwise 0.
  double aspect = 0;
  bool hasScaleBar = false;
  bool labelsPoints = false;
  std::string colourBy;
  /// What the drawn values are multiplied by, or in decibels have added, for the ends of their confidence
  /// band.
  std::optional<std::pair<double, double>> confidence;
  /// Those that the data bring: their labels and limits.
  std::vector<Note> labels;
  Framing framing;
  Look look;

  /// The unit of a plain number in the options for that side.
  Unit unitOn(const Description& data, ValueSide side) const;

  /// For a kind that sets two columns against each other. Returns false if there are not two.
  bool choosePair(const Description& data);

  bool operator==(const ViewPlan&) const = default;

 private:
  void placeAxes(const Description& data, const Arguments& bound);
  void chooseElements(const Description& data, const Value& given);
  void setScales(const Description& data, const Arguments& bound);
  void setProportions(const Description& data, const Arguments& bound);
  void addLabels(const Description& data);
  void readAmounts(const Description& data, Arguments& bound) const;
};

/// `options` without those that name axes or elements which `data` no longer has.
Arguments fittedOptions(const Description& data, const Arguments& options);

/// Throws InputError where a number in `show` or `at` of `changes` is one element's position and another's
/// label.
void requireClearElements(const Description& data, const ViewPlan& plan, const Arguments& changes);
/// What stands for an element in those options beyond doubt.
Value elementReference(const Axis& axis, std::int64_t position);

/// The coordinates that are in view along the axis that `data` has pooled, if it has fewer than `count`
/// elements there and its Detail has more.
std::optional<Range> pooledRange(const Tensor& data, const ViewPlan& plan, const Framing& framing,
                                 std::int64_t count);

/// The values that a view draws.
struct ViewData {
  struct Series {
    std::string name;
    Tensor tensor;
  };
  std::vector<Series> series;  ///< The view's own data, and then its overlays.
  Results marks = {};          ///< Null, or the positions to mark along the lines as its first output.

  const Tensor& main() const { return series.at(0).tensor; }
};

/// One tensor's lines, or one image among several.
struct Layer {
  std::string name;
  Tensor tensor;
  ViewPlan plan;
};
inline constexpr std::int64_t mostColouredMaps = 3;
/// The view's own data, for each element of `z` if it has that, and then its overlays.
std::vector<Layer> layersOf(const ViewData& data, const ViewPlan& plan);

/// The value that colours each point of a scatter, from a table or a line that has its elements in any order.
/// `plan` is the table's. NaN for those that it lacks.
std::vector<double> pointColours(const Axis& points, const Tensor& table, const ViewPlan& plan,
                                 const Progress& progress);
/// That plan. Throws InputError.
ViewPlan colouringPlan(const Axis& points, const Description& table, const std::string& column);

/// Whether `name` stands for that element, by its label with or without the unit.
bool namesElement(const std::string& name, const Axis& axis, std::int64_t position);

}  // namespace td
