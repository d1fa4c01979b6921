#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "engine/workspace/step.h"

namespace td {

enum class ViewId : int {};

/// A plot as plain data. The screen and exported figures both draw from it.
struct View {
  Output source;
  Arguments options;  ///< Only those that differ from their defaults.
};

const Parameters& viewParameters();

enum class Scale { linear, log, decibels };
enum class Part { magnitude, phase, real, imaginary };

struct Range {
  double low;
  double high;
  bool operator==(const Range&) const = default;
};

/// A view's options, checked against its data and with the defaults worked out.
struct ViewPlan {
  /// Throws InputError.
  ViewPlan(const Description& data, const Arguments& options);

  bool image = false;
  std::string title;
  int x = -1;  ///< −1 for a scalar.
  /// The axis up an image, or the one that has a line for each element. −1 for none.
  int y = -1;
  /// The position along each other axis.
  std::map<int, std::int64_t> at;
  Part part = Part::real;
  Scale xScale = Scale::linear;
  Scale yScale = Scale::linear;      ///< Of an image's upright axis.
  Scale valueScale = Scale::linear;  ///< Of a line's upright axis, or of an image's colours.
  std::optional<Range> xRange;
  std::optional<Range> yRange;

  bool operator==(const ViewPlan&) const = default;
};

inline constexpr double millimetresPerInch = 25.4;

struct FigureRequest {
  Tensor data;
  Results marks;  ///< Null, or the positions to mark along the lines as its first output.
  Arguments options;
  std::filesystem::path path = {};
  double widthMillimetres = 0;
  double heightMillimetres = 0;
  double dotsPerInch = 0;

  /// With its file, and `size_mm` and `dpi` from `size` or their defaults. Throws InputError.
  FigureRequest savedAs(const std::filesystem::path& file, const Arguments& size = {}) const;
};

/// The engine cannot draw, so the program that can says how.
void setFigureWriter(std::function<void(const FigureRequest&)> writer);
/// Throws UnsupportedError where there is no writer.
void saveFigure(const FigureRequest& request);

}  // namespace td
