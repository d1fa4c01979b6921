#include <algorithm>
#include <cmath>

#include "engine/operation/declaration.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/filters/filtering.h"

namespace td {
namespace {

/// Below this fraction of the rate, poles are too near 1 for double precision to place them.
constexpr double narrowest = 1e-7;

/// Frequencies as a spectrum shows them, checked, as fractions of the rate.
struct Dial {
  Dial(const Request& request, const Signals& signals, bool mirror)
      : twoSided(isComplex(signals.type) && !mirror),
        zero(twoSided ? carrierOf(request, signals) : 0),
        rate(signals.rate()),
        unit(frequencyUnit(signals.sampled[0])) {}

  double fractionOf(const char* name, double edge) const {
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
  }

  bool twoSided;
  double zero;
  double rate;
  Unit unit;
};

double roundTenthOf(double rate) {
  const double decade = std::pow(10, std::floor(std::log10(rate / 10)));
  return std::round(rate / 10 / decade) * decade;
}

void declareZeroPhase(Declaration& d, bool& zeroPhase) {
  d.parameter(zeroPhase, "zero_phase", "Zero phase",
              "Filter forwards and then backwards, so that nothing is delayed. That doubles all decibels.");
}

bool areFinite(const std::vector<double>& terms) {
  return std::ranges::all_of(terms, [](double term) { return std::isfinite(term); });
}

Sections sectionsIn(const Value::List& rows) {
  const bool alone = !rows.empty() && rows[0].isNumber();
  Sections sections;
  for (const Value& row : alone ? Value::List(1, rows) : rows) {
    const std::vector<double> terms = row.reals();
    if (terms.size() != 6 || terms[3] == 0 || !areFinite(terms))
      throw InputError("each section is six finite numbers: b0, b1, b2, a0, a1, a2");
    sections.push_back({terms[0] / terms[3], terms[1] / terms[3], terms[2] / terms[3], terms[4] / terms[3],
                        terms[5] / terms[3]});
  }
  if (sections.empty()) throw InputError("there is no section");
  return sections;
}

struct BandFilter : Recipe {
  std::optional<double> low;
  std::optional<double> high;
  FilterKind kind = FilterKind::butterworth;
  std::optional<std::int64_t> order;
  bool stop = false;
  double ripple = 1;
  double attenuation = 60;
  bool zeroPhase = true;
  std::optional<Value::List> sections;
  std::optional<std::vector<double>> taps;
  AxisSetting axis;
  std::optional<double> rate;
  bool mirror = false;

  void declareEdges(Declaration& d) {
    d.parameter(low, "low", "From", "The lower edge of the band. Without it, the band starts at zero.")
        .in(Quantity::frequency);
    d.parameter(high, "high", "To", "The upper edge. Without it, the band has no end.")
        .in(Quantity::frequency);
  }

  void declareSignal(Declaration& d) {
    declareAxis(d, axis);
    declareRate(d, rate);
    d.parameter(mirror, "mirror", "Mirror",
                "For complex samples: take the edges as distances from the carrier, and pass the band on "
                "both sides of it.")
        .whenComplex()
        .folded();
    d.streams();
  }

