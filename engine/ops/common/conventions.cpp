#include "engine/ops/common/conventions.h"

#include <algorithm>
#include <array>

#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {

void declareAxis(Declaration& d, AxisSetting& axis) {
  d.parameter(
      axis, "axis", "Axis",
      "The axis to work along, by name or position. By default time, frequency or a table's rows, else the "
      "only long one; never channels.");
}

void declareAxes(Declaration& d, AxesSetting& axes) {
  d.parameter(axes, "axis", "Axis", "The axis to work along, or several. By default as for any signal.")
      .oneOrSeveral(ParameterType::axis);
}

void declarePosition(Declaration& d, AxisSetting& axis) {
  d.parameter(axis, "axis", "Axis", "The axis, by name or position.");
}

void declareDiagonal(Declaration& d, std::int64_t& offset, const char* name) {
  d.parameter(offset, name, "Offset", "Above the main diagonal, or below it if negative.");
}

Description derivedFrom(const Description& input, DType type) {
  Description output = input;
  output.type = type;
  std::erase_if(output.attributes, [](const auto& entry) {
    constexpr std::array<std::string_view, 8> lasting{"kind",    "degree", "form",       "reference",
                                                      "carrier", "vector", "difference", "weighting"};
    return std::ranges::count(lasting, entry.first) == 0;
  });
  if (Kind::of(input).form == Kind::Form::weight) Kind{.stated = false}.writeTo(output);
  // A product of plain numbers that is treated as a signal is as likely to be one under a window.
  if (input.unit.empty() && Kind::of(input).form == Kind::Form::product) Kind::unknown().writeTo(output);
  return output;
}

void raiseUnit(Description& output, const Description& input, double exponent) {
  const Kind kind = exponent == 0 ? Kind{.stated = false} : Kind::of(input).raised(exponent);
  output.unit = exponent == 1 ? input.unit : input.unit.power(exponent);
  if (exponent != 1) markAsDifference(output);
  kind.writeTo(output);
}

void multiplyUnits(Description& output, const Description& x, const Description& y, int exponent) {
  const Kind kind = kindOfProduct(x, y, exponent);
  output.unit = exponent == 1 ? x.unit * y.unit : x.unit / y.unit;
  if (!isTemperature(x.unit) && !isTemperature(y.unit)) markAsDifference(output);
  if (kind.degree != 1) output.attributes.erase("conjugated");
  kind.writeTo(output);
}

void shareUnit(Description& output, const Description& x, const Description& y) {
  if (!x.unit.empty() && !y.unit.empty() && x.unit != y.unit)
    throw InputError("the units {} and {} differ", literal(x.unit.text()), literal(y.unit.text()));
  const Kind kind = commonKind(x, y);
  output.unit = x.unit.empty() ? y.unit : x.unit;
  kind.writeTo(output);
}

Value::Map sharedAttributes(const std::vector<Description>& inputs) {
  Value::Map shared;
  for (const Description& input : inputs) {
    for (const auto& entry : input.attributes) {
      const auto contradicts = [&](const Description& other) {
        return other.rank() >= input.rank() && other.attributes.contains(entry.first) &&
               other.attributes.at(entry.first) != entry.second;
      };
      if (std::ranges::none_of(inputs, contradicts)) shared.insert(entry);
    }
  }
  for (const Description& input : inputs) {
    const Value& own = lookUp(input.attributes, "weighting");
    const auto differs = [&](const Description& other) {
      return other.rank() > 0 && other.unit == input.unit && lookUp(other.attributes, "weighting") != own;
    };
    if (!own.isNone() && std::ranges::any_of(inputs, differs)) shared["weighting"] = "partly";
  }
  return shared;
}

Description combined(const std::vector<Description>& inputs) {
  Description output = inputs[0];
  for (const Description& input : inputs) {
    shareUnit(output, output, input);
    output.type = promote(output.type, input.type);
  }
  const Kind kind = Kind::of(output);
  output.attributes = sharedAttributes(inputs);
  kind.writeTo(output);
  if (std::ranges::any_of(inputs, [&](const Description& input) { return input.type != output.type; }))
    output.type = kernelType(output.type);
  return output;
}

void requireOrder(DType type) {
  if (isComplex(type)) throw InputError("complex values have no order; take abs or real first");
}

bool isInDegrees(const Description& data) {
  return data.unit.inRadians().value_or(1) != 1;
}

void declareType(Declaration& d, DType& type, bool anyType) {
  Value::List names{"float64", "float32", "complex128", "complex64"};
  for (int index = 0; anyType && index <= static_cast<int>(DType::float16); ++index)
    names.emplace_back(std::string(nameOf(static_cast<DType>(index))));
  d.parameter(type, "dtype", "Type", "The type of the result.").among(names);
}

void appendAxis(Description& description, Axis axis) {
  axis.name = description.unusedAxisName(axis.name);
  description.axes.push_back(std::move(axis));
}

}  // namespace td
