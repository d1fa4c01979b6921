#include "engine/tensor/tensor.h"

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/tensor/kind.h"

namespace td {

Description Description::plain(const Shape& shape, DType type) {
  Description description{.type = type};
  for (const std::int64_t extent : shape) description.axes.push_back({.size = extent});
  return description;
}

Shape Description::shape() const {
  Shape extents(axes.size());
  std::ranges::transform(axes, extents.begin(), &Axis::size);
  return extents;
}

bool Description::isKnown() const {
  return std::ranges::count(axes, unknownExtent, &Axis::size) == 0;
}

bool Description::isPower() const {
  return Kind::of(*this).order == 2;
}

int Description::axisOfUnits() const {
  const auto found = std::ranges::find_if(axes, [](const Axis& axis) { return axis.units != nullptr; });
  return found == axes.end() ? -1 : static_cast<int>(found - axes.begin());
}

void Description::settleUnits() {
  const int first = axisOfUnits();
  if (first < 0) return;
  auto units = std::exchange(axes[first].units, nullptr);
  if (axisOfUnits() >= 0 || !unit.empty() || units->empty()) units = nullptr;
  for (Axis& axis : axes) axis.units = nullptr;
  if (units && std::ranges::count(*units, units->front()) == std::ssize(*units)) {
    unit = units->front();
  } else {
    axes[first].units = std::move(units);
  }
}

int Description::axisForKey(const std::string& key) const {
  const bool position =
      !key.empty() && std::ranges::all_of(key, isDigit) && std::ranges::count(axes, key, &Axis::name) == 0;
  return axisIndex(position ? parseLiteral(key) : Value(key));
}

int Description::axisIndex(const Value& reference) const {
  if (reference.is<std::string>()) {
    const auto found = std::ranges::find(axes, reference.text(), &Axis::name);
    if (found != axes.end() && !found->name.empty()) return static_cast<int>(found - axes.begin());
    // A table's rows become its time once it has a rate, and the steps and plots that name them must follow.
    if (reference.text() == "row" && !axes.empty() && axes[0].isTime()) return 0;
  } else if (const std::int64_t position = reference.integer(); position >= -rank() && position < rank()) {
    return static_cast<int>(position < 0 ? position + rank() : position);
  }
  if (axes.empty()) throw InputError("no axis {}: the input is a scalar", briefLiteral(reference));
  std::vector<std::string> names(axes.size());
  for (int index = 0; index < rank(); ++index) {
    names[index] = axes[index].name.empty() ? std::to_string(index) : axes[index].name;
  }
  throw InputError("no axis {}; choose {}", briefLiteral(reference), alternatives(names));
}

AxisList Description::axisIndices(const Value& references) const {
  if (!references.is<Value::List>()) return {axisIndex(references)};
  AxisList indices;
  for (const Value& reference : references.list()) {
    const int index = axisIndex(reference);
    if (std::ranges::count(indices, index) > 0)
      throw InputError("axis {} is given twice", literal(reference));
    indices.push_back(index);
  }
  return indices;
}

Value Description::axisReference(int index) const {
  return axes.at(index).name.empty() ? Value(index) : Value(axes[index].name);
}

std::string Description::unusedAxisName(const std::string& wanted) const {
  std::string name = wanted;
  for (int number = 2; !name.empty() && std::ranges::count(axes, name, &Axis::name) > 0; ++number) {
    name = fmt::format("{}_{}", wanted, number);
  }
  return name;
}

void Description::validate() const {
  if (isKnown()) byteCount(shape(), type);
  for (const Axis& axis : axes) {
    if (!axis.name.empty() && std::ranges::count(axes, axis.name, &Axis::name) > 1) {
      throw InputError("two axes are named {}; names must differ", literal(axis.name));
    }
  }
}

Tensor::Tensor(Array array, Description description, std::shared_ptr<const Detail> detail)
    : array_(std::move(array)), description_(std::move(description)), detail_(std::move(detail)) {
  description_.isLazy = array_.isInFile();
  description_.settleUnits();
  description_.validate();
  if (array_.shape() != description_.shape() || array_.type() != description_.type ||
      array_.storage()->device != description_.device) {
    throw InputError("the data are {} {} on {}, but are described as {} on {}", shapeText(array_.shape()),
                     nameOf(array_.type()), array_.storage()->device, summaryText(description_),
                     description_.device);
  }
}

Tensor::Tensor(const Array& array)
    : array_(array), description_(Description::plain(array.shape(), array.type())) {
  description_.device = array.storage()->device;
  description_.isLazy = array.isInFile();
}

std::string summaryText(const Description& description) {
  if (description.isOpaque) return "not known yet";
  return fmt::format("{} {}", shapeText(description.shape()), nameOf(description.type));
}

std::string summaryText(const Axis& axis) {
  std::string opening = (axis.name.empty() ? "(unnamed)" : axis.name) + ": " +
                        (axis.size == unknownExtent ? "not known yet" : std::to_string(axis.size));
  if (axis.labels) return opening + ", labelled " + alternatives(*axis.labels, " and ");
  if (axis.size == 0 || !axis.isCalibrated()) return opening;
  const Axis ordered = axis.rolled(axis.roll);
  const std::string unit = axis.unit.empty() ? "" : " " + axis.unit.text();
  return fmt::format("{}, from {:.9g} to {:.9g}{} in {}{}", opening, ordered.coordinate(0),
                     ordered.coordinate(axis.size - 1), unit,
                     axis.uneven ? "uneven steps" : fmt::format("steps of {:.9g}", axis.spacing),
                     axis.roll != 0 ? ", wrapped" : "");
}

}  // namespace td
