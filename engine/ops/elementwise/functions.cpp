// Elementwise operations on one input.
#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/operation/constants.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/whole_numbers.h"

namespace td {
namespace {

struct UnaryRule {
  const char* name;
  const char* title;
  const char* description;
  Unary function;
  double unitPower;  ///< 0 for a result that is a pure number.
};

DType workingType(Unary function, DType input) {
  if (function >= Unary::conjugate) return fractionalType(input);
  return input == DType::boolean && function != Unary::absolute ? DType::int32 : kernelType(input);
}

bool givesWeight(Unary function) {
  using enum Unary;
  return std::ranges::count(std::array{sign, exp, expm1, sin, cos, tanh}, function) > 0;
}

Description describeMapped(const UnaryRule& rule, const Request& request) {
  const Description& input = request.inputs[0];
  if ((rule.function == Unary::sin || rule.function == Unary::cos) && isInDegrees(input)) {
    throw InputError("the input is in degrees, and this takes radians");
  }
  Description output = input;
  if (rule.function == Unary::conjugate && !isComplex(input.type)) return output;
  const DType type = workingType(rule.function, input.type);
  request.backend.requireSupport(type);
  output.type = resultType(rule.function, type);
  raiseUnit(output, input, rule.unitPower);
  if (rule.function == Unary::angle) output.unit = Unit("rad");
  if (givesWeight(rule.function)) Kind{.form = Kind::Form::weight}.writeTo(output);
  if (output.attributes.erase("conjugated") == 0 && rule.function == Unary::conjugate && input.unit.empty())
    output.attributes["conjugated"] = true;
  return output;
}

Array apply(Unary function, const Call& call) {
  const Array& input = call.arrays[0];
  if (function == Unary::conjugate && !isComplex(input.type())) return input;
  const MutableArray output = call.allocateOutput();
  const bool keepsType = function < Unary::conjugate && !isComplex(input.type());
  const DType type = keepsType ? output.type() : workingType(function, input.type());
  call.backend.map(function, call.backend.load(input, type, call.progress.quiet()), output, call.progress);
  return output;
}

struct UnaryFunction : Recipe {
  const char* menu;
  UnaryRule rule;

  UnaryFunction(const char* place, const UnaryRule& chosen) : menu(place), rule(chosen) {}

  void declare(Declaration& d) override {
    d.about(rule.name, rule.title, menu, rule.function == Unary::absolute ? "magnitude" : rule.name,
            rule.description);
    d.pointwise();
  }

  /// As in exp(−t/τ), with t in ms and τ in s.
  void harmonize(Operands& operands) override {
    const Unit& unit = operands.inputs[0].unit;
    if (givesWeight(rule.function) && unit.factors().size() > 1 && findRescaling(unit, {}))
      operands.convert(0, {Unit()}, Zero::cancels);
  }

  Plan plan(const Request& request) override {
    Plan plan(describeMapped(rule, request), [this](const Call& call) { return apply(rule.function, call); });
    if (rule.function > Unary::negative) return plan;
    // The lowest whole number has no negative.
    return withoutWrapping(request, std::move(plan), [](const auto& sizes) { return sizes[0]; });
  }
};

struct ComplexPart : Recipe {
  bool imaginary;

  explicit ComplexPart(bool second) : imaginary(second) {}

  void declare(Declaration& d) override {
    const char* name = imaginary ? "imag" : "real";
    d.about(name, imaginary ? "Imaginary part" : "Real part", "Compute/Complex values", name,
            fmt::format("The {} part of each element.", imaginary ? "imaginary" : "real"));
    d.pointwise();
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    output.type = realType(output.type);
    return {output, [this](const Call& call) -> Array {
              const Array parts =
                  call.backend.load(call.arrays[0], call.arrays[0].type(), call.progress).parts();
              if (!imaginary || parts.extent(-1) == 2) return parts.selected(-1, imaginary ? 1 : 0);
              const MutableArray zero = call.backend.allocate({}, parts.type());
              call.backend.fill(zero, 0, {});
              return zero.broadcastTo(call.outputs[0].shape());
            }};
  }
};

struct Clip : Recipe {
  Value low;
  Value high;

