#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/base/memory.h"
#include "engine/operation/declaration.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/signal/signals.h"

namespace td {
namespace {

using Complex = std::complex<double>;

/// (b0 + b1·z⁻¹ + b2·z⁻²) / (1 + a1·z⁻¹ + a2·z⁻²)
struct Section {
  double b0, b1, b2, a1, a2;
};

/// The digital section with two analogue poles, or with one if `second` is absent. `zeros` is its numerator,
/// which is scaled for a gain of 1 at `passed`: one overall gain would underflow in a narrow band of high
/// order.
Section sectionFrom(Complex first, std::optional<Complex> second, std::array<double, 3> zeros,
                    Complex passed) {
  const auto bilinear = [](Complex pole) { return (1.0 + pole) / (1.0 - pole); };
  const Complex one = bilinear(first);
  const Complex other = second ? bilinear(*second) : 0;
  const double gain =
      std::abs((passed - one) * (passed - other) / ((zeros[0] * passed + zeros[1]) * passed + zeros[2]));
  return {gain * zeros[0], gain * zeros[1], gain * zeros[2], -(one + other).real(), (one * other).real()};
}

/// The least resonant section first. Edges are fractions of the sample rate, and 0 where there is none.
std::vector<Section> design(std::int64_t order, double lowEdge, double highEdge) {
  const double low = std::tan(std::numbers::pi * lowEdge);
  const double high = std::tan(std::numbers::pi * highEdge);
  std::vector<Section> sections;
  for (std::int64_t step = 1 - order % 2; step < order; step += 2) {
    const Complex prototype =
        -std::polar(1.0, std::numbers::pi * static_cast<double>(step) / static_cast<double>(2 * order));
    if (low > 0 && high > 0) {
      const Complex half = prototype * (high - low) / 2.0;
      const Complex spread = std::sqrt(half * half - low * high);
      const Complex centre = std::polar(1.0, 2 * std::atan(std::sqrt(low * high)));
      if (step == 0) {
        sections.push_back(sectionFrom(half + spread, half - spread, {1, 0, -1}, centre));
        continue;
      }
      // Each pair of poles takes the zeros nearer to it, which keeps rounding small in a wide band.
      const auto [lower, upper] = std::minmax({half + spread, half - spread}, [](Complex one, Complex other) {
        return std::abs(one) < std::abs(other);
      });
      sections.push_back(sectionFrom(upper, std::conj(upper), {1, 2, 1}, centre));
      sections.push_back(sectionFrom(lower, std::conj(lower), {1, -2, 1}, centre));
      continue;
    }
    const double side = high > 0 ? 1 : -1;
    const Complex pole = prototype * std::max(low, high);
    sections.push_back(step == 0 ? sectionFrom(pole, std::nullopt, {1, side, 0}, side)
                                 : sectionFrom(pole, std::conj(pole), {1, 2 * side, 1}, side));
  }
  return sections;
}

/// Filters in place, in either direction. With `settled`, as if the first sample had always been there.
template <class Iterator>
void filter(const std::vector<Section>& sections, const Iterator& begin, const Iterator& end, bool settled,
            const Progress& progress) {
  std::vector<std::array<double, 2>> states;
  double level = settled ? *begin : 0;
  for (const auto& [b0, b1, b2, a1, a2] : sections) {
    const double next = level * (b0 + b1 + b2) / (1 + a1 + a2);
    states.push_back({next - b0 * level, b2 * level - a2 * next});
    level = next;
  }
  for (Iterator sample = begin; sample != end; ++sample) {
    if ((sample - begin) % (1 << 16) == 0) progress.check();
    for (std::size_t index = 0; index < sections.size(); ++index) {
      const auto& [b0, b1, b2, a1, a2] = sections[index];
      auto& state = states[index];
      const double input = std::exchange(*sample, b0 * *sample + state[0]);
      state = {b1 * input - a1 * *sample + state[1], b2 * input - a2 * *sample};
    }
  }
}

double carrierOf(const Request& request, const Signals& signals) {
  const Value& carrier = lookUp(request.inputs[0].attributes, "carrier");
  return carrier.isNumber() && frequencyUnit(signals.sampled[0]).inHertz() ? carrier.real() : 0;
}

struct BandSettings {
  std::optional<double> low;
  std::optional<double> high;
  std::int64_t order = 4;
  bool mirror = false;
};

/// The band as a real filter, whose edges are fractions of the sample rate or 0, and the shift to it.
struct Band {
  Band(const Request& request, const Signals& signals, const BandSettings& settings) {
    if (!settings.low && !settings.high)
      throw InputError("give low, high or both: the edges of the band that passes");
    if (settings.low && settings.high && *settings.low >= *settings.high)
      throw InputError(concerning("low"), "{:.12g} must be below high, which is {:.12g}", *settings.low,
                       *settings.high);
    const bool twoSided = isComplex(signals.type) && !settings.mirror;
    const double zero = twoSided ? carrierOf(request, signals) : 0;
    const double rate = signals.rate();
    const Unit unit = frequencyUnit(signals.sampled[0]);
    const auto fraction = [&](const char* name, std::optional<double> given, double fallback) {
      if (!given) return fallback;
      const double edge = *given;
      if (twoSided && std::abs(edge - zero) >= rate / 2) {
        throw InputError(concerning(name),
                         "{:.12g} is not within the recording, which runs from {:.12g} to {:.12g} {}", edge,
                         zero - rate / 2, zero + rate / 2, unit.text());
      }
      if (twoSided) return (edge - zero) / rate;
      if (edge <= 0) throw InputError(concerning(name), "must be above 0, not {:g}", edge);
      if (edge >= rate / 2) {
        throw InputError(concerning(name), "{} is not below the Nyquist frequency of {}",
                         quantityText(edge, unit), quantityText(rate / 2, unit));
      }
      if (edge < narrowest * rate) {
        throw InputError(concerning(name), "{} is under a ten-millionth of the sample rate; resample first",
                         quantityText(edge, unit));
      }
      return edge / rate;
    };
    low = fraction("low", settings.low, twoSided ? -0.5 : 0);
    high = fraction("high", settings.high, twoSided ? 0.5 : 0);
    if (twoSided) std::tie(low, high, centre) = std::tuple(0, (high - low) / 2, (high + low) / 2);
    if (twoSided && high < narrowest)
      throw InputError("the band is under a five-millionth of the sample rate; resample first");
    // Three times the filter's length, as in SciPy.
    padding = 3 * (settings.order * (low > 0 && high > 0 ? 2 : 1) + 1);
  }

