// The derivatives are carried back from the result through the nodes, so all of them cost about as much as
// the values.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/base/machine/wide_vectors.h"
#include "engine/ops/fitting/formula.h"
#include "engine/ops/fitting/voigt.h"

namespace td {
namespace {

using Rule = Formula::Rule;
constexpr double bellRate = 4 * std::numbers::ln2;  // For a full width of 1 at half height.

/// Calls `use` with the function of a rule that has one operand, and with its derivative from the operand and
/// the value.
template <class Use>
[[gnu::always_inline]] inline void withFunction(Rule rule, const Use& use) {
#define TD_FUNCTION(name, value, slope)        \
  case Rule::name:                             \
    return use([](double x) { return value; }, \
               []([[maybe_unused]] double x, [[maybe_unused]] double y) { return slope; })
  switch (rule) {
    TD_FUNCTION(negate, -x, -1.0);
    TD_FUNCTION(square, x * x, 2 * x);
    TD_FUNCTION(exp, std::exp(x), y);
    TD_FUNCTION(log, std::log(x), 1 / x);
    TD_FUNCTION(log10, std::log10(x), std::numbers::log10e / x);
    TD_FUNCTION(sqrt, std::sqrt(x), x == 0 ? 0 : 0.5 / y);
    TD_FUNCTION(abs, std::abs(x), std::copysign(1.0, x));
    TD_FUNCTION(sin, std::sin(x), std::cos(x));
    TD_FUNCTION(cos, std::cos(x), -std::sin(x));
    TD_FUNCTION(tan, std::tan(x), 1 + y * y);
    TD_FUNCTION(arcsin, std::asin(x), 1 / std::sqrt(1 - x * x));
    TD_FUNCTION(arccos, std::acos(x), -1 / std::sqrt(1 - x * x));
    TD_FUNCTION(arctan, std::atan(x), 1 / (1 + x * x));
    TD_FUNCTION(sinh, std::sinh(x), std::cosh(x));
    TD_FUNCTION(cosh, std::cosh(x), std::sinh(x));
    TD_FUNCTION(tanh, std::tanh(x), 1 - y * y);
    TD_FUNCTION(erf, std::erf(x), 2 * std::numbers::inv_sqrtpi * std::exp(-x * x));
    // Its far tails are below the rounding of its top, and arithmetic on their squares would be slow.
    TD_FUNCTION(bell, std::abs(x) > 3.7 ? 0 : std::exp(-bellRate * x * x), -2 * bellRate * x * y);
    default: break;
  }
#undef TD_FUNCTION
}

/// The same for two operands, with a derivative by each.
template <class Use>
[[gnu::always_inline]] inline void withOperator(Rule rule, const double* second, const Use& use) {
#define TD_SLOPE(slope) \
  [&]([[maybe_unused]] double x, [[maybe_unused]] double z, [[maybe_unused]] double y) { return slope; }
  switch (rule) {
    case Rule::add: return use(std::plus(), TD_SLOPE(1.0), TD_SLOPE(1.0));
    case Rule::subtract: return use(std::minus(), TD_SLOPE(1.0), TD_SLOPE(-1.0));
    case Rule::multiply: return use(std::multiplies(), TD_SLOPE(z), TD_SLOPE(x));
    case Rule::divide: return use(std::divides(), TD_SLOPE(1 / z), TD_SLOPE(-y / z));
    case Rule::power:
      return use([](double x, double z) { return std::pow(x, z); },
                 TD_SLOPE(x != 0 ? z * y / x : (z == 1 ? 1 : 0)), TD_SLOPE(y == 0 ? 0 : y * std::log(x)));
    default: {
      const VoigtProfile profile(*second);
      return use([&](double x, double) { return profile(x).value; }, TD_SLOPE(profile(x).byPlace),
                 TD_SLOPE(profile(x).byShape));
    }
  }
#undef TD_SLOPE
}

}  // namespace

Evaluation::Evaluation(const Formula& formula)
    : nodes_(formula.nodes()), values_(nodes_.size() * width), slopes_(values_.size()) {
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    if (nodes_[index].rule == Rule::parameter) parameterNodes_.push_back(index);
    if (nodes_[index].rule == Rule::number) std::fill_n(&values_[index * width], width, nodes_[index].number);
  }
}

const double* Evaluation::values(std::span<const double> parameters,
                                 const std::vector<std::vector<double>>& variables, std::int64_t first,
                                 std::int64_t count) {
  count_ = count;
  inWideVectors([&] { carryForward(parameters, variables, first); });
  return &values_[(nodes_.size() - 1) * width];
}

void Evaluation::differentiate(const double* weights) {
  inWideVectors([&] { carryBack(weights); });
}

[[gnu::always_inline]] inline void Evaluation::carryForward(std::span<const double> parameters,
                                                            const std::vector<std::vector<double>>& variables,
                                                            std::int64_t first) {
  const std::int64_t count = count_;
  double* y = values_.data();
  for (const Formula::Node& node : nodes_) {
    const std::int64_t distinct = node.hasVariable ? count : 1;
    if (node.rule == Rule::variable) std::copy_n(&variables[node.first][first], count, y);
    if (node.rule == Rule::parameter) y[0] = parameters[node.first];
    if (node.second >= 0) {
      const double* x = &values_[node.first * width];
      const double* z = &values_[node.second * width];
      withOperator(node.rule, z,
                   [&](auto value, auto, auto) { std::transform(x, x + distinct, z, y, value); });
    } else if (node.rule > Rule::parameter) {
      const double* x = &values_[node.first * width];
      withFunction(node.rule, [&](auto value, auto) { std::transform(x, x + distinct, y, value); });
    }
    if (node.rule != Rule::number) std::fill(y + distinct, y + count, double{y[0]});
    y += width;
  }
}

[[gnu::always_inline]] inline void Evaluation::carryBack(const double* weights) {
  const std::int64_t count = count_;
  for (const std::size_t node : parameterNodes_) std::fill_n(&slopes_[node * width], count, 0.0);
  std::copy_n(weights, count, &slopes_[(nodes_.size() - 1) * width]);
  for (auto index = std::ssize(nodes_) - 1; index >= 0; --index) {
    const Formula::Node& node = nodes_[index];
    if (node.rule <= Rule::parameter || !node.hasParameter) continue;
    const double* above = &slopes_[index * width];
    const double* y = &values_[index * width];
    const double* x = &values_[node.first * width];
    // Only a parameter has several nodes above it.
    const auto pass = [&](int operand, auto slope) {
      double* __restrict below = &slopes_[operand * width];
      if (nodes_[operand].rule == Rule::parameter) {
        for (std::int64_t point = 0; point < count; ++point) below[point] += above[point] * slope(point);
      } else if (nodes_[operand].hasParameter) {
        for (std::int64_t point = 0; point < count; ++point) below[point] = above[point] * slope(point);
      }
    };
    if (node.second < 0) {
      withFunction(node.rule, [&](auto, auto slope) {
        pass(node.first, [&](std::int64_t point) { return slope(x[point], y[point]); });
      });
      continue;
    }
    const double* z = &values_[node.second * width];
    withOperator(node.rule, z, [&](auto, auto byFirst, auto bySecond) {
      pass(node.first, [&](std::int64_t point) { return byFirst(x[point], z[point], y[point]); });
      pass(node.second, [&](std::int64_t point) { return bySecond(x[point], z[point], y[point]); });
    });
  }
}

}  // namespace td
