#pragma once

#include <complex>
#include <span>
#include <vector>

#include "engine/base/progress.h"

namespace td {

/// The least-squares fit of a mean, a tone of free frequency and its harmonics, as in IEEE 1241.
struct SineFit {
  /// `start` is within a fraction of a bin of the tone, as a share of the rate. What is not finite is left
  /// out.
  SineFit(std::span<const double> samples, double start, std::int64_t harmonics, const Progress& progress);

  double frequency;
  /// The mean, and then the tone and each harmonic below the Nyquist frequency, at the middle sample.
  std::vector<std::complex<double>> amplitudes;
  std::vector<double> residuals;  ///< 0 where a sample is left out.
  double noise = 0;               ///< Their mean square.
};

}  // namespace td
