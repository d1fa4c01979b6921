#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace td {

/// Least-squares fits of a polynomial to values at fixed places.
class PolynomialFit {
 public:
  /// Only the places that are `counted` take part, or all if that is empty. With too few, the order is lower.
  PolynomialFit(const std::vector<double>& places, std::int64_t order, std::vector<bool> counted = {});

  /// The fit at every place.
  void operator()(std::span<const double> values, std::span<double> fitted) const;
  /// The polynomials that are orthonormal over the counted places, at every place.
  const std::vector<std::vector<double>>& basis() const { return basis_; }

 private:
  double dot(std::span<const double> first, std::span<const double> second) const;

  std::vector<bool> counted_;
  std::vector<std::vector<double>> basis_;
};

}  // namespace td
