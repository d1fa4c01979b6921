// Elementwise operations on two or more inputs.
#include <algorithm>
#include <cmath>

#include "engine/base/literal.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/pairing.h"
#include "engine/ops/common/whole_numbers.h"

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

struct Broadcasting : Recipe {
  AxesSetting order;
  Alignment alignment;

  void declareOrder(Declaration& d) {
    d.parameter(order, "order", "Order of axes",
                "All axes of the result, in order. By default as in the operand that has most.")
        .rare();
    d.pointwise();
  }

  Description broadcast(const Inputs& inputs, DType type) {
    alignment = align(inputs);
    if (order.isGiven()) reorder();
    Description output{.type = type, .attributes = sharedAttributes(inputs)};
    for (const Axis& axis : alignment.axes) appendAxis(output, axis);
    return output;
  }

  void reorder() {
    const Description natural{.axes = alignment.axes};
    const AxisList wanted = order.in(natural);
    if (std::ssize(wanted) != natural.rank())
      throw InputError(concerning("order"), "name each of the {} axes once", natural.rank());
    alignment.axes = permuted(natural, wanted).axes;
    for (AxisList& places : alignment.places) {
      for (int& place : places) place = static_cast<int>(std::ranges::find(wanted, place) - wanted.begin());
    }
  }
};

Array operand(const Call& call, const Alignment& alignment, std::size_t index, DType type) {
  return alignment.placed(index, call.backend.load(call.arrays[index], type, call.progress.quiet()));
}

DType workingType(Binary function, const Request& request) {
  const DType type = kernelType(promote(request.inputs[0].type, request.inputs[1].type));
  const bool negativePower =
      function == Binary::power && request.constant(1).isNumber() && request.constant(1).real() < 0;
  if (function == Binary::divide || negativePower) return fractionalType(type);
  return type == DType::boolean && (function == Binary::subtract || function == Binary::power) ? DType::int32
                                                                                               : type;
}

void describePower(Description& output, const Request& request) {
  const Description& base = request.inputs[0];
  if (!request.constant(1).isNumber() && !base.unit.empty()) {
    throw InputError("the base is in {}, so the exponent must be one real number", base.unit.text());
  }
  raiseUnit(output, base, request.constant(1).isNumber() ? request.constant(1).real() : 0);
  // Decibels are undone by 10^(x/10) or by 10^(x/20).
  if (request.inputs[1].isLevel()) Kind::unknown().writeTo(output);
}

/// Two levels differ by plain decibels, and two temperatures by a difference, which has no zero.
void describeSum(Description& output, const Description& x, const Description& y, bool subtracts) {
  requireSameCarrier(x, y);
  if (subtracts && x.isLevel() && y.isLevel()) output.attributes.erase("reference");
  if (subtracts && LevelScale::of(x.unit) && LevelScale::of(y.unit)) output.unit = Unit("dB");
  if (!isTemperature(output.unit)) return;
  const auto hasZero = [](const Description& data) {
    return !data.unit.empty() && zeroOf(data) == Zero::counts;
  };
  output.attributes.erase("difference");
  if (hasZero(x) == hasZero(y) && (subtracts || !hasZero(x))) markAsDifference(output);
}

Description describeCombined(Binary function, const Request& request, Broadcasting& broadcasting) {
  const Description& x = request.inputs[0];
  const Description& y = request.inputs[1];
  const DType type = workingType(function, request);
  const bool ordered = function == Binary::maximum || function == Binary::minimum || function >= Binary::less;
  if (ordered) requireOrder(type);
  request.backend.requireSupport(type);
  Description output = broadcasting.broadcast(request.inputs, resultType(function, type));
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
    if (function == Binary::add || function == Binary::subtract)
      describeSum(output, x, y, function == Binary::subtract);
  }
  if (output.type != DType::boolean) return output;
  output.unit = {};
  std::erase_if(output.attributes, [](const auto& entry) { return entry.first != "vector"; });
  return output;
}

Array combine(const BinaryRule& rule, const Alignment& alignment, const Call& call) {
  const MutableArray output = call.allocateOutput();
  const DType type = rule.function >= Binary::equal ? workingType(rule.function, call) : output.type();
  const Array left = operand(call, alignment, rule.swapped ? 1 : 0, type);
  if (rule.function == Binary::power && call.constant(1).isNumber() && call.constant(1).real() == 2) {
    call.backend.map(Binary::multiply, left, left, output,
                     call.progress);  // Quicker, and exact for complex values.
  } else {
    call.backend.map(rule.function, left, operand(call, alignment, rule.swapped ? 0 : 1, type), output,
                     call.progress);
  }
  return output;
}

struct Arithmetic : Broadcasting {
  BinaryRule rule;

  explicit Arithmetic(const BinaryRule& chosen) : rule(chosen) {}

  void declare(Declaration& d) override {
    const bool compares = rule.function >= Binary::equal;
    d.about(rule.name, rule.title, compares ? "Compute/Comparisons" : "Compute/Arithmetic", rule.stepName,
            rule.description);
    const Value suggestion = compares ? Value(0) : (rule.function == Binary::power ? Value(2) : Value());
    d.inputs({{"x", Input::Constant::number}, {"y", Input::Constant::number, suggestion}});
    declareOrder(d);
  }

