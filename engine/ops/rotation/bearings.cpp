// What a damaged bearing shows.
#include <algorithm>
#include <numbers>

#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/filters/design.h"
#include "engine/ops/measure/measuring.h"
#include "engine/ops/signal/sliding.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The most impulsive of bands from a quarter to 1/32 of the rate wide, by the spectral kurtosis of Antoni
/// (2006).
Passband mostImpulsiveBand(const Call& call, const Signals& signals) {
  const Array whole = signals.lines(call);
  const std::int64_t length =
      std::min(signals.length(),
               std::max<std::int64_t>((1 << 21) / std::max<std::int64_t>(lineCount(whole), 1), 1 << 14));
  const Array lines =
      bridged(Algebra(call), call.backend.load(whole.sliced(-1, (signals.length() - length) / 2, length),
                                               DType::float64, call.progress.quiet()));
  Passband best{1 / 8.0, 3 / 8.0, false};
  double highest = 0;
  for (const std::int64_t size : {8, 16, 32, 64}) {
    if (length < 16 * size) break;
    const Array powers =
        appliedToLines("spectrogram", lines, {.size = length}, {{"nperseg", size}}, call.progress.quiet())[0]
            .array();
    const std::vector<Moments> moments = momentsOf(powers, call.progress.quiet());
    for (std::int64_t index = 0; index < std::ssize(moments); ++index) {
      const std::int64_t bin = index % powers.extent(-2);
      const auto kurtosis =
          static_cast<double>(moments[index].meanSquare() / moments[index].mean / moments[index].mean);
      if (bin < 2 || bin > size / 2 - 2 || !std::isgreater(kurtosis, highest)) continue;
      highest = kurtosis;
      best = {static_cast<double>(bin - 1) / static_cast<double>(size),
              static_cast<double>(bin + 1) / static_cast<double>(size), false};
    }
  }
  return best;
}

