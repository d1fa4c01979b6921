#pragma once

#include "engine/operation/curve_terms.h"
#include "engine/ops/fitting/least_squares.h"
#include "engine/tensor/axis.h"

namespace td {

/// What the user says of a fit.
struct CurveSettings {
  std::string model = "gaussian + constant";
  std::optional<Value::Map> start;
  std::optional<Value::Map> bounds;
  std::optional<std::vector<std::string>> fixed;
  std::optional<Value::Map> variables;
  bool absoluteSigma = true;
  std::int64_t mostIterations = 5000;
};

/// Those settings, checked against the axes that the fit runs along. Any thread may use it.
class CurveModel {
 public:
  /// Throws InputError.
  CurveModel(const CurveSettings& settings, const std::vector<Axis>& axes, const Unit& unit);

  const Formula& formula() const { return formula_; }
  /// With a label and a unit for each.
  const Axis& parameters() const { return parameters_; }
  /// The values of each variable at each point.
  std::vector<std::vector<double>> places() const;

  struct Solution {
    std::vector<double> parameters;
    std::vector<double> errors;
    double chiSquared;  ///< Per degree of freedom.
  };
  /// Nothing if it fails. `hasSigma` says whether the weights were given.
  std::optional<Solution> solve(const Points& points, bool hasSigma, CurveFitter& fitter) const;

 private:
  std::vector<std::string> variableNames() const;
  void describeParameters(const Unit& unit);
  void readLimits();
  std::size_t indexOf(const std::string& name) const;

  const CurveSettings& settings_;
  std::vector<Axis> axes_;
  std::optional<std::vector<CurveTerm>> terms_;
  Formula formula_;
  Axis parameters_;
  std::vector<double> start_;  ///< NaN where a shape finds its own.
  Bounds bounds_;
  std::vector<bool> said_;  ///< Whether each has a start or bounds from the user.
};

}  // namespace td
