// The bands of IEC 61260-1.
#include <algorithm>
#include <cmath>

#include "engine/ops/measure/bin_powers.h"
#include "engine/ops/sound/acoustics.h"

namespace td {
namespace {

/// Bands are numbered from the one at 1 kHz, or the first above it where that is an edge.
struct OctaveScale {
  double fraction;

  double frequencyAt(double band) const { return 1000 * std::pow(10, 0.3 * (band + offset()) / fraction); }
  double bandAt(double hertz) const {
    return std::round(std::log10(hertz / 1000) * fraction / 0.3 - offset());
  }
  double widthOf(double band) const { return frequencyAt(band + 0.5) - frequencyAt(band - 0.5); }
  double offset() const { return std::fmod(fraction, 2) == 0 ? 0.5 : 0; }

  /// By annex E: the preferred numbers for octaves and thirds, and otherwise three digits, or two from 5 on.
  std::string nominal(double band) const {
    constexpr std::array preferred{1.0, 1.25, 1.6, 2.0, 2.5, 3.15, 4.0, 5.0, 6.3, 8.0};
    const double decade = std::pow(10, std::floor(std::log10(frequencyAt(band)) + 1e-9));
    const double leading = frequencyAt(band) / decade;
    const double digits = leading < 5 || fraction == 2 ? 100 : 10;
    const double hertz =
        decade * (fraction == 1 || fraction == 3 ? preferred.at(std::llround(10 * std::log10(leading)))
                                                 : std::round(leading * digits) / digits);
    return hertz < 1000 ? fmt::format("{:g}", hertz) : fmt::format("{:g}k", hertz / 1000);
  }
};

struct Octaves : Recipe {
  /// A band must be this many times as wide as the resolution, for a tone at its centre to be within 0.4 dB.
  static constexpr double leastWidth = 4;

  std::int64_t fraction = 3;
  Weighting weighting = Weighting::z;
  std::optional<double> low;
  std::optional<double> high;
  bool level = false;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("octaves", "Octave bands", "Measure/Sound", "bands",
            "The mean square in each band, at the exact base-ten centres and labelled with the nominal ones. "
            "From a waveform or its spectrum.");
    d.alsoCalled({"third octaves", "1/3 octave", "CPB", "constant percentage bandwidth"});
    d.parameter(fraction, "fraction", "Bands per octave", "From 1 to 24.").atLeast(1).atMost(24);
    declareWeighting(d, weighting, "weighting");
    d.parameter(low, "low", "From",
                "A frequency in the lowest band. By default 20 Hz, or for bands narrower than thirds, as "
                "near to that as the record allows.")
        .positive()
        .in(Quantity::rate);
    d.parameter(high, "high", "To", "One in the highest. By default 20 kHz, or as far as the rate allows.")
        .positive()
        .in(Quantity::rate);
    declareSoundLevel(d, level);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.plot("result", {{"kind", "bar"}, {"x_scale", "log"}, {"y_scale", "db"}});
    d.hostOnly();
  }

  void suggest(const Request& request) override {
    AxisSetting along = axis;
    const BinPowers powers(request, along, {});
    level = SoundLevelScale::suits(powers.describe().unit);
    if (level) weighting = Weighting::a;
    const OctaveScale thirds{3};
    const double lowest = lowestBand(thirds, powers, thirds.bandAt(20));
    if (lowest > thirds.bandAt(20)) low = std::round(thirds.frequencyAt(lowest));
  }

  static double hertzOf(const BinPowers& powers) { return powers.bins.unit.inHertz().value_or(1); }

  static double lowestBand(const OctaveScale& scale, const BinPowers& powers, double band) {
    while (scale.widthOf(band) < leastWidth * powers.resolution * hertzOf(powers) ||
           scale.frequencyAt(band - 0.5) < powers.edge(0) * hertzOf(powers))
      ++band;
    return band;
  }