struct EnvelopeSpectrum : Recipe {
  std::optional<double> low;
  std::optional<double> high;
  std::optional<std::int64_t> size;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("envelope_spectrum", "Envelope spectrum", "Measure/Rotating machines", "envelope",
            "The amplitude spectrum of the envelope of a band, where the knocks of a damaged bearing or gear "
            "show at the rate at which they repeat.");
    d.alsoCalled({"demodulation spectrum", "kurtogram", "spectral kurtosis"});
    d.parameter(low, "low", "From",
                "The lower edge of the band. Without a band, the most impulsive one is taken, and the result "
                "states it.")
        .positive()
        .in(Quantity::frequency);
    d.parameter(high, "high", "To", "Its upper edge.").positive().in(Quantity::frequency);
    d.parameter(size, "nperseg", "Segment",
                "Longer records are averaged. By default all samples, up to 262144.")
        .atLeast(16)
        .in(Quantity::samples)
        .folded();
    declareAxis(d, axis);
    declareRate(d, rate);
    d.plot("result", {{"y_label", "envelope"}});
    d.hostOnly();
  }

  static double transitionOf(const Passband& band) {
    return std::min({0.15 * (band.high - band.low), band.low, 0.5 - band.high});
  }
  /// Kaiser's, for 90 dB.
  static std::int64_t halfLengthOf(const Passband& band) { return std::llround(2.9 / transitionOf(band)); }

  Plan plan(const Request& request) override {
    constexpr std::int64_t padding = 4;  // So that a line between two bins is within 1 %.
    const Signals signals(request.inputs, axis, rate);
    requireWaveform(request, signals, false);
    if (low.has_value() != high.has_value())
      throw InputError(concerning(low ? "high" : "low"), "give both edges of the band, or neither");
    const Passband given{low.value_or(signals.rate() / 8) / signals.rate(),
                         high.value_or(signals.rate() / 4) / signals.rate(), false};
    if (given.low >= given.high) throw InputError(concerning("low"), "must be below high");
    if (given.high >= 0.5)
      throw InputError(concerning("high"), "must be below the Nyquist frequency of {}",
                       quantityText(signals.rate() / 2, frequencyUnit(signals.sampled[0])));
    if (2.9 / transitionOf(given) > static_cast<double>(signals.length()))
      throw InputError("the record is too short for {}", low ? "so narrow a band" : "an envelope spectrum");
    const std::int64_t segment =
        size.emplace(size.value_or(std::min<std::int64_t>(signals.length(), 1 << 18)));
    if (segment > signals.length())
      throw InputError(concerning("nperseg"), "is more than the {} samples of the input", signals.length());
    const std::int64_t length = quickLength(padding * segment);
    const Axis bins{
        .name = frequencyName(signals.sampled[0]),
        .size = static_cast<std::int64_t>((given.high - given.low) * static_cast<double>(length)) + 1,
        .unit = frequencyUnit(signals.sampled[0]),
        .spacing = binSpacing(signals.sampled[0], length)};
    Description output = signals.describe(request, bins, signals.type);
    const double resolution = signals.rate() / static_cast<double>(segment);
    output.attributes.insert({{"resolution", resolution},
                              {"enbw", 1.5 * resolution},
                              {"window", "hann"},
                              {"detrend", "constant"},
                              {"scaling", "amplitude"}});
    if (request.inputs[0].isPower()) output.attributes["of_power"] = true;
    markAsDifference(output);
    return {
        output, [=, this](const Call& call) {
          const Algebra algebra(call);
          warnOfNonFiniteSamples(call, "and the envelope is bridged there");
          const Passband band = low ? given : mostImpulsiveBand(call, signals);
          const std::int64_t half = halfLengthOf(band);
          const Array taps = arrayOf(
              windowedSinc(half, (band.high - band.low + transitionOf(band)) / 2, Value::List{"kaiser", 9}));
          const DType type = complexType(signals.type);
          const Array analytic =
              slid(algebra, mixed(algebra, signals.lines(call), type, -(band.low + band.high) / 2, 2), type,
                   {taps, half, Edge::mirrored, 1, AtGaps::bridged});
          const Array envelope =
              alongLines(algebra, analytic, signals.length(), signals.type, {}, [](const LineBlock& block) {
                block.write(bridged(block.algebra, block.algebra.map(Unary::absolute,
                                                                     block.lines.sliced(-1, block.span.first,
                                                                                        block.span.size()))));
              });
          const Tensor powers = appliedToLines(
              "welch", envelope, signals.sampled[0],
              {{"nperseg", segment}, {"nfft", length}, {"scaling", "spectrum"}}, call.progress)[0];
          call.findings = {{"low", low.value_or(band.low * signals.rate())},
                           {"high", high.value_or(band.high * signals.rate())},
                           {"averages", powers.description().attributes.at("averages")}};
          return signals.arranged(algebra.map(
              Unary::sqrt, algebra.map(Binary::multiply, powers.array().sliced(-1, 0, bins.size), 2.0)));
        }};
  }
};

struct BearingFaults : Recipe {
  std::optional<double> speed;
  std::optional<std::vector<double>> geometry;
  double tolerance = 0.015;
  AxisSetting axis;

  void declare(Declaration& d) override {
    d.about("bearing_faults", "Bearing faults", "Measure/Rotating machines", "faults",
            "A bearing's four fault frequencies, marked on a spectrum: each with the highest value near it, "
            "and how far that stands above the "
            "median around. The outer race is at rest.");
    d.alsoCalled({"BPFO", "BPFI", "BSF", "FTF", "fault frequencies"});
    d.parameter(speed, "speed", "Speed", "Of the shaft. A spectrum along order needs none.")
        .positive()
        .in(Quantity::speed);
    d.parameter(geometry, "geometry", "Balls, ball, pitch",
                "The number of balls, their diameter and the pitch diameter in one unit, and then any "
                "contact angle in degrees.");
    d.parameter(tolerance, "tolerance", "Tolerance",
                "The share of each frequency within which its line is looked for, since balls slip.")
        .positive()
        .folded();
    declareAxis(d, axis);
    d.outputs({"frequency", "height", "over_floor"});
    d.report({"frequency", "height", "over_floor"});
    d.marksInput("fault");
    d.hostOnly();
  }

  void suggest(const Request& request) override {
    if (std::ranges::any_of(request.inputs[0].axes,
                            [](const Axis& each) { return each.unit.inHertz().has_value(); }))
      speed = 1500;
    geometry = {9, 8, 40};
  }

