#include "engine/tensor/confidence.h"

#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "engine/tensor/kind.h"

namespace td {
namespace {

/// The quantile of χ², over its degrees of freedom.
double chiSquareShare(double freedom, double probability) {
  // Beyond that the series is slow, and Wilson and Hilferty's cube is good to 1e-7.
  constexpr double mostExact = 1e4;
  const auto below = [&](double share) {
    if (freedom <= mostExact) return Eigen::numext::igamma(freedom / 2, share * freedom / 2);
    const double variance = 2 / (9 * freedom);
    return std::erfc((1 - variance - std::cbrt(share)) / std::sqrt(2 * variance)) / 2;
  };
  double logarithm = 0;
  for (int halving = 5; halving > -45; --halving)
    logarithm += std::ldexp(below(std::exp(logarithm)) < probability ? 1 : -1, halving);
  return std::exp(logarithm);
}

}  // namespace

std::pair<double, double> confidenceEnds(const Description& spectrum, double level) {
  if (level <= 0 || level >= 1)
    throw InputError("the level of confidence must lie between 0 and 1, such as 0.95");
  const Value& freedom = lookUp(spectrum.attributes, "freedom");
  const Kind kind = Kind::of(spectrum);
  if (!freedom.isNumber() || freedom.real() <= 0 ||
      (!spectrum.isLevel() && (kind.order == 0 || kind.isRatio())))
    throw InputError("a confidence band needs a mean of spectra, from welch or multitaper");
  const auto end = [&](double probability) {
    const double factor = 1 / chiSquareShare(freedom.real(), probability);
    return spectrum.isLevel() ? 10 * std::log10(factor) : std::pow(factor, kind.order / 2.0);
  };
  return {end((1 + level) / 2), end((1 - level) / 2)};
}

}  // namespace td
