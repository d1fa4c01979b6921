// Elementwise operations on two or more inputs.
#include <algorithm>
#include <cmath>

#include "engine/base/literal.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/pairing.h"
#include "engine/ops/whole_numbers.h"

namespace td {
namespace {

using Inputs = std::vector<Description>;

struct BinaryRule {
  const char* name;
  const char* title;
  const char* description;
  const char* stepName;
  Binary function;
  bool swapped = false;  ///< x > y is y < x.
};

Parameter orderParameter() {
  return {.name = "order",
          .label = "Order of axes",
          .type = ParameterType::axes,
          .description = "All axes of the result, in order. By default as in the operand that has most.",
          .rare = true};
}

Alignment aligned(const Request& request, const Inputs& inputs) {
  Alignment alignment = align(inputs);
  if (request["order"].isNone()) return alignment;
  const Description natural{.axes = alignment.axes};
  const AxisList order = natural.axisIndices(request["order"]);
  if (std::ssize(order) != natural.rank())
    throw InputError("order: name each of the {} axes once", natural.rank());
  alignment.axes = permuted(natural, order).axes;
  for (AxisList& places : alignment.places) {
    for (int& place : places) place = static_cast<int>(std::ranges::find(order, place) - order.begin());
  }
  return alignment;
}

Description broadcast(const Request& request, const Inputs& inputs, DType type) {
  Description output{.type = type, .attributes = sharedAttributes(inputs)};
  for (Axis& axis : aligned(request, inputs).axes) appendAxis(output, std::move(axis));
  return output;
}

Array operand(const Call& call, const Alignment& alignment, std::size_t index, DType type) {
  return alignment.apply(index, call.backend.load(call.arrays[index], type, call.progress.quiet()));
}

DType workingType(Binary function, const Request& request) {
  const DType type = kernelType(promote(request.inputs[0].type, request.inputs[1].type));
  const bool negativePower = function == Binary::power && request["y"].isNumber() && request["y"].real() < 0;
  if (function == Binary::divide || negativePower) return fractionalType(type);
  return type == DType::boolean && (function == Binary::subtract || function == Binary::power) ? DType::int32
                                                                                               : type;
}

void describePower(Description& output, const Request& request) {
  const Description& base = request.inputs[0];
  if (!request["y"].isNumber() && !base.unit.empty()) {
    throw InputError("the base is in {}, so the exponent must be one real number", base.unit.text());
  }
  raiseUnit(output, base, request["y"].isNumber() ? request["y"].real() : 0);
  // Decibels are undone by 10^(x/10) or by 10^(x/20).
  if (request.inputs[1].isLevel()) Kind::unknown().writeTo(output);
}

Description describe(Binary function, const Request& request) {
  const Description& x = request.inputs[0];
  const Description& y = request.inputs[1];
  const DType type = workingType(function, request);
  const bool ordered = function == Binary::maximum || function == Binary::minimum || function >= Binary::less;
  if (ordered) requireOrder(type);
  request.target().requireSupport(type);
  Description output = broadcast(request, request.inputs, resultType(function, type));
  if (function == Binary::multiply || function == Binary::divide) {
    multiplyUnits(output, x, y, function == Binary::divide ? -1 : 1);
    if (function == Binary::divide && isComplex(y.type) && Kind::of(output).isRatio() &&
        !Kind::of(x).isRatio()) {
      // The norm of two spectra cancels in their ratio, but not if the divisor is only a weight.
      for (Axis& axis : output.axes) axis.norm = axis.norm == Norm::backward ? axis.norm : Norm::mixed;
    }
  } else if (function == Binary::power) {
    describePower(output, request);
  } else {
    shareUnit(output, x, y);
    if (function == Binary::subtract && x.isLevel() && y.isLevel()) output.attributes.erase("reference");
    if (function == Binary::add || function == Binary::subtract) requireSameCarrier(x, y);
  }
  if (output.type != DType::boolean) return output;
  output.unit = {};
  std::erase_if(output.attributes, [](const auto& entry) { return entry.first != "vector"; });
  return output;
}

Array combine(const BinaryRule& rule, const Call& call) {
  const MutableArray output = call.allocateOutput();
  const DType type = rule.function >= Binary::equal ? workingType(rule.function, call) : output.type();
  const Alignment alignment = aligned(call, call.inputs);
  const Array left = operand(call, alignment, rule.swapped ? 1 : 0, type);
  if (rule.function == Binary::power && call["y"].isNumber() && call["y"].real() == 2) {
    call.backend.map(Binary::multiply, left, left, output,
                     call.progress);  // Quicker, and exact for complex values.
  } else {
    call.backend.map(rule.function, left, operand(call, alignment, rule.swapped ? 0 : 1, type), output,
                     call.progress);
  }
  return output;
}

Operation declare(const BinaryRule& rule) {
  Operation operation{
      .name = rule.name,
      .title = rule.title,
      .menu = rule.function >= Binary::equal ? "Compute/Comparisons" : "Compute/Arithmetic",
      .description = rule.description,
      .inputs = {"x", "y"},
      .parameters = {orderParameter()},
      .stepName = rule.stepName,
      .numberInputs = {"x", "y"},
      .infer = [rule](const Request& request) { return std::vector{describe(rule.function, request)}; },
      .run = [rule](const Call& call) { return std::vector{combine(rule, call)}; },
  };
  if (rule.function == Binary::power) operation.suggest = [](const Request&) { return Arguments{{"y", 2}}; };
  if (rule.function >= Binary::equal) operation.suggest = [](const Request&) { return Arguments{{"y", 0}}; };
  using Sizes = const std::vector<double>&;
  switch (rule.function) {
    case Binary::add:
    case Binary::subtract:
      return withoutWrapping(operation, [](const Request&, Sizes sizes) { return sizes[0] + sizes[1]; });
    case Binary::multiply:
      return withoutWrapping(
          operation, [](const Request&, Sizes sizes) { return sizes[0] * sizes[1]; }, Widening::toInt64);
    case Binary::power:
      return withoutWrapping(
          operation, [](const Request&, Sizes sizes) { return std::pow(sizes[0], sizes[1]); },
          Widening::toInt64);
    default: return operation;
  }
}

/// The values come before the condition, so that the result has their order of axes.
Inputs valuesFirst(const Inputs& inputs) {
  return {inputs[1], inputs[2], inputs[0]};
}

Description describeChoice(const Request& request) {
  const Inputs& inputs = request.inputs;
  if (inputs[0].type != DType::boolean)
    throw InputError("condition: must be boolean, as a comparison is, not {}", nameOf(inputs[0].type));
  Description output =
      broadcast(request, valuesFirst(inputs), kernelType(promote(inputs[1].type, inputs[2].type)));
  shareUnit(output, inputs[1], inputs[2]);
  return output;
}

Array choose(const Call& call) {
  const MutableArray output = call.allocateOutput();
  const Alignment alignment = aligned(call, valuesFirst(call.inputs));
  const auto loaded = [&](std::size_t input, std::size_t place, DType type) {
    return alignment.apply(place, call.backend.load(call.arrays[input], type, call.progress.quiet()));
  };
  call.backend.select(loaded(0, 2, DType::boolean), loaded(1, 0, output.type()), loaded(2, 1, output.type()),
                      output, call.progress);
  return output;
}

}  // namespace

void addArithmetic(OperationRegistry& registry) {
  for (const BinaryRule& rule : std::initializer_list<BinaryRule>{
           {"add", "Add", "x + y, in the same unit.", "total", Binary::add},
           {"subtract", "Subtract", "x − y, in the same unit.", "difference", Binary::subtract},
           {"multiply", "Multiply", "x · y, element by element. Units multiply.", "product",
            Binary::multiply},
           {"divide", "Divide", "x / y, element by element. Units divide.", "ratio", Binary::divide},
           {"power", "Power", "x to the power y. The unit is raised too.", "raised", Binary::power},
           {"maximum", "Maximum", "The larger of x and y. NaN spreads.", "larger", Binary::maximum},
           {"minimum", "Minimum", "The smaller of x and y. NaN spreads.", "smaller", Binary::minimum},
           {"equal", "Equal", "Where x = y.", "mask", Binary::equal},
           {"not_equal", "Not equal", "Where x ≠ y.", "mask", Binary::notEqual},
           {"less", "Less", "Where x < y.", "mask", Binary::less},
           {"less_equal", "Less or equal", "Where x ≤ y.", "mask", Binary::lessEqual},
           {"greater", "Greater", "Where x > y.", "mask", Binary::less, true},
           {"greater_equal", "Greater or equal", "Where x ≥ y.", "mask", Binary::lessEqual, true},
       }) {
    registry.add(declare(rule));
  }
  registry.add({
      .name = "where",
      .title = "Choose by a condition",
      .menu = "Compute/Comparisons",
      .description = "x where the condition holds, and y elsewhere.",
      .inputs = {"condition", "x", "y"},
      .parameters = {orderParameter()},
      .stepName = "chosen",
      .numberInputs = {"x", "y"},
      .suggest = [](const Request&) { return Arguments{{"y", 0}}; },
      .infer = [](const Request& request) { return std::vector{describeChoice(request)}; },
      .run = [](const Call& call) { return std::vector{choose(call)}; },
  });
}

}  // namespace td