  std::vector<double> frequenciesOn(const Axis& bins) const {
    std::vector<double> sizes = geometry.value_or(std::vector<double>());
    if (sizes.size() == 3) sizes.push_back(0);
    if (sizes.size() != 4 || sizes[0] < 3 || sizes[0] != std::round(sizes[0]) || sizes[1] <= 0 ||
        sizes[2] <= sizes[1] || sizes[3] < 0 || sizes[3] > 90)
      throw InputError(concerning("geometry"),
                       "give the number of balls, their diameter, the larger pitch diameter, and any contact "
                       "angle up to 90");
    const bool isOrder = bins.unit.text() == "1/rev";
    if (!isOrder && !bins.unit.inHertz())
      throw InputError("needs a spectrum in hertz or along order; envelope_spectrum gives one");
    if (!isOrder && !speed) throw InputError(concerning("speed"), "give that of the shaft");
    const double shaft = isOrder ? 1 : speed.value_or(0) / 60 / sizeOfUnit(bins.unit);
    const double ratio = sizes[1] / sizes[2] * std::cos(sizes[3] * std::numbers::pi / 180);
    const double cage = shaft * (1 - ratio) / 2;
    return {sizes[0] * cage, sizes[0] * (shaft - cage), shaft * sizes[2] / sizes[1] / 2 * (1 - ratio * ratio),
            cage};
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, {}, Role::frequency);
    const Axis& bins = signals.sampled[0];
    const std::vector<double> frequencies = frequenciesOn(bins);
    requireOrder(signals.type);
    if (bins.direction() <= 0) throw InputError("the frequencies must rise");
    if (std::ranges::min(frequencies) > bins.coordinate(bins.size - 1))
      throw InputError(concerning("speed"), "all fault frequencies lie above the spectrum");
    if (!bins.uneven && bins.spacing > std::ranges::min(frequencies))
      throw InputError("bins {} apart cannot tell these frequencies apart; take a longer segment",
                       quantityText(bins.spacing, bins.unit));
    const double perDecade =
        request.inputs[0].isLevel() ? 0 : decibelsPerDecade(request.inputs[0], "take db first");
    const Description heights = signals.describe(
        request, Axis::withLabels("fault", {"outer race", "inner race", "ball", "cage"}), DType::float64);
    const auto figure = [&](const Unit& unit, Kind kind) {
      Description output = describeFigure(signals, unit, kind);
      output.axes.insert(output.axes.begin() + signals.position, heights.axes[signals.position]);
      return output;
    };
    return {
        {figure(bins.unit, Kind::factor()), heights, figure(Unit("dB"), {.form = Kind::Form::level})},
        [=, this](const Call& call) {
          const Array lines = signals.lines(call);
          std::array<std::vector<double>, 3> columns;
          for (std::int64_t line = 0; line < lineCount(lines); ++line) {
            call.progress.check();
            for (const double frequency : frequencies) {
              const auto around = [&](double share, std::int64_t least) {
                const Span span =
                    Span{bins.countBefore(frequency * (1 - share)), bins.countBefore(frequency * (1 + share))}
                        .widened(least, least, bins.size);
                std::vector<double> values = valuesOf(lineAt(lines, line).sliced(0, span.first, span.size()));
                std::erase_if(values, [&](double value) {
                  return std::isnan(value) || frequency < bins.coordinate(0) ||
                         frequency > bins.coordinate(bins.size - 1);
                });
                std::ranges::sort(values);
                return values.empty() ? std::vector{noNumber} : values;
              };
              const double height = around(tolerance, 1).back();
              const std::vector<double> floor = around(0.25, 16);
              const double median = floor[floor.size() / 2];
              columns[0].push_back(frequency);
              columns[1].push_back(height);
              columns[2].push_back(perDecade > 0 ? perDecade * std::log10(height / median) : height - median);
            }
          }
          std::vector<Array> arrays;
          arrays.reserve(columns.size());
          for (const std::vector<double>& column : columns)
            arrays.push_back(signals.arranged(arrayOf(column).reshaped(signals.batchShape({4}))));
          return arrays;
        }};
  }
};

const Family bearings(112, [](OperationRegistry& registry) {
  registry.add(operationOf<EnvelopeSpectrum>());
  registry.add(operationOf<BearingFaults>());
});

}  // namespace
}  // namespace td
