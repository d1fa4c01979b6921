#include "engine/ops/fitting/least_squares.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "engine/base/machine/wide_vectors.h"

namespace td {
namespace {

constexpr double rounding = std::numeric_limits<double>::epsilon();

/// In several sums, which the compiler may then keep in vectors.
[[gnu::always_inline]] inline double dotOf(const double* one, const double* other, std::int64_t count) {
  constexpr std::int64_t lanes = 8;
  std::array<double, lanes> sums{};
  std::int64_t index = 0;
  for (; index + lanes <= count; index += lanes) {
    for (std::int64_t lane = 0; lane < lanes; ++lane) sums[lane] += one[index + lane] * other[index + lane];
  }
  for (; index < count; ++index) sums[0] += one[index] * other[index];
  return std::reduce(sums.begin(), sums.end());
}

/// The parameters that may move, but for those that the data press against a bound, and then the residuals.
std::vector<std::size_t> movingColumns(const Triangle& triangle, const std::vector<double>& parameters,
                                       const Bounds& bounds) {
  const std::size_t last = parameters.size();
  std::vector<std::size_t> columns;
  columns.reserve(last + 1);
  for (std::size_t index = 0; index < last; ++index) {
    const double pull = triangle.dot(index, last);
    if ((pull >= 0 && parameters[index] < bounds.high[index]) ||
        (pull <= 0 && parameters[index] > bounds.low[index]))
      columns.push_back(index);
  }
  columns.push_back(last);
  return columns;
}

/// The top of the last column: the part of the residuals that the parameters could take away.
std::vector<double> reachableIn(const Triangle& triangle) {
  std::vector<double> part(triangle.side() - 1);
  for (std::size_t row = 0; row < part.size(); ++row) part[row] = triangle(row, part.size());
  return part;
}

/// By how much the sum of squares would fall on a move, if the model were linear.
double predictedGain(const Triangle& triangle, const std::vector<double>& from,
                     const std::vector<double>& to) {
  double gain = 0;
  for (std::size_t row = 0; row < from.size(); ++row) {
    double change = 0;
    for (std::size_t column = row; column < from.size(); ++column)
      change += triangle(row, column) * (to[column] - from[column]);
    gain += change * (2 * triangle(row, from.size()) - change);
  }
  return gain;
}

}  // namespace

[[gnu::always_inline]] inline void Triangle::absorb(std::span<double* const> columns, std::int64_t count) {
  // Householder's reflections, each on a row of the triangle and the new rows.
  for (std::size_t pivot = 0; pivot < side_; ++pivot) {
    const double* reflector = columns[pivot];
    const double below = dotOf(reflector, reflector, count);
    if (below == 0) continue;
    double* row = &elements_[pivot * side_];
    const double length = -std::copysign(std::sqrt(row[pivot] * row[pivot] + below), row[pivot]);
    const double head = row[pivot] - length;
    row[pivot] = length;
    for (std::size_t other = pivot + 1; other < side_; ++other) {
      double* __restrict column = columns[other];
      const double share = (head * row[other] + dotOf(reflector, column, count)) / head / length;
      row[other] += share * head;
      for (std::int64_t index = 0; index < count; ++index) column[index] += share * reflector[index];
    }
  }
}

Triangle Triangle::ofColumns(const std::vector<std::size_t>& chosen, std::span<const double> damping) const {
  if (chosen.size() == side_ && damping.empty()) return *this;
  const std::size_t height = side_ + damping.size();
  std::vector<double> rows(chosen.size() * height);
  std::vector<double*> columns(chosen.size());
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    columns[index] = &rows[index * height];
    for (std::size_t row = 0; row <= chosen[index]; ++row) columns[index][row] = (*this)(row, chosen[index]);
    if (index < damping.size()) columns[index][side_ + index] = damping[index];
  }
  Triangle part(chosen.size());
  part.absorb(columns, static_cast<std::int64_t>(height));
  return part;
}

double Triangle::dot(std::size_t one, std::size_t other) const {
  double sum = 0;
  for (std::size_t row = 0; row <= std::min(one, other); ++row)
    sum += (*this)(row, one) * (*this)(row, other);
  return sum;
}

void Triangle::solve(std::span<double> values) const {
  for (std::size_t row = values.size(); row-- > 0;) {
    for (std::size_t column = row + 1; column < values.size(); ++column)
      values[row] -= (*this)(row, column) * values[column];
    values[row] = (*this)(row, row) == 0 ? 0 : values[row] / (*this)(row, row);
  }
}

Triangle CurveFitter::linearized(const std::vector<double>& parameters, const Points& points) {
  Triangle triangle(parameters.size() + 1);
  std::array<double, Evaluation::width> residuals;
  std::vector<double*> columns(triangle.side(), residuals.data());
  for (std::size_t index = 0; index < parameters.size(); ++index)
    columns[index] = evaluation_.derivatives(index);
  for (std::int64_t first = 0; first < std::ssize(points.values); first += Evaluation::width) {
    progress_.check();
    const std::int64_t count = std::min(Evaluation::width, std::ssize(points.values) - first);
    const double* model = evaluation_.values(parameters, points.variables, first, count);
    for (std::int64_t index = 0; index < count; ++index)
      residuals[index] = (points.values[first + index] - model[index]) * points.weights[first + index];
    evaluation_.differentiate(&points.weights[first]);
    inWideVectors([&] { triangle.absorb(columns, count); });
  }
  return triangle;
}

