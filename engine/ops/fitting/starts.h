#pragma once

#include "engine/operation/curve_terms.h"
#include "engine/ops/fitting/least_squares.h"

namespace td {

/// Where the fit of a sum of shapes starts. The terms are placed one by one, each where it takes most from
/// what those before it leave. `given` has NaN for what is to be found, and the points are in rising order.
std::vector<double> startFor(const std::vector<CurveTerm>& terms, const std::vector<double>& given,
                             const Bounds& bounds, const Points& points, CurveFitter& fitter);

/// Wraps the phases, and orders terms of one shape that nothing was `said` of by their second parameters, so
/// that each means the same throughout a batch. `errors` go with them.
void tidyTerms(const std::vector<CurveTerm>& terms, const std::vector<bool>& said,
               std::vector<double>& parameters, std::vector<double>& errors);

}  // namespace td