  /// Below this, the poles are too near 1 for double precision to place them.
  static constexpr double narrowest = 1e-7;
  double low;
  double high;
  double centre = 0;
  std::int64_t padding;  ///< The samples mirrored through each end before filtering both ways.
};

/// exp(2πi·`frequency`·n).
Array phasors(double frequency, std::int64_t length) {
  const MutableArray array = allocateOnHost({length}, DType::complex128);
  for (std::int64_t index = 0; index < length; ++index) {
    const double turns = frequency * static_cast<double>(index);
    array.data<Complex>()[index] = std::polar(1.0, 2 * std::numbers::pi * (turns - std::round(turns)));
  }
  return array;
}

Array filtered(const Call& call, const Signals& signals, const Band& band, std::int64_t order,
               bool bothWays) {
  warnOfNonFiniteSamples(call, "and the filter spreads each along its line");
  const std::vector<Section> sections = design(order, band.low, band.high);
  const std::int64_t padding = bothWays ? band.padding : 0;
  const std::int64_t length = signals.length();
  const LineKernel kernel = [&](std::span<const double> input, std::span<double> output) {
    const Buffer buffer(bytesFor<double>(length + 2 * padding));
    const std::span line(buffer.data<double>(), length + 2 * padding);
    std::ranges::copy(input, line.begin() + padding);
    for (std::int64_t distance = 1; distance <= padding; ++distance) {
      line[padding - distance] = 2 * input.front() - input[distance];
      line[padding + length - 1 + distance] = 2 * input.back() - input[length - 1 - distance];
    }
    filter(sections, line.begin(), line.end(), bothWays, call.progress);
    if (bothWays) filter(sections, line.rbegin(), line.rend(), true, call.progress);
    std::ranges::copy(line.subspan(padding, length), output.begin());
  };
  if (band.centre == 0) return mapLines(call, signals, length, kernel);
  // The band is moved to zero, where a real low-pass takes it alone, and back again.
  const Algebra algebra(call);
  const Array tone = call.backend.load(phasors(band.centre, length), signals.type, algebra.quiet);
  const MutableArray lines =
      mapLines(call, algebra.map(Binary::multiplyConjugate, tone, signals.lines(call)), length, kernel);
  call.backend.map(Binary::multiply, lines, tone, lines, algebra.quiet);
  return signals.arranged(lines);
}

struct Butterworth : Recipe, BandSettings {
  bool zeroPhase = true;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("butterworth", "Butterworth filter", "Signal", "filtered",
            "Passes the band from low to high. At its edges the gain is −3 dB, or −6 dB with zero phase. For "
            "complex samples they are the frequencies that a spectrum shows.");
    d.alsoCalled({"band-pass", "low-pass", "high-pass", "filtfilt"});
    d.parameter(low, "low", "Pass above", "The lower edge. Without it, this is a low-pass filter.")
        .in(Quantity::frequency);
    d.parameter(high, "high", "Pass below", "The upper edge. Without it, this is a high-pass filter.")
        .in(Quantity::frequency);
    d.parameter(order, "order", "Order", "The slope beyond each edge is 6 dB per octave times this.")
        .atLeast(1)
        .atMost(64);
    d.parameter(zeroPhase, "zero_phase", "Zero phase",
                "Filter forwards and then backwards, so that nothing is delayed.");
    declareAxis(d, axis);
    declareRate(d, rate);
    d.parameter(mirror, "mirror", "Mirror",
                "For complex samples: take the edges as distances from the carrier, and pass the band on "
                "both sides of it.")
        .whenComplex();
    d.hostOnly();
  }

  /// Up to a round tenth of the sample rate, on both sides of a carrier.
  void suggest(const Request& request) override {
    AxisSetting along = axis;
    const Signals signals(request.inputs, along);
    const double tenth = signals.rate() / 10;
    const double decade = std::pow(10, std::floor(std::log10(tenth)));
    high = std::round(tenth / decade) * decade;
    if (!isComplex(signals.type)) return;
    low = carrierOf(request, signals) - *high;
    *high += carrierOf(request, signals);
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    const Band band(request, signals, *this);
    if (zeroPhase && signals.length() <= band.padding)
      throw InputError("this order needs more than {} samples to filter both ways, and there are {}",
                       band.padding, signals.length());
    return {signals.describe(request, signals.sampled[0], signals.type),
            [=, this](const Call& call) { return filtered(call, signals, band, order, zeroPhase); }};
  }
};

const Family filters(50, [](OperationRegistry& registry) { registry.add(operationOf<Butterworth>()); });

}  // namespace
}  // namespace td
