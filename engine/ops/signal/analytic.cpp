// A signal's amplitude and phase: the analytic signal, tuning and demodulation.
#include <cmath>
#include <numbers>

#include "engine/operation/declaration.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/signal/signals.h"
#include "engine/ops/signal/sliding.h"
#include "engine/ops/signal/window.h"

namespace td {
namespace {

constexpr std::string_view gapsAreBridged = "and the result is approximate near each";

/// Within 1e-5 of the ideal gain from 1/8000 of the rate to as far below the Nyquist frequency.
Array hilbertWeights() {
  constexpr std::int64_t half = (1 << 14) - 1;
  static const auto* const weights = [] {
    std::vector<double> taps = Window(Value::List{"kaiser", 11.5}).weights(2 * half);
    taps.push_back(taps.front());
    for (std::int64_t lag = -half; lag <= half; ++lag)
      taps[half - lag] *= lag % 2 == 0 ? 0 : 2 / (std::numbers::pi * static_cast<double>(lag));
    return new std::vector(std::move(taps));
  }();
  return arrayOf(*weights);
}

Array exactAnalytic(const Algebra& algebra, const Array& lines) {
  const Backend& backend = algebra.backend;
  const std::int64_t length = lines.extent(-1);
  const Array whole = bridged(algebra, lines);
  const MutableArray half = transformOfLines(backend, whole, length, lines.type(), algebra.quiet);
  const MutableArray twinned = half.sliced(-1, 1, (length - 1) / 2).parts();
  backend.map(Binary::multiply, twinned, 2.0, twinned, algebra.quiet);
  Array analytic = linesOfTransform(backend, fitted(backend, half, lines.shape(), half.type(), algebra.quiet),
                                    length, half.type(), 1 / static_cast<double>(length), algebra.quiet);
  if (whole.storage() == lines.storage()) return analytic;
  return withGaps(algebra, algebra.map(Unary::isFinite, lines), analytic);
}

/// The analytic signal of the first input, or its magnitude. A long lazy one goes through a filter.
Array analyticLines(const Call& call, const Signals& signals, bool magnitude) {
  constexpr std::int64_t longestWhole = 1 << 17;
  warnOfNonFiniteSamples(call, gapsAreBridged);
  const DType type = signals.type;
  const std::int64_t length = signals.length();
  std::shared_ptr<const Slider> slider;
  if (call.outputs[0].isLazy && length > longestWhole) {
    const Array weights = hilbertWeights();
    slider = std::make_shared<Slider>(Sliding{weights, weights.size() / 2, Edge::wrapped, 1, AtGaps::bridged},
                                      type);
  }
  const auto work = [=](const LineBlock& block) {
    const Algebra& algebra = block.algebra;
    const auto finish = [&](const Array& analytic) {
      magnitude ? algebra.backend.map(Unary::absolute, analytic, block.result, algebra.quiet)
                : block.write(analytic);
    };
    if (!slider) {
      return finish(exactAnalytic(algebra, algebra.backend.load(block.lines, type, algebra.quiet))
                        .sliced(-1, block.span.first, block.span.size()));
    }
    const auto [sums, samples] = slider->over(block);
    const MutableArray analytic = algebra.backend.allocate(sums.shape(), complexType(type));
    algebra.backend.copy(samples, analytic.parts().selected(-1, 0), algebra.quiet);
    algebra.backend.copy(sums, analytic.parts().selected(-1, 1), algebra.quiet);
    finish(analytic);
  };
  return alongLines(Algebra(call), signals.lines(call), length, magnitude ? type : complexType(type),
                    slider ? slider->reach() : Reach{length}, work);
}

struct Analytic : Recipe {
  bool envelope;
  AxisSetting axis;

  explicit Analytic(bool magnitude) : envelope(magnitude) {}

  void declare(Declaration& d) override {
    if (envelope) {
      d.about("envelope", "Envelope", "Signal", "envelope", "The magnitude of the analytic signal.");
      d.alsoCalled({"amplitude demodulation", "rectify", "detector"});
    } else {
      d.about("hilbert", "Analytic signal", "Signal", "analytic",
              "The signal plus i times its Hilbert transform.");
      d.alsoCalled({"quadrature", "IQ"});
    }
    declareAxis(d, axis);
    d.streams();
  }

