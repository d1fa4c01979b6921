#include "engine/ops/measure/sine_fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/ops/signal/window.h"

namespace td {

/// Under a Hann weight the terms are nearly orthogonal, so each is corrected by itself, and a few rounds
/// settle all.
SineFit::SineFit(std::span<const double> samples, double start, std::int64_t harmonics,
                 const Progress& progress)
    : frequency(start), residuals(samples.size()) {
  constexpr int mostRounds = 40;
  constexpr double turn = 2 * std::numbers::pi;
  const auto length = static_cast<double>(samples.size());
  // Within two bins of the Nyquist frequency, a harmonic meets its own image.
  amplitudes.resize(
      std::clamp(static_cast<std::int64_t>((0.5 - 2 / length) / start), std::int64_t{1}, harmonics) + 1);
  const std::vector<double> weights = Window("hann").weights(std::ssize(samples));
  std::vector<std::complex<double>> phasors(amplitudes.size(), 1);
  double before = HUGE_VAL;
  for (int round = 0; round < mostRounds; ++round) {
    std::vector<std::complex<double>> sums(amplitudes.size());
    double weight = 0;
    double slope = 0;
    double curvature = 0;
    double squares = 0;
    double count = 0;
    for (std::size_t index = 0; index < samples.size(); ++index) {
      if (index % 1024 == 0) progress.check();
      if (!std::isfinite(samples[index])) continue;
      const double time = static_cast<double>(index) - length / 2;
      const std::complex<double> phasor = std::polar(1.0, turn * std::remainder(frequency * time, 1));
      double residual = samples[index] - amplitudes[0].real();
      for (std::size_t order = 1; order < amplitudes.size(); ++order) {
        phasors[order] = phasors[order - 1] * phasor;
        residual -= amplitudes[order].real() * phasors[order].real() -
                    amplitudes[order].imag() * phasors[order].imag();
      }
      for (std::size_t order = 0; order < amplitudes.size(); ++order)
        sums[order] += weights[index] * residual * std::conj(phasors[order]);
      const double change = -turn * time * (amplitudes[1] * phasor).imag();
      slope += weights[index] * residual * change;
      curvature += weights[index] * change * change;
      weight += weights[index];
      squares += residual * residual;
      residuals[index] = residual;
      ++count;
    }
    noise = squares / count;
    if (std::abs(std::exchange(before, noise) - noise) <= 1e-4 * noise ||
        noise <= 1e-28 * std::norm(amplitudes[1]))
      return;
    for (std::size_t order = 0; order < amplitudes.size(); ++order)
      amplitudes[order] += (order == 0 ? 1 : 2) / weight * sums[order];
    if (curvature > 0) frequency += std::clamp(slope / curvature, -0.5 / length, 0.5 / length);
  }
}

}  // namespace td
