// Filters that are given by their response.
#pragma once

#include <cmath>
#include <complex>

#include "engine/ops/signal/sliding.h"

namespace td {

/// At a fraction of the rate.
using Response = std::function<std::complex<double>(double frequency)>;

/// From 0 at 0, very flat there, to within 0.1 % of 1 at 1.
inline double gentleStep(double place) {
  return -std::expm1(-7 * std::pow(place, 6));
}

/// From 1 to 0 over the last tenth below the Nyquist frequency.
inline double fadeAtNyquist(double frequency) {
  return gentleStep((0.5 - frequency) / 0.05);
}

/// The weights that have `response`, which must be real at the Nyquist frequency. The signal is foretold
/// beyond its ends.
Sliding withResponse(std::int64_t reach, const Response& response, const Progress& progress);

}  // namespace td
