// Weighted sound, its level, and its calibration.
#include <cmath>
#include <numbers>

#include "engine/operation/execution.h"
#include "engine/ops/filters/recursive.h"
#include "engine/ops/measure/measuring.h"
#include "engine/ops/sound/acoustics.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

void requireAudibleRate(const Signals& signals) {
  constexpr double highestRate = 2e7;
  if (signals.rate() > highestRate) throw InputError("the rate is over 20 MHz; resample first");
}

struct Weight : Recipe {
  Weighting curve = Weighting::a;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("weight", "Frequency weighting", "Measure/Sound", "weighted",
            "A waveform or its spectrum under a weighting of IEC 61672-1.");
    d.alsoCalled({"A-weighting", "C-weighting"});
    declareWeighting(d, curve, "curve");
    declareAxis(d, axis);
    declareRate(d, rate);
    d.streams();
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate, Role::frequency);
    if (signals.sampled[0].isFrequency()) return ofSpectrum(request, signals);
    requireWaveform(request, signals, true);
    requireAudibleRate(signals);
    Description output = signals.describe(request);
    const Weighting rest = weightingToApply(curve, request.inputs[0], output);
    return {
        output, [=](const Call& call) {
          warnOfNonFiniteSamples(call, "and the result is approximate near each");
          const Algebra algebra(call);
          const Array lines = weightedLines(algebra, signals.lines(call), signals.type, rest, signals.rate());
          return signals.arranged(
              lines.type() == signals.type ? lines : call.backend.load(lines, signals.type, algebra.quiet));
        }};
  }

  Plan ofSpectrum(const Request& request, const Signals& signals) const {
    const Description& input = request.inputs[0];
    const Axis& bins = signals.sampled[0];
    if (!bins.unit.inHertz()) throw InputError("the frequencies must be in hertz; calibrate the signal");
    const int order = Kind::of(input).order;
    if (order == 0 && !input.isLevel())
      throw InputError("the values are neither surely amplitudes nor surely powers");
    Description output = input;
    output.type = signals.type;
    const Weighting rest = weightingToApply(curve, input, output);
    const auto scale = [=, isLevel = input.isLevel()](const LineBlock& block) {
      std::vector<double> terms;
      for (std::int64_t bin = block.span.first; bin < block.span.end; ++bin) {
        const double gain =
            weightingGainSquared(rest, bins.coordinate(bin) * bins.unit.inHertz().value_or(1));
        terms.push_back(isLevel ? 10 * std::log10(gain) : std::pow(gain, order / 2.0));
      }
      const Algebra& algebra = block.algebra;
      block.write(algebra.map(isLevel ? Binary::add : Binary::multiply,
                              block.lines.sliced(-1, block.span.first, block.span.size()),
                              algebra.backend.load(arrayOf(terms), block.result.type(), algebra.quiet)));
    };
    return {output, [=](const Call& call) {
              return signals.arranged(
                  alongLines(Algebra(call), signals.lines(call), bins.size, signals.type, {}, scale));
            }};
  }
};

struct SoundLevel : Recipe {
  Weighting weighting = Weighting::a;
  double seconds = 0.125;  ///< The time constant, or 0 for none.
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("sound_level", "Sound level", "Measure/Sound", "level",
            "The level of a pressure in dB re 20 µPa, against time or over all of it. Like a meter, it "
            "starts at rest.");
    d.alsoCalled({"SPL", "Leq", "LAeq", "dBA", "LAF", "loudness"});
    declareWeighting(d, weighting, "weighting");
    d.choice(seconds, "speed", "Time weighting",
             "fast has a time constant of 125 ms and slow of 1 s. leq, or None, gives one level for the "
             "whole record.",
             {{"fast", 0.125}, {"slow", 1}, {"leq", 0}})
        .noneMeans("leq");
    declareAxis(d, axis);
    declareRate(d, rate);
    d.hostOnly();
    d.streams();
  }

  void harmonize(Operands& operands) override {
    operands.shareUnitAlong(0, {operands.inputs[0].axisOfUnits()});
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    requireWaveform(request, signals, true);
    requireAudibleRate(signals);
    const SoundLevelScale scale(request.inputs[0].unit.power(2));
    Description output = seconds > 0 ? signals.describe(request) : describeFigure(request, signals, 1);
    SoundLevelScale::describe(output);
    const Weighting rest = weightingToApply(weighting, request.inputs[0], output);
    return {output, [=, this](const Call& call) {
              const Array lines =
                  weightedLines(Algebra(call), signals.lines(call), DType::float64, rest, signals.rate());
              if (seconds > 0) return signals.arranged(againstTime(call, signals, lines, scale));
              const std::vector<Moments> moments = momentsOf(lines, call.progress);
              warnOfLeftOut(call, signals, moments);
              std::vector<double> levels(moments.size());
              std::ranges::transform(moments, levels.begin(), scale, &Moments::meanSquare);
              return figuresOf(call, {levels})[0];
            }};
  }

  Array againstTime(const Call& call, const Signals& signals, const Array& lines,
                    SoundLevelScale scale) const {
    warnOfNonFiniteSamples(call, "and the meter starts afresh after each");
    const Algebra algebra(call);
    const auto partOf = [](const LineBlock& block) {
      return block.algebra.backend.load(block.lines.sliced(-1, block.span.first, block.span.size()),
                                        DType::float64, block.algebra.quiet);
    };
    Array squares =
        alongLines(algebra, lines, signals.length(), DType::float64, {}, [=](const LineBlock& block) {
          block.write(block.algebra.map(Unary::absoluteSquared, partOf(block)));
        });
    // Each block starts from far back, and would weight those samples again.
    if (!call.outputs[0].isLazy) squares = packedCopy(squares, DType::float64, call.progress.part(0, 0.7));
    const double share = -std::expm1(-1 / (seconds * signals.rate()));
    const Array means = recursivelyFiltered(algebra, squares, DType::float64,
                                            {{{share, 0, 0, share - 1, 0}}, false}, call.outputs[0].isLazy);
    return alongLines(algebra, means, signals.length(), signals.type, {}, [=](const LineBlock& block) {
      const Algebra& own = block.algebra;
      block.write(own.map(Binary::add, own.map(Binary::multiply, own.map(Unary::log10, partOf(block)), 10.0),
                          scale(1)));
    });
  }
};

