#include <cmath>
#include <numbers>
#include <random>
#include <span>

#include "engine/base/parallel.h"
#include "engine/operation/constants.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/elementwise/conversion.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The output, with `sample` of each position. A real output takes the real part.
Array generated(const Call& call, const std::function<std::complex<double>(double)>& sample) {
  const std::int64_t samplesPerTask = call.backend.blockScale() << 14;
  const MutableArray output = call.allocateOutput();
  call.backend.finish();
  parallelFor(divideRoundingUp(output.size(), samplesPerTask), [&](std::int64_t task) {
    call.progress.check();
    const std::int64_t first = task * samplesPerTask;
    const MutableArray block =
        allocateOnHost({std::min(samplesPerTask, output.size() - first)}, DType::complex128);
    for (std::int64_t index = 0; index < block.extent(0); ++index)
      block.data<std::complex<double>>()[index] = sample(static_cast<double>(first + index));
    call.backend.copy(isComplex(output.type()) ? block : block.parts().selected(1, 0),
                      output.sliced(0, first, block.extent(0)), {});
    call.backend.finish();
  });
  return output;
}

struct Generating : Recipe {
  Shape shape{64, 64};
  DType type = DType::float64;

  static void declareSource(Declaration& d, const char* name, const char* title, const char* description) {
    d.about(name, title, "Compute/Generate", name, description);
    d.inputs({});
  }
  void declareShape(Declaration& d) {
    d.parameter(shape, "shape", "Shape", "A length for each axis.").atLeast(0);
  }
};

struct Filled : Generating {
  Value value;
  bool isFixed;

  /// None leaves the value to the user.
  explicit Filled(const Value& fixed) : value(fixed.isNone() ? 1 : fixed), isFixed(!fixed.isNone()) {}

  void declare(Declaration& d) override {
    declareShape(d);
    if (isFixed) {
      value == 1 ? declareSource(d, "ones", "Ones", "A tensor of ones.")
                 : declareSource(d, "zeros", "Zeros", "A tensor of zeros.");
    } else {
      declareSource(d, "full", "Constant", "A tensor of one value.");
      d.parameter(value, "fill_value", "Value", "The value.");
    }
    declareType(d, type, true);
  }

  Plan plan(const Request& /*request*/) override {
    if (value.is<std::complex<double>>() ? !isComplex(type) : !value.is<bool>() && !value.isNumber())
      throw InputError(concerning("fill_value"), "expected a number that {} can hold", nameOf(type));
    return {Description::plain(shape, type), [this](const Call& call) {
              if (isFixed) return Algebra(call).filled(shape, type, value.real());
              return call.backend.copyOf(
                  convertedOnHost(numberConstant(value, {}).array(), type).broadcastTo(shape), type,
                  call.progress);
            }};
  }
};

struct Identity : Generating {
  std::int64_t rows = 16;
  std::optional<std::int64_t> columns;
  std::int64_t offset = 0;

  void declare(Declaration& d) override {
    declareSource(d, "eye", "Identity", "Ones along a diagonal, and zeros elsewhere.");
    d.parameter(rows, "n", "Rows", "The number of rows.").atLeast(0);
    d.parameter(columns, "m", "Columns", "By default as many.").atLeast(0);
    declareDiagonal(d, offset, "k");
    declareType(d, type, true);
  }

  Plan plan(const Request& /*request*/) override {
    shape = {rows, columns.emplace(columns.value_or(rows))};
    return {Description::plain(shape, type), [this](const Call& call) {
              MutableArray output = Algebra(call).filled(shape, type);
              call.backend.fill(output.diagonal(offset), 1, call.progress);
              return output;
            }};
  }
};

struct EvenSteps : Generating {
  double start = 0;
  double stop = 1;
  std::int64_t count = 50;
  bool withStop = true;

  void declare(Declaration& d) override {
    declareSource(d, "linspace", "Even steps", "Evenly spaced values.");
    d.alsoCalled({"ramp", "range"});
    d.parameter(start, "start", "Start", "The first value.");
    d.parameter(stop, "stop", "Stop", "The last value.");
    d.parameter(count, "num", "Count", "How many.").atLeast(0);
    d.parameter(withStop, "endpoint", "With the stop", "Without it, they end one step before the stop.");
    declareType(d, type, false);
  }

