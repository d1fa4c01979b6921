#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "app/selftest/trial.h"

namespace td::selftest {
namespace {

// In the order of Reduction.
constexpr std::array reductionNames{"sum",
                                    "product",
                                    "maximum",
                                    "minimum",
                                    "place of maximum",
                                    "place of minimum",
                                    "count non-finite",
                                    "leading phase"};

bool orders(Reduction function) {
  return function >= Reduction::maximum && function <= Reduction::placeOfMinimum;
}

Number reference(Reduction function, std::span<const Number> line) {
  if (line.empty()) return function == Reduction::product ? 1 : 0;
  if (orders(function)) {
    auto found = std::ranges::find_if(line, [](Number value) { return std::isnan(value.real()); });
    const double sign = function == Reduction::maximum || function == Reduction::placeOfMaximum ? -1 : 1;
    if (found == line.end())
      found = std::ranges::min_element(line, {}, [sign](Number value) { return sign * value.real(); });
    return function <= Reduction::minimum ? *found : static_cast<double>(found - line.begin());
  }
  if (function == Reduction::leadingPhase) {
    const double largest = std::abs(std::ranges::max(line, {}, [](Number value) { return std::abs(value); }));
    const Number leading = *std::ranges::find_if(
        line, [&](Number value) { return std::abs(value) >= (1 - leadingTolerance) * largest; });
    return largest == 0 ? 1 : leading / std::abs(leading);
  }
  std::complex<long double> total = function == Reduction::product ? 1 : 0;
  for (const Number value : line) {
    if (function == Reduction::sum) total += value;
    if (function == Reduction::product) total *= value;
    if (function == Reduction::countNonFinite && !std::isfinite(std::abs(value))) total += 1;
  }
  return static_cast<Number>(total);
}

void tryReduction(Suite& suite, Reduction function, DType type, const Shape& shape, View view,
                  Numbers values = {}) {
  if (!suite.backend.supports(resultType(function, type)) || (orders(function) && isComplex(type)) ||
      (function >= Reduction::countNonFinite && type != fractionalType(type))) {
    return;
  }
  suite.run(reductionNames.at(static_cast<std::size_t>(function)), type, shape, view, [&](Trial& trial) {
    const std::int64_t length = shape.back();
    if (values.empty()) {
      values = trial.random(elementCount(shape), type);
      // Products stay within range, and sums do not cancel, so that both can be held to a few roundings.
      for (std::int64_t index = 0; index < std::ssize(values); ++index) {
        if (function == Reduction::product && index % length % (length / 5 + 1) != 0) values[index] = -1;
        if (function == Reduction::sum && type != DType::boolean) values[index] += 2;
      }
    }
    const Operand input = trial.input(values, shape, type, view);
    const MutableArray output =
        trial.output({shape.begin(), shape.end() - 1}, resultType(function, type), viewNumber(suite.cases));
    trial.backend.reduce(function, input.array, output, {});
    Numbers expected;
    for (std::int64_t line = 0; line < output.size(); ++line)
      expected.push_back(reference(function, std::span(input.values).subspan(line * length, length)));
    // In double precision the sum is plain, so its error grows with the length.
    const double growth = realType(type) == DType::float64 ? std::sqrt(static_cast<double>(length)) : 0;
    trial.expect(output, expected, orders(function) ? 0 : 16 + growth);
  });
}

}  // namespace

void tryReductions(Suite& suite) {
  constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<Shape> shapes{{2, 3, 7}, {1}, {3, 0}, {0, 3}, {5, 1031}, {301, 2}, {20011}};
  for (const DType type : suite.kernelTypes()) {
    for (int number = 0; number < std::ssize(reductionNames); ++number) {
      const auto function = static_cast<Reduction>(number);
      for (const Shape& shape : shapes) tryReduction(suite, function, type, shape, viewNumber(suite.cases));
      if (type != fractionalType(type) || function == Reduction::product) continue;
      tryReduction(suite, function, type, {2, 4}, View::packed, {0, 0, 0, 0, 1, -2, 2, -2});
      if (function == Reduction::leadingPhase) continue;
      Numbers values(std::size_t{3} * 600, 1);
      values[300] = values[500] = notANumber;
      values[2] = values[900] = infinity;
      values[1799] = -infinity;
      tryReduction(suite, function, type, {3, 600}, View::packed, values);
    }
  }
  // A running total in single precision would be wrong in the fourth digit.
  tryReduction(suite, Reduction::sum, DType::float32, {2, 150001}, View::transposed, Numbers(300002, 0.1));
}

}  // namespace td::selftest