struct SoundCalibration : Recipe {
  double level = 94;

  void declare(Declaration& d) override {
    d.about("calibrate_sound", "Calibrate from a tone", "Measure/Sound", "pressure",
            "A recording in pascals, from a calibrator's tone that was recorded through the same chain: one "
            "for all channels, or one for each.");
    d.alsoCalled({"94 dB", "pistonphone", "microphone sensitivity"});
    d.inputs({{"x"}, {"tone"}});
    d.parameter(level, "level", "Level (dB)", "Of the calibrator, re 20 µPa.").positive();
    d.hostOnly();
    d.streams();
  }

  void harmonize(Operands& operands) override { operands.shareUnit(); }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    if (input.isLevel() || std::ranges::any_of(input.axes, &Axis::isFrequency))
      throw InputError("needs the waveform; take its spectrum afterwards");
    Description channels = infer(operationNamed("distortion"), {request.inputs[1]}, {}).outputs[1];
    if (channels.rank() + 1 == input.rank()) {
      const int time = defaultAxis(input, Role::time, "calibrate its time");
      channels.axes.insert(channels.axes.begin() + time, {.name = input.axes[time].name, .size = 1});
    }
    const Alignment alignment = align({input, channels});
    if (Description{.axes = alignment.axes}.shape() != input.shape())
      throw InputError("the tone must have one channel, or those of the recording");
    Description output = derivedFrom(input, fractionalType(input.type));
    output.unit = Unit("Pa");
    for (Axis& axis : output.axes) axis.units = nullptr;
    Kind::of({.unit = output.unit}).writeTo(output);
    return {output, [=, this](const Call& call) {
              constexpr double leastPurity = 15;  // Decibels.
              Description tone = call.inputs[1];
              tone.device = hostDevice;
              const std::vector<Tensor> measured =
                  execute(operationNamed("distortion"), {Tensor(call.arrays[1], tone)}, {}, {},
                          call.progress.part(0, 0.5));
              std::vector<double> factors = valuesOf(measured[1].array());
              const std::vector<double> purities = valuesOf(measured[4].array());
              std::vector<char> clean;
              for (double& factor : factors) {
                clean.push_back(static_cast<char>(purities[clean.size()] > leastPurity));
                factor = clean.back() != 0 ? std::numbers::sqrt2 * 20e-6 * std::pow(10, level / 20) / factor
                                           : noNumber;
              }
              requireSome(call, clean,
                          "the calibrator's tone is not steady and clean; select the part where it is");
              const Array each = alignment.apply(1, arrayOf(factors).reshaped(channels.shape()));
              const auto fill = [each, samples = call.arrays[0], &backend = call.backend](
                                    const Shape& start, const MutableArray& block, const Progress& progress) {
                copyOnHost(Algebra(backend, progress)
                               .map(Binary::multiply, blockAt(samples, start, block.shape()),
                                    blockAt(each, start, block.shape())),
                           block);
              };
              return computedArray(each.shape(), call.outputs[0].type, {fill, {call.arrays[0]}});
            }};
  }
};

const Family soundLevels(100, [](OperationRegistry& registry) {
  registry.add(operationOf<SoundLevel>());
  registry.add(operationOf<Weight>());
  registry.add(operationOf<SoundCalibration>());
});

}  // namespace
}  // namespace td
