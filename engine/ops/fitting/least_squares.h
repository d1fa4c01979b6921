#pragma once

#include <optional>

#include "engine/base/progress.h"
#include "engine/ops/fitting/formula.h"

namespace td {

/// What one fit is to. All are finite.
struct Points {
  std::vector<std::vector<double>> variables;
  std::vector<double> values = {};
  std::vector<double> weights = {};  ///< 1/σ.
};

/// For each parameter. One whose two bounds are equal is fixed.
struct Bounds {
  std::vector<double> low;
  std::vector<double> high;
};

/// The upper triangle R of the QR factorization of all rows that it has been given.
class Triangle {
 public:
  explicit Triangle(std::size_t side) : side_(side), elements_(side * side) {}

  /// `count` more rows, as columns, which it overwrites.
  void absorb(std::span<double* const> columns, std::int64_t count);
  /// The same for only these of its columns, with a row more for each, which holds its `damping`.
  Triangle ofColumns(const std::vector<std::size_t>& chosen, std::span<const double> damping = {}) const;

  std::size_t side() const { return side_; }
  double operator()(std::size_t row, std::size_t column) const { return elements_[row * side_ + column]; }
  /// The product of two of the columns that it stands for.
  double dot(std::size_t one, std::size_t other) const;
  /// Solves with its top left corner, in place.
  void solve(std::span<double> values) const;

 private:
  std::size_t side_;
  std::vector<double> elements_;
};

/// Levenberg and Marquardt's method, within bounds. It serves one thread.
class CurveFitter {
 public:
  CurveFitter(const Formula& formula, const Progress& progress) : evaluation_(formula), progress_(progress) {}

  struct Outcome {
    bool converged;
    Triangle triangle;  ///< Of the weighted derivatives by each parameter, and last the residuals.

    double sumOfSquares() const { return triangle.dot(triangle.side() - 1, triangle.side() - 1); }
  };
  /// `parameters` start within their bounds.
  Outcome improve(std::vector<double>& parameters, const Points& points, const Bounds& bounds,
                  std::int64_t mostIterations);
  std::vector<double> curve(const std::vector<double>& parameters,
                            const std::vector<std::vector<double>>& variables);

 private:
  Triangle linearized(const std::vector<double>& parameters, const Points& points);

  Evaluation evaluation_;
  Progress progress_;
};

/// The standard errors for residuals with a deviation of 1, and 0 for what is fixed. Nothing if the data do
/// not settle every parameter.
std::optional<std::vector<double>> standardErrors(const Triangle& triangle, const Bounds& bounds);

}  // namespace td
