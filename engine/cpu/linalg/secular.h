#pragma once

#include <cstdint>
#include <vector>

namespace td {

/// The eigenvalues and vectors of a diagonal matrix plus z·zᵀ, after Gu and Eisenstat (1995). For singular
/// values the diagonal holds the squares of the poles. They must rise and differ, and no entry of z may be
/// zero.
class Secular {
 public:
  Secular(std::vector<double> poles, std::vector<double> z, bool squares);

  double root(std::int64_t index) const;
  /// Not of unit length.
  void vectorOf(std::int64_t index, double* entries) const;

 private:
  /// Without the cancellation that the squares would suffer.
  double gap(double pole, double other) const { return (pole - other) * (squares_ ? pole + other : 1); }
  void findRoot(std::int64_t index, const std::vector<double>& weights, std::vector<double>& gaps);
  void matchToRoots(std::int64_t first, std::int64_t end);

  std::vector<double> poles_;
  std::vector<double> z_;
  bool squares_;
  /// A root is kept as its nearest pole and the gap from there, which gives its gap from any pole in full
  /// precision.
  std::vector<double> origins_;
  std::vector<double> offsets_;
};

}  // namespace td
