#pragma once

// Tensors in words and figures, as the window and reports both show them.

#include "engine/base/progress.h"
#include "engine/tensor/tensor.h"

namespace td {

/// In row-major order. `exact` gives the shortest text that reads back as the same number.
std::vector<std::string> elementTexts(const Array& array, bool exact, const Progress& progress);
/// The one value of a tensor without axes, with its unit.
std::string scalarText(const Tensor& scalar);

/// The element at `index` of a tensor with one axis, with its unit.
std::string elementText(const Tensor& line, std::int64_t index);

/// "at most 4.5 mm/s". Empty if there are none.
std::string limitsText(const Description& data);

struct NamedValue {
  std::string element;  ///< Which one it is. Empty for the only one.
  double value;
  Unit unit;
};
/// All values of a small real tensor.
std::vector<NamedValue> valuesWithNames(const Tensor& data);

/// "time (s)".
std::string headingOf(const std::string& name, const Unit& unit);
inline std::string headingOf(const Axis& axis) {
  return headingOf(axis.name, axis.unit);
}
/// An element's label, or else its coordinate.
std::string coordinateText(const Axis& axis, std::int64_t index);
/// An element's label, or else the name of its axis with its coordinate and unit.
std::string labelOf(const Axis& axis, std::int64_t index);

/// Each a name and its value.
using Facts = std::vector<std::pair<std::string, std::string>>;
/// The shape, each axis, and what a spectrum or a level knows of how it was made.
Facts factsOf(const Description& data);
/// The same as lines.
std::string outcomeText(const Description& data);

struct TextTable {
  std::vector<std::vector<std::string>> rows;  ///< The first is the header.
  std::string remark = {};                     ///< What is left out.
};

/// The top left of a tensor with two axes at most, after a column of its coordinates.
TextTable tableOf(const Tensor& data, std::int64_t mostRows, std::int64_t mostColumns,
                  const Progress& progress);

}  // namespace td