CurveFitter::Outcome CurveFitter::improve(std::vector<double>& parameters, const Points& points,
                                          const Bounds& bounds, std::int64_t mostIterations) {
  double size = 0;
  for (std::size_t index = 0; index < points.values.size(); ++index)
    size += std::pow(points.values[index] * points.weights[index], 2);
  Outcome best{false, linearized(parameters, points)};
  std::vector<double> scales(parameters.size());
  double damping = 1e-3;
  double growth = 2;
  double lastReach = 0;
  bool polished = false;
  for (std::int64_t iteration = 0; std::isfinite(best.sumOfSquares()); ++iteration) {
    const double sum = best.sumOfSquares();
    const std::vector<std::size_t> moving = movingColumns(best.triangle, parameters, bounds);
    std::vector<double> step = reachableIn(best.triangle.ofColumns(moving));
    const double reach = dotOf(step.data(), step.data(), std::ssize(step));
    // The model rounds as its largest term does, which may be far above the data.
    double largest = size;
    for (std::size_t index = 0; index + 1 < moving.size(); ++index) {
      const std::size_t own = moving[index];
      largest = std::max(largest, parameters[own] * parameters[own] * best.triangle.dot(own, own));
    }
    // Gains this small are lost in the rounding of the sum. Plain steps still add digits, while they shrink.
    const double grain = 16 * rounding * std::sqrt(largest);
    const double noise = grain * (std::sqrt(sum) + grain);
    const bool polishing = reach <= noise;
    best.converged = polishing || reach <= 1e-12 * sum;
    const double reachBefore = std::exchange(lastReach, reach);
    if ((std::exchange(polished, polishing) && polishing && reach > reachBefore / 2) ||
        iteration >= mostIterations)
      break;

    for (std::size_t index = 0; index < step.size(); ++index) {
      double& scale = scales[moving[index]];
      scale = std::max(scale, std::sqrt(best.triangle.dot(moving[index], moving[index])));
      step[index] = polishing ? 0 : std::sqrt(damping) * scale;
    }
    const Triangle damped = best.triangle.ofColumns(moving, step);
    step = reachableIn(damped);
    damped.solve(step);
    std::vector<double> trial = parameters;
    for (std::size_t index = 0; index < step.size(); ++index) {
      const std::size_t own = moving[index];
      trial[own] = std::clamp(trial[own] + step[index], bounds.low[own], bounds.high[own]);
    }
    const double hoped = predictedGain(best.triangle, parameters, trial);
    // Where parameters nearly stand in for each other, the damping can shorten a step until it proves
    // nothing.
    if (!polishing && growth == 2 && std::abs(hoped) <= noise && damping > rounding * rounding) {
      damping /= 100;
      continue;
    }
    if (trial == parameters) break;
    // At the present pace, this step leaves nothing to gain. It is too short to change the errors or the sum.
    if (reach <= 1e-14 * sum && reach * std::fmin(reach / reachBefore, 1) <= 1e-16 * sum) {
      parameters = std::move(trial);
      break;
    }

    Outcome next{best.converged, linearized(trial, points)};
    const double gain = sum - next.sumOfSquares();
    if (!(gain > (polishing ? -noise : 0))) {
      damping *= std::exchange(growth, 2 * growth);
      if (polishing || !std::isfinite(damping)) break;
      continue;
    }
    // Nielsen's rule.
    const double trust = std::clamp(gain / hoped, 0.0, 1.0);
    if (!polishing) damping *= std::max(0.2, 1 - std::pow(2 * trust - 1, 3));
    growth = 2;
    parameters = std::move(trial);
    best = std::move(next);
  }
  return best;
}

std::vector<double> CurveFitter::curve(const std::vector<double>& parameters,
                                       const std::vector<std::vector<double>>& variables) {
  std::vector<double> values(variables[0].size());
  for (std::int64_t first = 0; first < std::ssize(values); first += Evaluation::width) {
    const std::int64_t count = std::min(Evaluation::width, std::ssize(values) - first);
    std::copy_n(evaluation_.values(parameters, variables, first, count), count, &values[first]);
  }
  return values;
}

std::optional<std::vector<double>> standardErrors(const Triangle& triangle, const Bounds& bounds) {
  std::vector<std::size_t> free;
  for (std::size_t index = 0; index < bounds.low.size(); ++index) {
    if (bounds.low[index] < bounds.high[index]) free.push_back(index);
  }
  const Triangle own = triangle.ofColumns(free);
  // The lengths of the rows of its inverse.
  std::vector<double> errors(bounds.low.size());
  for (std::size_t column = 0; column < free.size(); ++column) {
    if (!(std::abs(own(column, column)) > 1e-13 * std::sqrt(own.dot(column, column)))) return std::nullopt;
    std::vector<double> inverse(column + 1);
    inverse[column] = 1;
    own.solve(inverse);
    for (std::size_t row = 0; row <= column; ++row)
      errors[free[row]] = std::hypot(errors[free[row]], inverse[row]);
  }
  return errors;
}

}  // namespace td