  Plan plan(const Request& /*request*/) override {
    const double steps = std::max(static_cast<double>(count) - (withStop ? 1 : 0), 1.0);
    return {Description::plain({count}, type), [=, this](const Call& call) {
              return generated(call, [&](double index) { return std::lerp(start, stop, index / steps); });
            }};
  }
};

struct RandomValues : Generating {
  std::int64_t seed = 0;
  bool normal = true;

  void declare(Declaration& d) override {
    declareSource(d, "random", "Random",
                  "Seeded random values: normal with variance 1, or uniform from 0 to 1.");
    d.alsoCalled({"white noise"});
    declareShape(d);
    d.parameter(seed, "seed", "Seed", "The same seed gives the same values.").atLeast(0);
    d.choice(normal, "distribution", "Distribution", "Of each value.",
             {{"normal", true}, {"uniform", false}});
    declareType(d, type, false);
  }

  Plan plan(const Request& /*request*/) override {
    return {Description::plain(shape, type), [this](const Call& call) {
              if (normal) return Algebra(call).gaussian(shape, type, seed);
              const MutableArray values =
                  allocateOnHost(shape, isComplex(type) ? DType::complex128 : DType::float64);
              std::mt19937_64 generator(seed);
              const int bits =
                  realType(type) == DType::float32 ? 24 : 53;  // With more, some would round to 1.
              for (double& value : std::span(values.data<double>(), values.parts().size()))
                value = std::ldexp(static_cast<double>(generator() >> (64 - bits)), -bits);
              return call.backend.load(values, type, call.progress);
            }};
  }
};

struct Wave : Generating {
  bool sweeps;
  double start;
  double end = 2000;
  double rate = 8000;
  double duration = 1;
  double amplitude = 1;
  double phase = 0;

  explicit Wave(bool chirp) : sweeps(chirp), start(chirp ? 100 : 440) {}

  void declare(Declaration& d) override {
    if (sweeps) {
      declareSource(d, "chirp", "Chirp", "A cosine whose frequency changes at an even rate.");
      d.alsoCalled({"sweep"});
      d.parameter(start, "f0", "From", "In hertz.").in(Quantity::rate);
      d.parameter(end, "f1", "To", "In hertz.").in(Quantity::rate);
    } else {
      declareSource(d, "tone", "Tone", "A cosine, or for a complex type exp(i·2πft).");
      d.alsoCalled({"sine wave", "sinusoid"});
      d.parameter(start, "frequency", "Frequency", "In hertz.").in(Quantity::rate);
    }
    d.parameter(rate, "fs", "Sample rate", "In hertz.").positive().in(Quantity::rate);
    d.parameter(duration, "duration", "Duration", "In seconds.").positive().in(Quantity::duration);
    d.parameter(amplitude, "amplitude", "Amplitude", "The peak value.");
    d.parameter(phase, "phase", "Phase", "At time 0, in radians.").in(Quantity::angle);
    declareType(d, type, false);
  }

  Plan plan(const Request& /*request*/) override {
    if (!sweeps) end = start;
    for (const auto& [name, frequency] : {std::pair(sweeps ? "f0" : "frequency", start), {"f1", end}}) {
      if (std::abs(frequency) > rate / 2)
        throw InputError(concerning(name), "{:g} Hz is above the Nyquist frequency of {:g} Hz", frequency,
                         rate / 2);
    }
    const double samples = std::round(duration * rate);
    if (samples > 1e18) throw InputError(concerning("duration"), "the number of samples overflows 64 bits");
    const Axis time{
        .name = "time", .size = static_cast<std::int64_t>(samples), .unit = Unit("s"), .spacing = 1 / rate};
    return {Description{.type = type, .axes = {time}},
            [this](const Call& call) { return generated(call, std::bind_front(&Wave::sampleAt, this)); }};
  }

  std::complex<double> sampleAt(double index) const {
    const double time = index / rate;
    const double turns = (start + (end - start) * time / (2 * duration)) * index / rate;
    return amplitude * std::polar(1.0, 2 * std::numbers::pi * (turns - std::round(turns)) + phase);
  }
};

const Family sources(290, [](OperationRegistry& registry) {
  for (const Value& value : {Value(0), Value(1), Value()}) registry.add(operationOf<Filled>(value));
  registry.add(operationOf<Identity>());
  registry.add(operationOf<EvenSteps>());
  registry.add(operationOf<RandomValues>());
  for (const bool sweeps : {false, true}) registry.add(operationOf<Wave>(sweeps));
});

}  // namespace
}  // namespace td
