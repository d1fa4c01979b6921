#include "engine/ops/filters/design.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

namespace td {
namespace {

using Root = std::complex<double>;
constexpr double halfTurn = std::numbers::pi;

/// Of an analogue low-pass whose edge is at 1: a pole with its conjugate, and the frequency of their zeros.
struct Resonance {
  Root pole;
  double zero = HUGE_VAL;
};

/// The moduli of Landen's descending transformation, which end at 0. `rest` is √(1 − modulus²), which is
/// given since either may be tiny.
std::vector<double> landenModuli(double modulus, double rest) {
  std::vector<double> moduli;
  while (modulus > 1e-17 && moduli.size() < 32) {
    modulus = moduli.emplace_back(std::pow(modulus / (1 + rest), 2));
    rest = 2 * std::sqrt(rest) / (1 + rest);
  }
  return moduli;
}

/// Jacobi's sn at `share` of its quarter period.
Root ellipticSine(Root share, const std::vector<double>& moduli) {
  Root value = std::sin(share * halfTurn / 2.0);
  for (auto modulus = moduli.rbegin(); modulus != moduli.rend(); ++modulus)
    value = (1 + *modulus) * value / (1.0 + *modulus * value * value);
  return value;
}

/// The share of the order at which each resonance lies, from the least resonant. 0 is a real pole.
std::vector<double> sharesOf(std::int64_t order) {
  std::vector<double> shares;
  for (std::int64_t step = 1 - order % 2; step < order; step += 2)
    shares.push_back(static_cast<double>(step) / static_cast<double>(order));
  return shares;
}

/// The ripples are the amplitudes ε by which the gain is 1/√(1 + ε²) in each band.
std::vector<Resonance> ellipticResonances(std::int64_t order, double passRipple, double stopRipple) {
  const double ratio = passRipple / stopRipple;
  const double ratioRest = std::sqrt(1 - ratio * ratio);
  // The degree equation gives the ratio of the two edges.
  double rest = std::pow(ratioRest, order);
  for (const double share : sharesOf(order)) {
    if (share > 0) rest *= std::pow(ellipticSine(1 - share, landenModuli(ratioRest, ratio)).real(), 4);
  }
  const double selectivity = std::sqrt(1 - rest * rest);
  double height = 1 / passRipple;
  double before = ratio;
  for (const double modulus : landenModuli(ratio, ratioRest))
    height *= 2 / (1 + modulus) / (1 + std::hypot(1, height * std::exchange(before, modulus)));
  const double lift = std::asinh(height) * 2 / halfTurn / static_cast<double>(order);

  const std::vector<double> moduli = landenModuli(selectivity, rest);
  std::vector<Resonance> resonances;
  for (const double share : sharesOf(order))
    resonances.push_back({Root(0, 1) * ellipticSine({share, lift}, moduli),
                          1 / (selectivity * ellipticSine(share, moduli).real())});
  return resonances;
}

/// The roots of the reverse Bessel polynomial, by Durand and Kerner's iteration. Their product is 1, so that
/// far from the edge the phase is that of a Butterworth filter.
std::vector<Resonance> besselResonances(std::int64_t order) {
  using Wide = std::complex<long double>;
  std::vector<long double> terms{1};  // From the highest power.
  for (std::int64_t power = order; power > 0; --power)
    terms.push_back(terms.back() * (2 * order - power + 1) * power / (2 * (order - power + 1)));
  const long double size = std::pow(terms.back(), 1.0L / order);
  std::vector<Wide> roots;
  roots.reserve(order);
  for (std::int64_t index = 0; index < order; ++index)
    roots.push_back(-std::polar(size, halfTurn * (index + 0.5L - order / 2.0L) / order));
  for (int round = 0; round < 200; ++round) {
    for (Wide& root : roots) {
      Wide change = 0;
      for (const long double term : terms) change = change * root + term;
      for (const Wide& other : roots) change /= &other == &root ? Wide(1) : root - other;
      root -= change;
    }
  }
  std::ranges::sort(roots, {}, [](const Wide& root) { return root.imag(); });
  std::vector<Resonance> resonances;
  for (std::int64_t index = order / 2; index < order; ++index)
    resonances.push_back({Root(roots[index] / size)});
  return resonances;
}

std::vector<Resonance> prototypeOf(FilterKind kind, std::int64_t order, double ripple, double attenuation) {
  const auto amplitudeOf = [](double decibels) {
    return std::sqrt(std::expm1(decibels * std::numbers::ln10 / 10));
  };
  if (kind == FilterKind::bessel) return besselResonances(order);
  if (kind == FilterKind::elliptic)
    return ellipticResonances(order, amplitudeOf(ripple), amplitudeOf(attenuation));
  const bool inverse = kind == FilterKind::chebyshev2;
  const double lift =
      std::asinh(inverse ? amplitudeOf(attenuation) : 1 / amplitudeOf(ripple)) / static_cast<double>(order);
  std::vector<Resonance> resonances;
  for (const double share : sharesOf(order)) {
    const double angle = share * halfTurn / 2;
    const Root pole =
        kind == FilterKind::butterworth ? -std::polar(1.0, angle) : Root(0, 1) * std::sin(Root(angle, lift));
    resonances.push_back(inverse ? Resonance{1.0 / pole, 1 / std::sin(angle)} : Resonance{pole});
  }
  return resonances;
}

/// The digital section with two analogue poles, or with one if `second` is absent. `zeros` is its numerator,
/// which is scaled for a gain of 1 at `passed`: one overall gain would underflow in a narrow band of high
/// order.
Section sectionFrom(Root first, std::optional<Root> second, std::array<double, 3> zeros, Root passed) {
  const auto bilinear = [](Root pole) { return (1.0 + pole) / (1.0 - pole); };
  const Root one = bilinear(first);
  const Root other = second ? bilinear(*second) : 0;
  const double gain =
      std::abs((passed - one) * (passed - other) / ((zeros[0] * passed + zeros[1]) * passed + zeros[2]));
  return {gain * zeros[0], gain * zeros[1], gain * zeros[2], -(one + other).real(), (one * other).real()};
}

/// The numerator with a pair of zeros at an analogue frequency.
std::array<double, 3> zerosAt(double frequency) {
  return {1, -2 * std::cos(2 * std::atan(frequency)), 1};
}

}  // namespace

std::complex<double> Section::responseAt(double frequency) const {
  const Root delay = std::polar(1.0, -2 * halfTurn * frequency);
  return ((b2 * delay + b1) * delay + b0) / ((a2 * delay + a1) * delay + 1.0);
}

double Section::radius() const {
  const double discriminant = a1 * a1 - 4 * a2;
  return discriminant < 0 ? std::sqrt(a2) : (std::abs(a1) + std::sqrt(discriminant)) / 2;
}

Sections designedSections(FilterKind kind, std::int64_t order, const Passband& band, double ripple,
                          double attenuation) {
  const double low = std::tan(halfTurn * band.low);
  const double high = std::tan(halfTurn * band.high);
  const double centre = std::sqrt(low * high);
  const bool inverted = band.stop || high == 0;
  Sections sections;
  for (auto [pole, zero] : prototypeOf(kind, order, ripple, attenuation)) {
    const bool single = sections.empty() && order % 2 == 1;
    if (inverted) std::tie(pole, zero) = std::pair(1.0 / pole, 1 / zero);
    if (centre == 0) {
      const double edge = std::max(low, high);
      const double side = inverted ? -1 : 1;
      sections.push_back(single
                             ? sectionFrom(pole * edge, std::nullopt, {1, side, 0}, side)
                             : sectionFrom(pole * edge, std::conj(pole * edge), zerosAt(zero * edge), side));
      continue;
    }
    const Root half = pole * (high - low) / 2.0;
    const Root spread = std::sqrt(half * half - low * high);
    const Root passed = band.stop ? 1 : std::polar(1.0, 2 * std::atan(centre));
    if (single) {
      sections.push_back(sectionFrom(half + spread, half - spread,
                                     band.stop ? zerosAt(centre) : std::array{1.0, 0.0, -1.0}, passed));
      continue;
    }
    // Each pair of poles takes the zeros nearer to it, which keeps rounding small in a wide band.
    const auto [lower, upper] = std::minmax(
        {half + spread, half - spread}, [](Root one, Root other) { return std::abs(one) < std::abs(other); });
    const double upperZero = zero * (high - low) / 2 + std::hypot(zero * (high - low) / 2, centre);
    sections.push_back(sectionFrom(upper, std::conj(upper), zerosAt(upperZero), passed));
    sections.push_back(sectionFrom(lower, std::conj(lower), zerosAt(low * high / upperZero), passed));
  }
  // An even order starts in a trough of its ripple.
  if (order % 2 == 0 && (kind == FilterKind::chebyshev1 || kind == FilterKind::elliptic)) {
    for (double* term : {&sections[0].b0, &sections[0].b1, &sections[0].b2})
      *term *= std::pow(10, -ripple / 20);
  }
  return sections;
}

std::vector<double> designedTaps(std::int64_t order, const Passband& band) {
  const double middle = band.stop || band.low == 0 ? 0 : (band.high == 0 ? 0.5 : (band.low + band.high) / 2);
  std::vector<double> taps(order + 1);
  double gain = 0;
  for (std::int64_t index = 0; index <= order; ++index) {
    const double lag = static_cast<double>(index) - static_cast<double>(order) / 2;
    const auto below = [&](double edge) {
      return lag == 0 ? 2 * edge : std::sin(2 * halfTurn * edge * lag) / (halfTurn * lag);
    };
    const double between = below(band.high == 0 ? 0.5 : band.high) - below(band.low);
    taps[index] = (band.stop ? below(0.5) - between : between) *
                  (0.54 + 0.46 * std::cos(2 * halfTurn * lag / static_cast<double>(order)));
    gain += taps[index] * std::cos(2 * halfTurn * middle * lag);
  }
  for (double& tap : taps) tap /= gain;
  return taps;
}

Section designedNotch(double frequency, double width) {
  const double gain = 1 / (1 + std::tan(halfTurn * width));
  const double middle = -2 * gain * std::cos(2 * halfTurn * frequency);
  return {gain, middle, gain, middle, 2 * gain - 1};
}

}  // namespace td
