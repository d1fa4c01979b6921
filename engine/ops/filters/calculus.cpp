// Integrals and derivatives, of a waveform or of its spectrum.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/operation/declaration.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/filters/responses.h"
#include "engine/ops/signal/signals.h"

namespace td {
namespace {

constexpr double wholeTurn = 2 * std::numbers::pi;
/// An integrator reaches this many periods of its lowest frequency to each side.
constexpr double periodsOfReach = 10;

/// The response would jump at the Nyquist frequency, and the weights would reach without end.
Sliding withFadedResponse(std::int64_t reach, const Response& response, const Progress& progress) {
  return withResponse(
      reach, [&](double frequency) { return response(frequency) * fadeAtNyquist(frequency); }, progress);
}

/// The central difference that is exact for polynomials up to degree 20, and within 0.04 % at a quarter of
/// the rate.
Array differenceWeights(double interval) {
  constexpr int half = 10;
  std::vector<double> weights(2 * half + 1);
  double ratio = -1;
  for (int lag = 1; lag <= half; ++lag) {
    ratio *= -static_cast<double>(half - lag + 1) / (half + lag);
    weights[half + lag] = ratio / lag / interval;
    weights[half - lag] = -weights[half + lag];
  }
  return arrayOf(weights);
}

/// From 0 at the first sample, over the band-limited curve through the samples.
Array runningIntegral(const Algebra& algebra, const Array& lines, DType type, double interval) {
  const auto sinceTheLast = [&](double frequency) {
    const double angle = wholeTurn * frequency / 2;
    return std::polar(1.0, -angle) * (angle == 0 ? 1 : std::sin(angle) / angle) * interval;
  };
  const Array whole = bridged(algebra, algebra.backend.load(lines, algebra.wide(type), algebra.quiet));
  const Array steps = slid(algebra, whole, whole.type(), withFadedResponse(0, sinceTheLast, algebra.quiet));
  return mapLines(algebra, steps, lines.extent(-1),
                  [](std::span<const double> input, std::span<double> output) {
                    output[0] = 0;
                    std::partial_sum(input.begin() + 1, input.end(), output.begin() + 1);
                  });
}

/// With m/s² for g, whose integral nobody states in g·s.
Unit withoutGravity(const Unit& unit) {
  const Unit acceleration("m/s²");
  Unit plain = unit.withoutRms();
  for (const auto& [symbol, exponent] : std::vector(plain.factors())) {
    if (exponent > 0 && findRescaling(Unit(symbol), acceleration))
      plain = plain / Unit(symbol).power(exponent) * acceleration.power(exponent);
  }
  if (plain == unit.withoutRms()) return unit;
  return unit.isRms() ? plain.withRms() : plain;
}

struct Calculus : Recipe {
  bool integrates;
  std::int64_t times = 1;
  std::optional<double> low;
  AxisSetting axis;
  std::optional<double> rate;

  explicit Calculus(bool integral) : integrates(integral) {}

  void declare(Declaration& d) override {
    if (integrates) {
      d.about("integrate", "Integrate", "Signal", "integral",
              "Over time, of a waveform or of its spectrum: from acceleration to velocity, or twice to "
              "displacement.");
      d.alsoCalled({"velocity", "displacement", "omega arithmetic", "antiderivative"});
    } else {
      d.about("differentiate", "Differentiate", "Signal", "derivative",
              "Over time, of a waveform or of its spectrum: from velocity to acceleration.");
      d.alsoCalled({"gradient", "slope", "rate of change", "acceleration"});
    }
    d.parameter(times, "times", "Times", "How often.").atLeast(1).atMost(4);
    if (integrates) {
      d.parameter(low, "low", "Drift below",
                  "What is slower is removed. By default that is one cycle over the record, or what a "
                  "spectrum's window "
                  "spreads from zero. With 0, a waveform's integral runs from 0 and keeps its drift, on the "
                  "CPU only.")
          .in(Quantity::spectralFrequency);
    }
    declareAxis(d, axis);
    declareRate(d, rate);
    d.streams();
  }

  void harmonize(Operands& operands) override {
    const Description& input = operands.inputs[0];
    if (!integrates || input.isLevel()) return;
    std::vector<Unit> units =
        input.axisOfUnits() < 0 ? std::vector{input.unit} : *input.axes[input.axisOfUnits()].units;
    std::ranges::transform(units, units.begin(), withoutGravity);
    operands.convert(0, units, Zero::cancels);
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    if (input.isLevel()) throw InputError("the input is in decibels; take the values themselves");
    if (low && *low < 0) throw InputError(concerning("low"), "cannot be negative");
    const Signals signals(request.inputs, axis, rate, Role::frequency);
    return signals.sampled[0].isFrequency() ? ofSpectrum(request, signals) : ofWaveform(request, signals);
  }

