#include "engine/ops/conventions.h"

#include <algorithm>
#include <array>

#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {

Parameter axisParameter() {
  return {"axis", "Axis", ParameterType::axis,
          "The axis to work along, by name or position. By default the only long one, else time or "
          "frequency, else "
          "the last."};
}

int signalAxis(const Description& input, const Value& given, Prefer preference) {
  if (!given.isNone()) return input.axisIndex(given);
  if (input.axes.empty()) throw InputError("the input is a scalar, which has no axis");
  using Test = bool (*)(const Axis&);
  std::array<Test, 3> tests{[](const Axis& axis) { return axis.size > 1; },
                            [](const Axis& axis) { return axis.isTime(); },
                            [](const Axis& axis) { return axis.isFrequency(); }};
  if (preference == Prefer::frequency) std::swap(tests[1], tests[2]);
  for (const Test test : tests) {
    if (std::ranges::count_if(input.axes, test) == 1) {
      return static_cast<int>(std::ranges::find_if(input.axes, test) - input.axes.begin());
    }
  }
  return input.rank() - 1;
}

Description derivedFrom(const Description& input, DType type) {
  Description output = input;
  output.type = type;
  std::erase_if(output.attributes,
                [](const auto& entry) { return entry.first != "kind" && entry.first != "carrier"; });
  return output;
}

void raiseUnit(Description& output, const Description& input, double exponent) {
  if (exponent == 1) {
    output.unit = input.unit;
    return;
  }
  output.unit = input.unit.power(exponent);
  output.attributes.erase("kind");
  output.attributes.erase("reference");
  if (!input.isLevel() && std::abs(exponent) * (input.isPower() ? 2 : 1) == 2)
    output.attributes["kind"] = "power";
}

Unit commonUnit(const Description& first, const Description& second) {
  if (!first.unit.empty() && !second.unit.empty() && first.unit != second.unit) {
    throw InputError("the units {} and {} differ", literal(first.unit.text()), literal(second.unit.text()));
  }
  return first.unit.empty() ? second.unit : first.unit;
}

Description combined(const std::vector<Description>& inputs) {
  Description output = inputs[0];
  for (const Description& input : inputs) {
    output.unit = commonUnit(output, input);
    output.type = promote(output.type, input.type);
  }
  if (std::ranges::any_of(inputs, [&](const Description& input) { return input.type != output.type; }))
    output.type = kernelType(output.type);
  return output;
}

void requireOrder(DType type) {
  if (isComplex(type)) throw InputError("complex values have no order; take abs or real first");
}

bool isInDegrees(const Description& data) {
  return lowerCase(data.unit.text()).starts_with("deg") || data.unit.text() == "°";
}

Parameter positionalAxisParameter() {
  return {"axis", "Axis", ParameterType::axis, "The axis, by name or position.", 0};
}

Parameter typeParameter(bool anyType) {
  Value::List names{"float64", "float32", "complex128", "complex64"};
  for (int index = 0; anyType && index <= static_cast<int>(DType::float16); ++index)
    names.emplace_back(std::string(nameOf(static_cast<DType>(index))));
  return {"dtype", "Type", ParameterType::choice, "The type of the result.", "float64", names};
}

void appendAxis(Description& description, Axis axis) {
  axis.name = description.unusedAxisName(axis.name);
  description.axes.push_back(std::move(axis));
}

Array Alignment::apply(std::size_t operand, const Array& array) const {
  const AxisList& own = sources.at(operand);
  Layout layout{.shape = {}, .strides = {}, .offset = array.layout().offset};
  for (Shape* values : {&layout.shape, &layout.strides}) values->reserve(axes.size() + array.rank());
  int used = 0;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    layout.shape.push_back(axes[index].size);
    layout.strides.push_back(own[index] < 0 || array.extent(own[index]) == 1 ? 0 : array.stride(own[index]));
    used += own[index] < 0 ? 0 : 1;
  }
  for (int axis = used; axis < array.rank(); ++axis) {
    layout.shape.push_back(array.extent(axis));
    layout.strides.push_back(array.stride(axis));
  }
  return {array.storage(), array.type(), layout};
}

Alignment align(const std::vector<Description>& operands, int coreRank) {
  const auto named = [](const Axis& axis) { return !axis.name.empty(); };
  const auto marked = [](const Axis& axis) { return axis.isCalibrated() || axis.labels; };
  const auto leadingRank = [&](const Description& operand) { return std::max(operand.rank() - coreRank, 0); };
  const bool byName = std::ranges::all_of(
      operands, [&](const Description& each) { return std::ranges::all_of(each.axes, named); });

  Alignment alignment;
  std::vector<Axis>& axes = alignment.axes;
  if (!byName) axes.resize(leadingRank(*std::ranges::max_element(operands, {}, leadingRank)), {.size = 1});
  alignment.sources.reserve(operands.size());
  for (const Description& operand : operands) {
    AxisList& sources = alignment.sources.emplace_back(highestRank * operands.size(), -1);
    for (int index = 0; index < leadingRank(operand); ++index) {
      const Axis& axis = operand.axes[index];
      const auto place = byName ? std::ranges::find(axes, axis.name, &Axis::name) - axes.begin()
                                : std::ssize(axes) - leadingRank(operand) + index;
      sources[place] = index;
      if (place == std::ssize(axes)) axes.push_back(axis);
      Axis& merged = axes[place];
      if (merged.size != axis.size && merged.size != 1 && axis.size != 1) {
        std::vector<std::string> shapes(operands.size());
        std::ranges::transform(operands, shapes.begin(),
                               [](const Description& each) { return shapeText(each.shape()); });
        throw InputError("the shapes {} do not broadcast", alternatives(shapes, " and "));
      }
      if (byName && merged.size == axis.size && marked(merged) && marked(axis) &&
          !merged.hasCoordinatesOf(axis)) {
        throw InputError(
            "the operands have different coordinates on axis {}; interp or calibrate can match them",
            literal(axis.name));
      }
      const bool saysMore = !marked(merged) && (marked(axis) || !named(merged));
      if (merged.size == axis.size ? saysMore : merged.size == 1) merged = axis;
    }
  }
  return alignment;
}

}  // namespace td