  std::pair<double, double> bandsFor(const OctaveScale& scale, const BinPowers& powers) {
    const double top = powers.edge(powers.bins.size) * hertzOf(powers);
    const OctaveScale thirds{3};
    double first = scale.bandAt(low.value_or(fraction == 1 ? 31.5 : 20));
    if (!low && lowestBand(thirds, powers, thirds.bandAt(20)) == thirds.bandAt(20))
      first = lowestBand(scale, powers, first);
    const double last = high ? scale.bandAt(*high) : std::min(scale.bandAt(20'000), scale.bandAt(top) - 1);
    if (scale.frequencyAt(last + 0.5) > top)
      throw InputError(concerning("high"), "that band reaches {:.6g} Hz, and the input only {:.6g} Hz",
                       scale.frequencyAt(last + 0.5), top);
    if (first > last)
      throw InputError(concerning("low"), "the band at {} Hz lies above the highest, at {} Hz",
                       scale.nominal(first), scale.nominal(last));
    if (const double possible = lowestBand(scale, powers, first); possible > first)
      throw InputError(
          settledBy("low"),
          "the {} is too short for the band at {} Hz, which takes {:.3g} s; give low={:.0f} or more",
          powers.isSpectrum ? "spectrum's segment" : "record", scale.nominal(first),
          leastWidth / scale.widthOf(first), std::ceil(scale.frequencyAt(possible)));
    low = scale.frequencyAt(first);
    high = scale.frequencyAt(last);
    return {first, last};
  }

  Plan plan(const Request& request) override {
    const BinPowers powers(request, axis, rate);
    if (!powers.bins.unit.inHertz())
      throw InputError(settledBy("fs"), "needs frequencies in hertz; give fs, or calibrate the axis");
    if (isComplex(powers.signals.type) || powers.edge(0) < 0 ||
        request.inputs[0].attributes.contains("fraction"))
      throw InputError("needs a real waveform, or its spectrum");
    const OctaveScale scale{static_cast<double>(fraction)};
    const auto [first, last] = bandsFor(scale, powers);
    std::vector<double> centres;
    std::vector<double> edges{scale.frequencyAt(first - 0.5) / hertzOf(powers)};
    std::vector<std::string> names;
    for (std::int64_t index = 0; index <= std::llround(last - first); ++index) {
      const double band = first + static_cast<double>(index);
      centres.push_back(scale.frequencyAt(band));
      edges.push_back(scale.frequencyAt(band + 0.5) / hertzOf(powers));
      names.push_back(scale.nominal(band));
    }
    Description output = powers.describe();
    Axis bands = Axis::withCoordinates(output.unusedAxisName("frequency"), centres, Unit("Hz"));
    bands.labels = Axis::withLabels({}, names).labels;
    output.axes.insert(output.axes.begin() + powers.signals.position, bands);
    output.attributes["fraction"] = fraction;
    const Weighting rest = weightingToApply(weighting, request.inputs[0], output);
    const std::optional<SoundLevelScale> decibels =
        level ? std::optional<SoundLevelScale>(output.unit) : std::nullopt;
    if (decibels) SoundLevelScale::describe(output);
    return {output, [=](const Call& call) {
              const MutableArray result =
                  allocateOnHost(powers.signals.batchShape({bands.size}), DType::float64);
              const double hertz = hertzOf(powers);
              powers.forEach(call, [&](std::int64_t line, std::span<double> bins) {
                for (std::int64_t bin = 0; rest != Weighting::z && bin < std::ssize(bins); ++bin)
                  bins[bin] *= weightingGainSquared(rest, powers.bins.coordinate(bin) * hertz);
                for (std::int64_t band = 0; band < bands.size; ++band) {
                  const double sum = powers.sum(bins, edges[band], edges[band + 1]);
                  result.data<double>()[line * bands.size + band] = decibels ? (*decibels)(sum) : sum;
                }
              });
              return powers.signals.arranged(result);
            }};
  }
};

const Family octaveBands(101, [](OperationRegistry& registry) { registry.add(operationOf<Octaves>()); });

}  // namespace
}  // namespace td