  void declare(Declaration& d) override {
    d.about("clip", "Clip", "Compute/Arithmetic", "clipped",
            "Each element, held within two bounds. NaN stays.");
    d.alsoCalled({"clamp", "limit", "saturate"});
    d.parameter(low, "min", "Lowest", "By default there is no lower bound.").in(Quantity::value);
    d.parameter(high, "max", "Highest", "By default there is no upper bound.").in(Quantity::value);
    d.pointwise();
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    requireOrder(output.type);
    if (low.isNumber() && high.isNumber() && low.real() > high.real())
      throw InputError(concerning("min"), "{:g} is above the max of {:g}", low.real(), high.real());
    output.type = kernelType(output.type);
    std::vector<std::pair<Binary, Array>> bounds;
    for (const auto& [function, bound] : {std::pair(Binary::maximum, low), {Binary::minimum, high}}) {
      if (bound.isNone()) continue;
      bounds.emplace_back(function, numberConstant(bound, request.inputs).array());
      output.type = promote(output.type, bounds.back().second.type());
    }
    return {output, [bounds](const Call& call) {
              MutableArray held =
                  call.backend.copyOf(call.arrays[0], call.outputs[0].type, call.progress.quiet());
              for (const auto& [function, bound] : bounds)
                call.backend.map(function, held, call.backend.load(bound, held.type(), {}), held,
                                 call.progress);
              return held;
            }};
  }
};

const Family functions(230, [](OperationRegistry& registry) {
  const auto add = [&](const char* menu, std::initializer_list<UnaryRule> rules) {
    for (const UnaryRule& rule : rules) registry.add(operationOf<UnaryFunction>(menu, rule));
  };
  add("Compute/Complex values",
      {{"abs", "Magnitude", "The absolute value of each element.", Unary::absolute, 1},
       {"angle", "Phase", "The angle of each element, in radians from −π to π.", Unary::angle, 0},
       {"conj", "Conjugate", "The complex conjugate of each element.", Unary::conjugate, 1}});
  for (const bool imaginary : {false, true}) registry.add(operationOf<ComplexPart>(imaginary));
  add("Compute/Arithmetic", {{"negative", "Negate", "−x.", Unary::negative, 1},
                             {"sign", "Sign", "x/|x|, and 0 for 0.", Unary::sign, 0}});
  add("Compute/Comparisons",
      {{"isfinite", "Finite", "Where x is neither NaN nor infinite.", Unary::isFinite, 0}});
  add("Compute/Functions", {{"sqrt", "Square root", "√x. That of a power is an amplitude.", Unary::sqrt, 0.5},
                            {"rsqrt", "Reciprocal square root", "1/√x.", Unary::rsqrt, -0.5},
                            {"exp", "Exponential", "e to the power x.", Unary::exp, 0},
                            {"expm1", "Exponential less 1", "exp(x) − 1, accurate near 0.", Unary::expm1, 0},
                            {"log", "Natural logarithm", "The logarithm to base e.", Unary::log, 0},
                            {"log1p", "Logarithm of 1 + x", "log(1 + x), accurate near 0.", Unary::log1p, 0},
                            {"log10", "Common logarithm", "The logarithm to base 10.", Unary::log10, 0},
                            {"sin", "Sine", "The sine of an angle in radians.", Unary::sin, 0},
                            {"cos", "Cosine", "The cosine of an angle in radians.", Unary::cos, 0},
                            {"tanh", "Hyperbolic tangent", "tanh(x).", Unary::tanh, 0}});
  registry.add(operationOf<Clip>());
});

}  // namespace
}  // namespace td
