// Elementwise operations on two or more inputs.
#include <algorithm>

#include "engine/base/literal.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"

namespace td {
namespace {

using Inputs = std::vector<Description>;

struct Rule {
  const char* name;
  const char* title;
  const char* description;
  const char* stepName;
  Binary function;
  bool swapped = false;  ///< x > y is y < x.
};

/// The broadcast axes, with the attributes of the inputs; where they disagree, the first's.
Description broadcast(const Inputs& inputs, DType type) {
  Description output{.type = type};
  for (const Axis& axis : align(inputs).axes) appendAxis(output, axis);
  for (const Description& input : inputs)
    output.attributes.insert(input.attributes.begin(), input.attributes.end());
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
}

Description describe(Binary function, const Request& request) {
  const Description& x = request.inputs[0];
  const Description& y = request.inputs[1];
  const DType type = workingType(function, request);
  const bool ordered = function == Binary::maximum || function == Binary::minimum || function >= Binary::less;
  if (ordered) requireOrder(type);
  request.target().requireSupport(type);
  Description output = broadcast(request.inputs, resultType(function, type));
  if (function == Binary::multiply) {
    output.unit = x.unit * y.unit;
    // V·V, as in X·conj(X), is a power. A product with a mere factor or a window is not.
    if (!x.unit.empty() && x.unit == y.unit && !x.isLevel()) output.attributes["kind"] = "power";
  } else if (function == Binary::divide) {
    output.unit = x.unit / y.unit;
    if (x.isLevel() && y.isLevel()) output.attributes.erase("kind");
  } else if (function == Binary::power) {
    describePower(output, request);
  } else {
    output.unit = commonUnit(x, y);
    if (function == Binary::subtract && x.isLevel() && y.isLevel()) output.attributes.erase("reference");
  }
  if (output.type == DType::boolean) output = {.type = output.type, .axes = output.axes};
  return output;
}

Array combine(const Rule& rule, const Call& call) {
  const DType type = workingType(rule.function, call);
  const MutableArray output = call.allocateOutput();
  const Alignment alignment = align(call.inputs);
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

Operation declare(const Rule& rule) {
  Operation operation{
      .name = rule.name,
      .title = rule.title,
      .menu = rule.function >= Binary::equal ? "Compute/Comparisons" : "Compute/Arithmetic",
      .description = rule.description,
      .inputs = {"x", "y"},
      .stepName = rule.stepName,
      .numberInputs = {"x", "y"},
      .infer = [rule](const Request& request) { return std::vector{describe(rule.function, request)}; },
      .run = [rule](const Call& call) { return std::vector{combine(rule, call)}; },
  };
  if (rule.function == Binary::power)
    operation.suggest = [](const Description&) { return Arguments{{"y", 2}}; };
  if (rule.function >= Binary::equal)
    operation.suggest = [](const Description&) { return Arguments{{"y", 0}}; };
  return operation;
}

Description describeChoice(const Request& request) {
  const Inputs& inputs = request.inputs;
  if (inputs[0].type != DType::boolean)
    throw InputError("condition: must be boolean, as a comparison is, not {}", nameOf(inputs[0].type));
  Description output = broadcast(inputs, kernelType(promote(inputs[1].type, inputs[2].type)));
  output.unit = commonUnit(inputs[1], inputs[2]);
  return output;
}

Array choose(const Call& call) {
  const MutableArray output = call.allocateOutput();
  const Alignment alignment = align(call.inputs);
  call.backend.select(operand(call, alignment, 0, DType::boolean), operand(call, alignment, 1, output.type()),
                      operand(call, alignment, 2, output.type()), output, call.progress);
  return output;
}

}  // namespace

void addArithmetic(OperationRegistry& registry) {
  for (const Rule& rule : std::initializer_list<Rule>{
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
      .stepName = "chosen",
      .numberInputs = {"x", "y"},
      .suggest = [](const Description&) { return Arguments{{"y", 0}}; },
      .infer = [](const Request& request) { return std::vector{describeChoice(request)}; },
      .run = [](const Call& call) { return std::vector{choose(call)}; },
  });
}

}  // namespace td
