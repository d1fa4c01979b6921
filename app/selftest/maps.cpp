#include <array>
#include <cmath>
#include <limits>

#include "app/selftest/trial.h"

namespace td::selftest {
namespace {

constexpr double roundings = 16;
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

// In the order of Unary and of Binary.
constexpr std::array unaryNames{"absolute", "negative",  "sign", "conjugate", "absolute squared",
                                "angle",    "is finite", "exp",  "expm1",     "log",
                                "log1p",    "log10",     "sin",  "cos",       "tanh",
                                "sqrt",     "rsqrt"};
constexpr std::array binaryNames{"add",    "subtract",  "multiply", "multiply conjugate",
                                 "divide", "power",     "maximum",  "minimum",
                                 "equal",  "not equal", "less",     "less or equal"};

Number reference(Unary function, Number x) {
  const bool tiny = std::abs(x) < 1e-5;
  switch (function) {
    case Unary::absolute: return std::abs(x);
    case Unary::negative: return -x;
    case Unary::sign: return x == 0.0 ? x : x / std::abs(x);
    case Unary::conjugate: return std::conj(x);
    case Unary::absoluteSquared: return std::norm(x);
    case Unary::angle: return std::arg(x);
    case Unary::isFinite: return std::isfinite(std::abs(x)) ? 1 : 0;
    case Unary::exp: return std::exp(x);
    case Unary::expm1: return tiny ? x + x * x / 2.0 + x * x * x / 6.0 : std::exp(x) - 1.0;
    case Unary::log: return std::log(x);
    case Unary::log1p: return tiny ? x - x * x / 2.0 + x * x * x / 3.0 : std::log(1.0 + x);
    case Unary::log10: return std::log10(x);
    case Unary::sin: return std::sin(x);
    case Unary::cos: return std::cos(x);
    case Unary::tanh: return std::tanh(x);
    case Unary::sqrt: return std::sqrt(x);
    case Unary::rsqrt: break;
  }
  return 1.0 / std::sqrt(x);
}

Number reference(Binary function, Number x, Number y, DType type) {
  const bool unordered = std::isnan(x.real()) || std::isnan(y.real());
  switch (function) {
    case Binary::add: return x + y;
    case Binary::subtract: return x - y;
    case Binary::multiply: return x * y;
    case Binary::multiplyConjugate: return std::conj(x) * y;
    case Binary::divide: return x / y;
    case Binary::power: return isComplex(type) ? std::pow(x, y) : std::pow(x.real(), y.real());
    case Binary::maximum: return unordered ? notANumber : std::max(x.real(), y.real());
    case Binary::minimum: return unordered ? notANumber : std::min(x.real(), y.real());
    case Binary::equal: return x == y ? 1 : 0;
    case Binary::notEqual: return x != y ? 1 : 0;
    case Binary::less: return x.real() < y.real() ? 1 : 0;
    case Binary::lessEqual: break;
  }
  return x.real() <= y.real() ? 1 : 0;
}

/// With `values`, or else with random ones for which the function is defined.
void tryUnary(Suite& suite, Unary function, DType type, const Shape& shape, Numbers values = {}) {
  const View view = values.empty() ? viewNumber(suite.cases) : View::packed;
  suite.run(unaryNames.at(static_cast<std::size_t>(function)), type, shape, view, [&](Trial& trial) {
    if (values.empty()) {
      values = trial.random(elementCount(shape), type);
      const bool needsPositive =
          (function >= Unary::log && function <= Unary::log10) || function >= Unary::sqrt;
      for (Number& value : values) {
        if (needsPositive && !isComplex(type)) value = std::abs(value) + 0.01;
        if (function == Unary::tanh) value.imag(value.imag() / 2);  // Away from the poles.
      }
    }
    Operand input = trial.input(values, shape, type, view);
    const MutableArray output = trial.output(shape, resultType(function, type), viewNumber(suite.cases / 5));
    trial.backend.map(function, input.array, output, {});
    for (Number& value : input.values) value = reference(function, value);
    trial.expect(output, input.values, roundings);
  });
}

void tryBinary(Suite& suite, Binary function, DType type, const Shape& shape, Numbers first = {},
               Numbers second = {}) {
  const bool given = !first.empty();
  const View view = given ? View::packed : viewNumber(suite.cases);
  suite.run(binaryNames.at(static_cast<std::size_t>(function)), type, shape, view, [&](Trial& trial) {
    if (!given) {
      first = trial.random(elementCount(shape), type);
      second = trial.random(elementCount(shape), type);
      for (std::size_t index = 0; index < first.size(); ++index) {
        if (index % 3 == 0) second[index] = first[index];
        if (function != Binary::power || isComplex(type)) continue;
        Number& positive = (kindOf(type) == 'f' ? first : second)[index];
        positive = std::abs(positive) + 0.25;
      }
    }
    Operand left = trial.input(first, shape, type, view);
    const Operand right = trial.input(second, shape, type, given ? view : viewNumber(suite.cases / 2));
    const MutableArray output = trial.output(shape, resultType(function, type), viewNumber(suite.cases / 5));
    trial.backend.map(function, left.array, right.array, output, {});
    for (std::size_t index = 0; index < left.values.size(); ++index)
      left.values[index] = reference(function, left.values[index], right.values[index], type);
    trial.expect(output, left.values, roundings);
  });
}

void tryInPlace(Suite& suite, DType type, View view) {
  const Shape shape{7, 37};
  suite.run("map in place", type, shape, view, [&](Trial& trial) {
    Numbers values = trial.random(elementCount(shape), type);
    const MutableArray array = trial.output(shape, type, view, values);
    const Operand row = trial.input({shape[1]}, type);
    trial.backend.map(Binary::multiply, array, row.array, array, {});
    trial.backend.map(Binary::add, array, 1.0, array, {});
    trial.backend.map(Unary::negative, array, array, {});
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] = -(values[index] * row.values[index % row.values.size()] + 1.0);
    trial.expect(array, values, roundings);
  });
}

void tryEdges(Suite& suite, DType type) {
  for (const Unary function : {Unary::expm1, Unary::log1p})
    tryUnary(suite, function, type, {2}, {{1e-9, -2e-9}, {-3e-9, 1e-9}});
  tryUnary(suite, Unary::isFinite, type, {5}, {1, notANumber, infinity, -infinity, {0, infinity}});
  tryUnary(suite, Unary::sign, type, {2}, {0, -3});
  tryUnary(suite, Unary::tanh, type, {2}, {{1000, 1}, {-100, 1}});
  tryUnary(suite, Unary::sqrt, type, {2}, {0, 4});
  // The squares of these overflow.
  const double huge = realType(type) == DType::float32 ? 1e30 : 1e300;
  tryUnary(suite, Unary::absolute, type, {1}, {{-3 * huge, 4 * huge}});
  tryBinary(suite, Binary::divide, type, {1}, {{3 * huge, huge}}, {{huge, -2 * huge}});
  if (isComplex(type)) return;
  tryBinary(suite, Binary::power, type, {4}, {0, 0, -2, -2}, {0, 2, 3, 2});
  for (auto number = static_cast<int>(Binary::maximum); number < std::ssize(binaryNames); ++number) {
    tryBinary(suite, static_cast<Binary>(number), type, {4}, {notANumber, 1, notANumber, -infinity},
              {1, notANumber, notANumber, infinity});
  }
}

}  // namespace