  void declare(Declaration& d) override {
    d.about("filter", "Filter", "Signal", "filtered",
            "Passes or stops the band from low to high. For complex samples those are the frequencies that a "
            "spectrum shows. All kinds but fir run on the CPU only.");
    d.alsoCalled({"band-pass", "low-pass", "high-pass", "band-stop", "Butterworth", "Chebyshev", "elliptic",
                  "Bessel", "FIR", "filtfilt"});
    declareEdges(d);
    d.choice(
        kind, "kind", "Kind",
        "At an edge the gain is −3 dB for butterworth, −ripple for chebyshev1 and elliptic, −attenuation for "
        "chebyshev2, and −6 dB for fir. A bessel filter keeps the shape of a pulse.",
        {{"butterworth", FilterKind::butterworth},
         {"chebyshev1", FilterKind::chebyshev1},
         {"chebyshev2", FilterKind::chebyshev2},
         {"elliptic", FilterKind::elliptic},
         {"bessel", FilterKind::bessel},
         {"fir", FilterKind::fir}});
    d.parameter(
         order, "order", "Order",
         "By default 4. For fir it is one less than the taps, and by default as many as the edges need.")
        .atLeast(1);
    d.parameter(stop, "stop", "Stop the band", "Remove the band, and pass the rest.");
    d.parameter(ripple, "ripple", "Ripple (dB)", "Within the band that passes.")
        .positive()
        .whenAmong("kind", {"chebyshev1", "elliptic"});
    d.parameter(attenuation, "attenuation", "Attenuation (dB)", "The least, within the band that is stopped.")
        .positive()
        .whenAmong("kind", {"chebyshev2", "elliptic"});
    declareZeroPhase(d, zeroPhase);
    d.parameter(sections, "sos", "Sections", "Your own filter, as rows of b0, b1, b2, a0, a1, a2.").rare();
    d.parameter(taps, "taps", "Taps", "Your own filter, as its impulse response.").rare();
    declareSignal(d);
  }

  /// Up to a round tenth of the sample rate, on both sides of a carrier.
  void suggest(const Request& request) override {
    AxisSetting along = axis;
    const Signals signals(request.inputs, along);
    const double tenth = roundTenthOf(signals.rate());
    high = carrierOf(request, signals) + tenth;
    if (isComplex(signals.type)) low = carrierOf(request, signals) - tenth;
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    const Dial dial(request, signals, mirror);
    if ((sections || taps) && (low || high || (sections && taps)))
      throw InputError(concerning(sections ? "sos" : "taps"),
                       "is the whole filter, and goes with no edge or other filter");
    if (taps && (taps->empty() || !areFinite(*taps)))
      throw InputError(concerning("taps"), "must be one or more finite numbers");
    FilterStage stage{.taps = taps.value_or(std::vector<double>())};
    if (sections) stage.sections = withParameter("sos", [&] { return sectionsIn(*sections); });
    if (!sections && !taps) stage = designed(dial, signals.length());
    return filtering(request, signals, {stage}, zeroPhase, dial.zero);
  }

  FilterStage designed(const Dial& dial, std::int64_t length) {
    if (!low && !high) throw InputError("give low, high or both: the edges of the band");
    if (low && high && *low >= *high)
      throw InputError(concerning("low"), "{:.12g} must be below high, which is {:.12g}", *low, *high);
    const double limit = dial.twoSided ? 0.5 : 0;
    Passband band{low ? dial.fractionOf("low", *low) : -limit, high ? dial.fractionOf("high", *high) : limit,
                  stop};
    FilterStage stage;
    if (dial.twoSided) {
      stage.centre = (band.high + band.low) / 2;
      band = {0, (band.high - band.low) / 2, stop};
      if (band.high < narrowest)
        throw InputError("the band is under a five-millionth of the sample rate; resample first");
    }
    if (stop && (band.low == 0 || band.high == 0)) band = {band.high, band.low, false};

    const std::int64_t highest = kind == FilterKind::fir ? 1 << 20 : (kind == FilterKind::bessel ? 20 : 64);
    if (!order) order = kind == FilterKind::fir ? neededOrder(band, length) : 4;
    const std::int64_t chosen = *order;
    if (chosen > highest)
      throw InputError(concerning("order"), "must be at most {}, not {}", highest, chosen);
    if (kind == FilterKind::fir && chosen % 2 == 1 && (band.stop || band.high == 0))
      throw InputError(concerning("order"), "must be even, for taps that pass the Nyquist frequency");
    if (kind == FilterKind::elliptic && ripple >= attenuation)
      throw InputError(concerning("ripple"), "must be less than the attenuation");
    if (kind == FilterKind::fir) {
      stage.taps = designedTaps(chosen, band);
    } else {
      stage.sections = designedSections(kind, chosen, band, ripple, attenuation);
    }
    return stage;
  }