  Plan plan(const Request& request) override {
    if (isComplex(request.inputs[0].type))
      throw InputError("needs real input; abs and angle give a complex signal's envelope and phase");
    const Signals signals(request.inputs, axis);
    Description output = signals.describe(request);
    signals.rate();
    output.attributes.erase("carrier");  // The frequencies of a real signal start from zero.
    if (!envelope) output.type = complexType(output.type);
    return {output,
            [=, this](const Call& call) { return signals.arranged(analyticLines(call, signals, envelope)); }};
  }
};

struct Tune : Recipe {
  std::optional<double> frequency;
  std::optional<double> bandwidth;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("tune", "Tune", "Signal", "tuned",
            "One band as complex samples at a lower rate, with its centre as the carrier. A tone keeps its "
            "amplitude.");
    d.alsoCalled({"down-convert", "DDC", "mix", "heterodyne", "zoom FFT", "channelize"});
    d.parameter(frequency, "frequency", "Frequency",
                "The centre of the band, as a spectrum shows it. By default that of the recording.")
        .in(Quantity::frequency);
    d.parameter(bandwidth, "bandwidth", "Bandwidth",
                "The width that passes unchanged. By default a tenth of the rate.")
        .positive()
        .in(Quantity::frequency);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.streams();
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    const Axis& time = signals.sampled[0];
    const Unit unit = frequencyUnit(time);
    const double zero = carrierOf(request, signals);
    const double lowest = isComplex(signals.type) ? zero - signals.rate() / 2 : 0;
    const double highest = zero + signals.rate() / 2;
    const double centre = frequency.emplace(frequency.value_or((lowest + highest) / 2));
    const double width = bandwidth.emplace(bandwidth.value_or(signals.rate() / 10)) / signals.rate();
    if (centre < lowest || centre > highest)
      throw InputError(concerning("frequency"),
                       "{:.12g} is not within the recording, which runs from {:.12g} to {:.12g} {}", centre,
                       lowest, highest, unit.text());
    if (width * signals.rate() > highest - lowest)
      throw InputError(concerning("bandwidth"), "the recording is only {} wide",
                       quantityText(highest - lowest, unit));
    if (width < 1e-5)
      throw InputError(concerning("bandwidth"), "it is under 1/100000 of the rate; tune in two steps");