void tryMaps(Suite& suite) {
  for (const DType type : suite.kernelTypes()) {
    const bool fractional = type == fractionalType(type);
    for (const Shape& shape : {Shape{3, 5, 7}, Shape{263}}) {
      for (int number = 0; number < std::ssize(unaryNames); ++number) {
        const auto function = static_cast<Unary>(number);
        if (fractional || function < Unary::conjugate) tryUnary(suite, function, type, shape);
      }
      for (int number = 0; number < std::ssize(binaryNames); ++number) {
        const auto function = static_cast<Binary>(number);
        const bool orders =
            function >= Binary::less || function == Binary::maximum || function == Binary::minimum;
        if ((orders && isComplex(type)) || (function == Binary::divide && !fractional)) continue;
        tryBinary(suite, function, type, shape);
      }
    }
    for (const Shape& shape : {Shape{}, Shape{2, 0}, Shape{3, 7001}}) {
      tryUnary(suite, Unary::absolute, type, shape);
      tryBinary(suite, Binary::add, type, shape);
    }
    for (int round = 0; fractional && round < viewCount; ++round) tryInPlace(suite, type, viewNumber(round));
    if (fractional) tryEdges(suite, type);
    if (kindOf(type) != 'i') continue;
    // These wrap around in 32 bits, and carry into the upper half in 64.
    for (const Binary function : {Binary::add, Binary::subtract, Binary::multiply})
      tryBinary(suite, function, type, {2}, {2147483647, -2147483647}, {65537, 65537});
  }
}

}  // namespace td::selftest
