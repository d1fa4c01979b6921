#include "engine/tensor/host_copy.h"
#include "plugins/webgpu/backend/webgpu_backend.h"

namespace td::webgpu {
namespace {

std::string_view primitiveName(Unary function) {
  switch (function) {
    case Unary::absolute: return "absolute";
    case Unary::negative: return "negative";
    case Unary::sign: return "sign";
    case Unary::conjugate: return "conjugate";
    case Unary::absoluteSquared: return "absolute_squared";
    case Unary::angle: return "angle";
    case Unary::isFinite: return "is_finite";
    case Unary::exp: return "exp";
    case Unary::expm1: return "expm1";
    case Unary::log: return "log";
    case Unary::log1p: return "log1p";
    case Unary::log10: return "log10";
    case Unary::sin: return "sin";
    case Unary::cos: return "cos";
    case Unary::tanh: return "tanh";
    case Unary::sqrt: return "sqrt";
    case Unary::rsqrt: break;
  }
  return "rsqrt";
}

std::string expressionFor(Binary function, DType type) {
  const auto call = [&](std::string_view primitive) { return functionName(type, primitive) + "(a, b)"; };
  const auto ordered = [&](std::string_view primitive) {
    if (isComplex(type)) throw UnsupportedError("complex values have no order");
    return call(primitive);
  };
  switch (function) {
    case Binary::add: return call("add");
    case Binary::subtract: return call("subtract");
    case Binary::multiplyConjugate:
      return isComplex(type) ? "complex64_multiply(complex64_conjugate(a), b)" : call("multiply");
    case Binary::multiply: return call("multiply");
    case Binary::divide: return call("divide");
    case Binary::power: return call("power");
    case Binary::maximum: return ordered("maximum");
    case Binary::minimum: return ordered("minimum");
    case Binary::equal: return call("equal");
    case Binary::notEqual: return "!" + call("equal");
    case Binary::less: return ordered("less");
    case Binary::lessEqual: break;
  }
  return ordered("less") + " | " + call("equal");
}

void requireNoNegative(const Backend& backend, const Array& exponents, const Progress& progress) {
  Array least = withoutRepeats(exponents, exponents.rank());
  while (least.rank() > 0) {
    const MutableArray fewer = backend.allocate(least.selected(-1, 0).shape(), least.type());
    backend.reduce(Reduction::minimum, least, fewer, progress);
    least = fewer;
  }
  if (valuesOf(backend.download(least, progress))[0] < 0)
    throw InputError("a whole number has no negative power; multiply it by 1.0 first");
}

}  // namespace

void WebGpuBackend::evaluate(std::string_view expression, const std::vector<Array>& inputs,
                             const MutableArray& output, const Progress& progress) const {
  std::string text = "fn evaluate(place: vec4i) -> Value0 {\n";
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const std::string place = fmt::format("place[{}]", index + 1);
    text += fmt::format("let {} = {}({});\n", "abc"[index],
                        bufferOf(inputs[index]) ? fmt::format("load{}", index + 1) : "u32", place);
  }
  text += fmt::format("return Value0({});\n}}\n", expression);
  launch({{"map", text}, output, inputs, output.rank()}, progress);
}

void WebGpuBackend::runMap(Unary function, const Array& input, const MutableArray& output,
                           const Progress& progress) const {
  evaluate(functionName(input.type(), primitiveName(function)) + "(a)", {input}, output, progress);
}

void WebGpuBackend::runMap(Binary function, const Array& left, const Array& right, const MutableArray& output,
                           const Progress& progress) const {
  if (function == Binary::power && kindOf(right.type()) == 'i')
    requireNoNegative(*this, right, progress.quiet());
  evaluate(expressionFor(function, left.type()), {left, right}, output, progress);
}

void WebGpuBackend::runSelect(const Array& condition, const Array& ifTrue, const Array& ifFalse,
                              const MutableArray& output, const Progress& progress) const {
  evaluate("select(c, b, a != 0)", {condition, ifTrue, ifFalse}, output, progress);
}

void WebGpuBackend::runTake(const Array& input, const Array& indices, const MutableArray& output,
                            const Progress& progress) const {
  if (input.stride(-1) == 0) return copy(input.sliced(-1, 0, 1), output, progress);
  // A line that no binding can hold is served a part at a time.
  const std::int64_t length = input.extent(-1);
  const std::int64_t step = longestSpan(input.type());
  const auto share = [&](std::int64_t index) {
    return static_cast<double>(index) / static_cast<double>(length);
  };
  for (std::int64_t first = 0; first < length; first += step) {
    const std::int64_t count = std::min(step, length - first);
    Shape shape = output.shape();
    shape.push_back(count);
    const Array lines = input.sliced(-1, first, count).withNewAxis(-2).broadcastTo(shape);
    launch({{"take", ""}, output, {lines, indices}, output.rank(), {static_cast<std::int32_t>(first)}},
           progress.part(share(first), share(first + count)));
  }
}

}  // namespace td::webgpu
