// Elementwise operations on one input.
#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/ops/constants.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/whole_numbers.h"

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

Description describe(const UnaryRule& rule, const Request& request) {
  const Description& input = request.inputs[0];
  if ((rule.function == Unary::sin || rule.function == Unary::cos) && isInDegrees(input)) {
    throw InputError("the input is in degrees, and this takes radians");
  }
  Description output = input;
  if (rule.function == Unary::conjugate && !isComplex(input.type)) return output;
  const DType type = workingType(rule.function, input.type);
  request.target().requireSupport(type);
  output.type = resultType(rule.function, type);
  raiseUnit(output, input, rule.unitPower);
  if (rule.function == Unary::angle) output.unit = Unit("rad");
  using enum Unary;
  if (std::ranges::count(std::array{sign, exp, expm1, sin, cos, tanh}, rule.function) > 0)
    Kind{.form = Kind::Form::weight}.writeTo(output);
  if (output.attributes.erase("conjugated") == 0 && rule.function == conjugate && input.unit.empty())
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

Operation partOperation(bool imaginary) {
  return {
      .name = imaginary ? "imag" : "real",
      .title = imaginary ? "Imaginary part" : "Real part",
      .menu = "Compute/Complex values",
      .description = fmt::format("The {} part of each element.", imaginary ? "imaginary" : "real"),
      .stepName = imaginary ? "imag" : "real",
      .infer =
          [](const Request& request) {
            Description output = request.inputs[0];
            output.type = realType(output.type);
            return std::vector{output};
          },
      .run = [imaginary](const Call& call) -> std::vector<Array> {
        const Array parts = call.backend.load(call.arrays[0], call.arrays[0].type(), call.progress).parts();
        if (!imaginary || parts.extent(-1) == 2) return {parts.selected(-1, imaginary ? 1 : 0)};
        const MutableArray zero = call.backend.allocate({}, parts.type());
        call.backend.fill(zero, 0, {});
        return {zero.broadcastTo(call.outputs[0].shape())};
      },
  };
}

Description describeClipped(const Request& request) {
  Description output = request.inputs[0];
  requireOrder(output.type);
  const Value& low = request["min"];
  const Value& high = request["max"];
  if (low.isNumber() && high.isNumber() && low.real() > high.real())
    throw InputError("min: {:g} is above the max of {:g}", low.real(), high.real());
  output.type = kernelType(output.type);
  for (const Value& bound : {low, high}) {
    if (!bound.isNone())
      output.type = promote(output.type, numberConstant(bound, request.inputs).description().type);
  }
  return output;
}

Array clipped(const Call& call) {
  const MutableArray output =
      call.backend.copyOf(call.arrays[0], call.outputs[0].type, call.progress.quiet());
  for (const auto& [name, function] : {std::pair("min", Binary::maximum), {"max", Binary::minimum}}) {
    if (call[name].isNone()) continue;
    const Array bound = call.backend.load(numberConstant(call[name], call.inputs).array(), output.type(), {});
    call.backend.map(function, output, bound, output, call.progress);
  }
  return output;
}

}  // namespace

void addFunctions(OperationRegistry& registry) {
  const auto add = [&](const char* menu, std::initializer_list<UnaryRule> rules) {
    for (const UnaryRule& rule : rules) {
      const Operation operation{
          .name = rule.name,
          .title = rule.title,
          .menu = menu,
          .description = rule.description,
          .stepName = rule.function == Unary::absolute ? "magnitude" : rule.name,
          .infer = [rule](const Request& request) { return std::vector{describe(rule, request)}; },
          .run = [rule](const Call& call) { return std::vector{apply(rule.function, call)}; }};
      // The lowest whole number has no negative.
      const auto same = [](const Request&, const std::vector<double>& sizes) { return sizes[0]; };
      registry.add(rule.function <= Unary::negative ? withoutWrapping(operation, same) : operation);
    }
  };
  add("Compute/Complex values",
      {{"abs", "Magnitude", "The absolute value of each element.", Unary::absolute, 1},
       {"angle", "Phase", "The angle of each element, in radians from −π to π.", Unary::angle, 0},
       {"conj", "Conjugate", "The complex conjugate of each element.", Unary::conjugate, 1}});
  for (const bool imaginary : {false, true}) registry.add(partOperation(imaginary));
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
  registry.add({
      .name = "clip",
      .title = "Clip",
      .menu = "Compute/Arithmetic",
      .description = "Each element, held within two bounds. NaN stays.",
      .parameters = {{"min", "Lowest", ParameterType::any, "By default there is no lower bound."},
                     {"max", "Highest", ParameterType::any, "By default there is no upper bound."}},
      .stepName = "clipped",
      .infer = [](const Request& request) { return std::vector{describeClipped(request)}; },
      .run = [](const Call& call) { return std::vector{clipped(call)}; },
  });
}

}  // namespace td