  void describeUnit(Description& output, const Unit& time, int order) const {
    const Kind kind = Kind::of(output);
    const Unit unit =
        output.unit.withoutRms() * time.power(static_cast<double>((integrates ? 1 : -1) * times * order));
    output.unit = output.unit.isRms() ? unit.withRms() : unit;
    if (kind.stated || order == 2) kind.writeTo(output);
    markAsDifference(output);
    if (low) output.attributes["low"] = *low;
  }

  Plan ofSpectrum(const Request& request, const Signals& signals) {
    const Description& input = request.inputs[0];
    const int order = Kind::of(input).order;
    if (order == 0) throw InputError("the values are neither surely amplitudes nor surely powers");
    const Axis& given = signals.sampled[0];
    const std::optional<Rescaling> toHertz =
        given.unit.empty() ? std::nullopt : findRescaling(given.unit, Unit("Hz"));
    const Value& noiseBandwidth = lookUp(input.attributes, "enbw");
    // That is about the half-width of a window's main lobe.
    if (integrates && !low) low = noiseBandwidth.isNumber() ? 1.3 * noiseBandwidth.real() : 0;
    Description output = input;
    output.type = signals.type;
    describeUnit(output, toHertz ? Unit("s") : frequencyUnit(given), order);
    const bool turnsPhase = isComplex(signals.type) && order == 1;
    const int exponent = static_cast<int>(integrates ? -times : times) * order;
    const auto scale = [=, lowest = low.value_or(0)](const LineBlock& block) {
      const MutableArray factors = allocateOnHost({block.span.size()}, DType::complex128);
      for (std::int64_t index = 0; index < block.span.size(); ++index) {
        const double place = given.coordinate(block.span.first + index);
        const double speed = wholeTurn * place * toHertz.value_or(Rescaling()).scale();
        factors.data<std::complex<double>>()[index] =
            place == 0 || std::abs(place) < lowest
                ? 0
                : std::pow(turnsPhase ? std::complex(0.0, speed) : std::abs(speed), exponent);
      }
      const Algebra& algebra = block.algebra;
      const Array values = algebra.backend.load(block.lines.sliced(-1, block.span.first, block.span.size()),
                                                block.result.type(), algebra.quiet);
      block.write(algebra.map(Binary::multiply, values,
                              algebra.backend.load(turnsPhase ? factors : factors.parts().selected(-1, 0),
                                                   values.type(), algebra.quiet)));
    };
    return {output, [=](const Call& call) {
              return signals.arranged(
                  alongLines(Algebra(call), signals.lines(call), given.size, signals.type, {}, scale));
            }};
  }

  Plan ofWaveform(const Request& request, const Signals& signals) {
    constexpr double usualReach = 1 << 19;
    constexpr double longestReach = 1 << 25;
    const Axis& time = signals.sampled[0];
    const double interval = time.samplingInterval() * time.unit.inSeconds().value_or(1);
    if (integrates && !low)
      low = signals.rate() * std::max(1 / static_cast<double>(time.size + 3), periodsOfReach / usualReach);
    const double lowest = low.value_or(0) / signals.rate();
    if (lowest > 0.25) throw InputError(concerning("low"), "must be at most a quarter of the rate");
    if (lowest > 0 && periodsOfReach / lowest > longestReach)
      throw InputError(concerning("low"), "is under a three-millionth of the sample rate; resample first");
    request.requireOfDevice(!integrates || lowest > 0 || request.backend.isHost(), "keep the drift");
    Description output = signals.describe(request);
    describeUnit(output, time.unit.inSeconds() ? Unit("s") : time.unit, 1);
    return {
        output, [=, this](const Call& call) {
          warnOfNonFiniteSamples(call, "and the result is approximate near each");
          return signals.arranged(run(Algebra(call), signals.lines(call), signals.type, interval, lowest));
        }};
  }

  Array run(const Algebra& algebra, const Array& lines, DType type, double interval, double lowest) const {
    if (lowest > 0) {
      const auto response = [&](double frequency) -> std::complex<double> {
        if (frequency == 0) return 0;
        return gentleStep(frequency / lowest) *
               std::pow(std::complex(0.0, wholeTurn * frequency / interval), static_cast<int>(-times));
      };
      return slid(algebra, lines, type,
                  withFadedResponse(std::llround(periodsOfReach / lowest), response, algebra.quiet));
    }
    Array result = lines;
    for (std::int64_t round = 1; round <= times; ++round) {
      const Array weights = differenceWeights(interval);
      result = integrates ? runningIntegral(algebra, result, type, interval)
                          : slid(algebra, result, round < times ? algebra.wide(type) : type,
                                 {weights, weights.size() / 2, Edge::predicted});
    }
    if (!integrates) return result;
    return withGaps(algebra, algebra.map(Unary::isFinite, lines),
                    algebra.backend.load(result, type, algebra.quiet));
  }
};

const Family calculus(56, [](OperationRegistry& registry) {
  for (const bool integrates : {true, false}) registry.add(operationOf<Calculus>(integrates));
});

}  // namespace
}  // namespace td