  void harmonize(Operands& operands) override {
    using enum Operands::Purpose;
    const Binary function = rule.function;
    if (function == Binary::multiply || function == Binary::divide || function == Binary::power) return;
    operands.shareUnit(
        {}, function == Binary::add ? sum : (function == Binary::subtract ? difference : comparison));
  }

  Plan plan(const Request& request) override {
    const Binary function = rule.function;
    Plan plan(describeCombined(function, request, *this),
              [this](const Call& call) { return combine(rule, alignment, call); });
    plan.places = alignment.places;
    if (function == Binary::add || function == Binary::subtract)
      return withoutWrapping(request, std::move(plan), [](const auto& sizes) { return sizes[0] + sizes[1]; });
    if (function != Binary::multiply && function != Binary::power) return plan;
    const auto bound = [function](const auto& sizes) {
      return function == Binary::power ? std::pow(sizes[0], sizes[1]) : sizes[0] * sizes[1];
    };
    return withoutWrapping(request, std::move(plan), bound, Widening::toInt64);
  }
};

void requireCondition(const Description& condition) {
  if (condition.type != DType::boolean)
    throw InputError(concerning("condition"), "must be boolean, as a comparison is, not {}",
                     nameOf(condition.type));
}

struct Where : Broadcasting {
  void declare(Declaration& d) override {
    d.about("where", "Choose by a condition", "Compute/Comparisons", "chosen",
            "x where the condition holds, and y elsewhere.");
    d.alsoCalled({"threshold"});
    d.inputs({{"condition"}, {"x", Input::Constant::number}, {"y", Input::Constant::number, 0}});
    declareOrder(d);
  }

  void harmonize(Operands& operands) override { operands.shareUnit({1, 2}); }

  Plan plan(const Request& request) override {
    const Inputs& inputs = request.inputs;
    requireCondition(inputs[0]);
    // The values come before the condition, so that the result has their order of axes.
    Description output =
        broadcast({inputs[1], inputs[2], inputs[0]}, kernelType(promote(inputs[1].type, inputs[2].type)));
    shareUnit(output, inputs[1], inputs[2]);
    Plan plan(output, [this](const Call& call) {
      MutableArray chosen = call.allocateOutput();
      const auto loaded = [&](std::size_t input, std::size_t place, DType type) {
        return alignment.placed(place, call.backend.load(call.arrays[input], type, call.progress.quiet()));
      };
      call.backend.select(loaded(0, 2, DType::boolean), loaded(1, 0, chosen.type()),
                          loaded(2, 1, chosen.type()), chosen, call.progress);
      return chosen;
    });
    plan.places = {alignment.places[2], alignment.places[0], alignment.places[1]};
    return plan;
  }
};

struct Mask : Broadcasting {
  void declare(Declaration& d) override {
    d.about("mask", "Mask", "Compute/Comparisons", "masked",
            "x with NaN where the condition holds, which fits and models take as missing.");
    d.inputs({{"x"}, {"condition"}});
    declareOrder(d);
  }

  Plan plan(const Request& request) override {
    requireCondition(request.inputs[1]);
    Description output = request.inputs[0];
    output.type = fractionalType(output.type);
    output.axes = broadcast(request.inputs, output.type).axes;
    Plan plan(output, [this](const Call& call) {
      MutableArray masked = call.allocateOutput();
      call.backend.select(operand(call, alignment, 1, DType::boolean),
                          Algebra(call).filled({}, masked.type(), std::nan("")),
                          operand(call, alignment, 0, masked.type()), masked, call.progress);
      return masked;
    });
    plan.places = alignment.places;
    return plan;
  }
};

const Family arithmetic(220, [](OperationRegistry& registry) {
  for (const BinaryRule& rule : std::initializer_list<BinaryRule>{
           {"add", "Add", "x + y, in the unit of x.", "total", Binary::add},
           {"subtract", "Subtract", "x − y, in the unit of x.", "difference", Binary::subtract},
           {"multiply", "Multiply", "x · y, element by element. Units multiply.", "product",
            Binary::multiply},
           {"divide", "Divide", "x / y, element by element. Units divide.", "ratio", Binary::divide},
           {"power", "Power", "x to the power y. The unit is raised too.", "raised", Binary::power},
           {"maximum", "Maximum", "The larger of x and y. NaN spreads. Of masks it is x | y.", "larger",
            Binary::maximum},
           {"minimum", "Minimum", "The smaller of x and y. NaN spreads. Of masks it is x & y.", "smaller",
            Binary::minimum},
           {"equal", "Equal", "Where x = y.", "mask", Binary::equal},
           {"not_equal", "Not equal", "Where x ≠ y.", "mask", Binary::notEqual},
           {"less", "Less", "Where x < y.", "mask", Binary::less},
           {"less_equal", "Less or equal", "Where x ≤ y.", "mask", Binary::lessEqual},
           {"greater", "Greater", "Where x > y.", "mask", Binary::less, true},
           {"greater_equal", "Greater or equal", "Where x ≥ y.", "mask", Binary::lessEqual, true},
       }) {
    registry.add(operationOf<Arithmetic>(rule));
  }
  registry.add(operationOf<Where>());
  registry.add(operationOf<Mask>());
});

}  // namespace
}  // namespace td