  /// A Hamming window takes 3.3/order from passing to stopping. That gets half of the narrowest band.
  static std::int64_t neededOrder(const Passband& band, std::int64_t length) {
    const double upper = band.high == 0 ? 0.5 : band.high;
    const double room =
        std::min({band.low > 0 ? band.low : 1, upper - band.low, band.high > 0 ? 0.5 - upper : 1});
    const auto needed = 2 * static_cast<std::int64_t>(std::ceil(3.3 / room));
    if (needed >= length)
      throw InputError(settledBy("order"),
                       "these edges need {} taps, and there are {} samples; give a lower order", needed + 1,
                       length);
    return needed;
  }
};

struct Butterworth : BandFilter {
  Butterworth() { order = 4; }

  void declare(Declaration& d) override {
    d.about("butterworth", "Butterworth filter", "", "filtered",
            "The filter of that kind, for a band that passes.");
    declareEdges(d);
    d.parameter(order, "order", "Order", "The slope beyond each edge is 6 dB per octave times this.")
        .atLeast(1)
        .atMost(64);
    declareZeroPhase(d, zeroPhase);
    declareSignal(d);
    d.hostOnly();
  }
};

struct Notch : Recipe {
  std::optional<double> frequency;
  double quality = 30;
  std::int64_t harmonics = 1;
  bool zeroPhase = true;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("notch", "Notch", "Signal", "notched",
            "Removes one frequency and its multiples, such as the hum of the mains.");
    d.alsoCalled({"hum", "mains", "power line", "comb", "iirnotch"});
    d.parameter(frequency, "frequency", "Frequency",
                "As a spectrum shows it. Its multiples are counted from the carrier.")
        .in(Quantity::frequency);
    d.parameter(quality, "q", "Q", "Each frequency over the width of its notch, between the points at −3 dB.")
        .positive();
    d.parameter(harmonics, "harmonics", "Harmonics",
                "How many notches there are, as far as the Nyquist frequency allows.")
        .atLeast(1)
        .atMost(200);
    declareZeroPhase(d, zeroPhase);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.hostOnly();
    d.streams();
  }

  void suggest(const Request& request) override {
    constexpr double mains = 50;
    AxisSetting along = axis;
    const Signals signals(request.inputs, along);
    const bool hums = signals.sampled[0].isTime() && signals.rate() > 2 * mains && signals.rate() < 1e6;
    frequency = carrierOf(request, signals) + (hums ? mains : roundTenthOf(signals.rate()));
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    const Dial dial(request, signals, false);
    if (!frequency) throw InputError(concerning("frequency"), "give the one to remove");
    const double first = dial.fractionOf("frequency", *frequency);
    if (first == 0) throw InputError(concerning("frequency"), "is the carrier, which detrend removes");
    std::vector<FilterStage> stages(dial.twoSided ? 0 : 1);
    for (std::int64_t multiple = 1; multiple <= harmonics; ++multiple) {
      const double place = first * static_cast<double>(multiple);
      const double width = std::abs(place) / quality;
      if (std::abs(place) >= 0.5) break;
      if (width >= 0.5 || width < narrowest)
        throw InputError(concerning("q"), "the notch would be too {}", width < narrowest ? "narrow" : "wide");
      if (dial.twoSided) {
        stages.push_back(
            {designedSections(FilterKind::butterworth, 1, {width / 2, 0, false}, 0, 0), {}, place});
      } else {
        stages[0].sections.push_back(designedNotch(place, width));
      }
    }
    return filtering(request, signals, stages, zeroPhase, dial.zero);
  }
};

const Family filters(50, [](OperationRegistry& registry) {
  registry.add(operationOf<BandFilter>());
  registry.add(operationOf<Butterworth>());
  registry.add(operationOf<Notch>());
});

}  // namespace
}  // namespace td