    const auto step = std::max<std::int64_t>(static_cast<std::int64_t>(1 / (1.5 * width)), 1);
    Description output = signals.describe(request,
                                          {.name = time.name,
                                           .size = (time.size - 1) / step + 1,
                                           .unit = time.unit,
                                           .base = time.coordinate(0),
                                           .spacing = time.samplingInterval() * static_cast<double>(step)},
                                          complexType(signals.type));
    output.attributes.erase("carrier");
    if (unit.inHertz()) output.attributes["carrier"] = centre;
    // Half of a real tone lies at its negative frequency.
    const double gain = isComplex(signals.type) || centre == 0 ? 1 : 2;
    return {output, [=](const Call& call) {
              warnOfNonFiniteSamples(call, "and so are the new samples near each");
              const Algebra algebra(call);
              const DType type = call.outputs[0].type;
              const Array shifted =
                  mixed(algebra, signals.lines(call), type, (zero - centre) / signals.rate(), gain);
              // Kaiser's length for 90 dB between a half and three quarters of the width, or half of the
              // rate.
              const double stop = std::min(0.75 * width, 0.5);
              if (stop - width / 2 < 0.01 * width) return signals.arranged(shifted);
              const auto half = static_cast<std::int64_t>(std::ceil(2.9 / (stop - width / 2)));
              const Array taps =
                  arrayOf(windowedSinc(half, (stop + width / 2) / 2, Value::List{"kaiser", 9}));
              return signals.arranged(slid(algebra, shifted, type, {taps, half, Edge::mirrored, step}));
            }};
  }
};

/// The mean of the turns from the sample before and to the one after. An end has only one of those.
Array instantaneousFrequency(const Algebra& algebra, const Array& lines, DType type, double rate) {
  return alongLines(algebra, lines, lines.extent(-1), realType(type), {1}, [=](const LineBlock& block) {
    const Algebra& own = block.algebra;
    const Span span{std::max<std::int64_t>(block.span.first - 1, 0),
                    std::min(block.span.end + 1, lines.extent(-1))};
    // Without their sizes, whose products need not fit the type.
    const Array phasors = own.map(
        Unary::sign, own.backend.load(block.lines.sliced(-1, span.first, span.size()), type, own.quiet));
    const Array turns =
        own.map(Unary::angle, own.map(Binary::multiplyConjugate, phasors.sliced(-1, 0, span.size() - 1),
                                      phasors.sliced(-1, 1, span.size() - 1)));
    const std::int64_t first = block.span.first - span.first - 1;
    const std::int64_t count = block.span.size();
    const Array around = extended(own, turns, {first, first + count + 1}, turns.type(), Edge::mirrored, 1);
    block.write(own.map(Binary::multiply,
                        own.map(Binary::add, around.sliced(-1, 0, count), around.sliced(-1, 1, count)),
                        rate / (4 * std::numbers::pi)));
  });
}

struct Demodulate : Recipe {
  enum class Carried { amplitude, frequency, phase } kind = Carried::amplitude;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("demodulate", "Demodulate", "Signal", "demodulated",
            "What modulates a signal's carrier. A real signal has its carrier at zero, so tune to it first.");
    d.alsoCalled({"AM", "FM", "PM", "instantaneous frequency", "instantaneous phase"});
    d.choice(
        kind, "kind", "Kind",
        "The amplitude (am), the frequency from the carrier (fm), or the unwrapped phase in radians (pm), "
        "which is on the CPU only.",
        {{"am", Carried::amplitude}, {"fm", Carried::frequency}, {"pm", Carried::phase}});
    declareAxis(d, axis);
    declareRate(d, rate);
    d.streams();
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    signals.rate();
    request.requireOfDevice(kind != Carried::phase || request.backend.isHost(), "unwrap a phase");
    if (kind == Carried::frequency && signals.length() < 2) throw InputError("a frequency needs 2 samples");
    Description output = signals.describe(request, signals.sampled[0], realType(signals.type));
    if (kind != Carried::amplitude) {
      output.attributes.clear();
      output.unit = kind == Carried::phase ? Unit("rad") : frequencyUnit(signals.sampled[0]);
      Kind().writeTo(output);
    }
    output.attributes.erase("carrier");
    return {output, [=, this](const Call& call) { return signals.arranged(run(call, signals)); }};
  }

  Array run(const Call& call, const Signals& signals) const {
    const Algebra algebra(call);
    const DType type = complexType(signals.type);
    if (kind == Carried::amplitude && type != signals.type) return analyticLines(call, signals, true);
    const Array lines = type == signals.type ? signals.lines(call) : analyticLines(call, signals, false);
    if (kind == Carried::frequency) return instantaneousFrequency(algebra, lines, type, signals.rate());
    const Unary part = kind == Carried::phase ? Unary::angle : Unary::absolute;
    Array parts =
        alongLines(algebra, lines, signals.length(), realType(type), {}, [part](const LineBlock& block) {
          block.write(block.algebra.map(part, block.lines.sliced(-1, block.span.first, block.span.size())));
        });
    if (kind == Carried::amplitude) return parts;
    return mapLines(algebra, parts, signals.length(), std::bind_front(unwrapLine, 2 * std::numbers::pi));
  }
};

const Family analyticSignals(58, [](OperationRegistry& registry) {
  for (const bool envelope : {true, false}) registry.add(operationOf<Analytic>(envelope));
  registry.add(operationOf<Tune>());
  registry.add(operationOf<Demodulate>());
});

}  // namespace
}  // namespace td
