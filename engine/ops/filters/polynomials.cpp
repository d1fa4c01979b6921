#include "engine/ops/filters/polynomials.h"

#include <algorithm>
#include <cmath>

namespace td {

PolynomialFit::PolynomialFit(const std::vector<double>& places, std::int64_t order, std::vector<bool> counted)
    : counted_(std::move(counted)) {
  const auto [lowest, highest] = std::ranges::minmax(places);
  const double half = highest > lowest ? (highest - lowest) / 2 : 1;
  std::vector<double> next(places.size(), 1);
  std::vector<double> known(places.size());
  while (std::ssize(basis_) <= order) {
    const double before = dot(next, next);
    // Twice, since once leaves the rounding of what was taken away.
    for (int round = 0; round < 2; ++round) {
      (*this)(next, known);
      std::ranges::transform(next, known, next.begin(), std::minus());
    }
    const double square = dot(next, next);
    if (square <= 1e-20 * before) break;
    for (double& value : next) value /= std::sqrt(square);
    basis_.push_back(next);
    for (std::size_t index = 0; index < places.size(); ++index)
      next[index] *= (places[index] - lowest) / half - 1;
  }
}

double PolynomialFit::dot(std::span<const double> first, std::span<const double> second) const {
  double sum = 0;
  for (std::size_t index = 0; index < first.size(); ++index)
    sum += counted_.empty() || counted_[index] ? first[index] * second[index] : 0;
  return sum;
}

void PolynomialFit::operator()(std::span<const double> values, std::span<double> fitted) const {
  std::ranges::fill(fitted, 0);
  for (const std::vector<double>& polynomial : basis_) {
    const double share = dot(values, polynomial);
    for (std::size_t index = 0; index < fitted.size(); ++index) fitted[index] += share * polynomial[index];
  }
}

}  // namespace td
