#pragma once

#include "engine/tensor/axis.h"
#include "engine/tensor/shape.h"

namespace td::tiff {

/// How consecutive pages form one array.
struct Stack {
  std::vector<Axis> leading = {};  ///< The axes along which pages lie, slowest first.
  Axis y = {.name = "y"};          ///< These two have no size yet.
  Axis x = {.name = "x"};
  Shape whole = {};              ///< In place of all those, where only a shape is stated.
  std::string description = {};  ///< Ours.

  std::int64_t pages() const;
};

/// What ImageJ, OME or tifffile say in the description of the first page; nothing for any other text.
/// `across` and `down` are that page's resolution. Throws FileError or InputError for one that is damaged.
std::vector<Stack> stacksDescribedBy(std::string_view text, double across, double down);

/// The value of a line "name=value" in ImageJ's description, or nothing.
std::string_view imageJField(std::string_view text, std::string_view name);
/// ImageJ keeps its description in ASCII.
Unit imageJUnit(std::string_view text);

/// The JSON that tifffile reads a shape from, with our description beside it.
std::string shapeDescription(const Shape& shape, const std::string& description);

/// Leaves the axis uncalibrated unless `step` is a usable number.
void calibrate(Axis& axis, std::optional<double> step, std::string_view unit);

}  // namespace td::tiff
