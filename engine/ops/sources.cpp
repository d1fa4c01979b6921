#include <cmath>
#include <numbers>
#include <random>
#include <span>

#include "engine/base/parallel.h"
#include "engine/ops/algebra.h"
#include "engine/ops/constants.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

DType typeOf(const Request& request) {
  return typeNamed(request["dtype"].text());
}

Description describeShaped(const Request& request) {
  return Description::plain(request["shape"].integers(), typeOf(request));
}

Description describeFull(const Request& request) {
  const Value& value = request["fill_value"];
  const DType type = typeOf(request);
  if (value.is<std::complex<double>>() ? !isComplex(type) : !value.is<bool>() && !value.isNumber())
    throw InputError("fill_value: expected a number that {} can hold", nameOf(type));
  return describeShaped(request);
}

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

Description describeWave(const Request& request) {
  const double rate = request["fs"].real();
  for (const char* name : {"frequency", "f0", "f1"}) {
    if (request[name].isNumber() && std::abs(request[name].real()) > rate / 2)
      throw InputError("{}: {:g} Hz is above the Nyquist frequency of {:g} Hz", name, request[name].real(),
                       rate / 2);
  }
  const double samples = std::round(request["duration"].real() * rate);
  if (samples > 1e18) throw InputError("duration: the number of samples overflows 64 bits");
  return {.type = typeOf(request),
          .axes = {{.name = "time",
                    .size = static_cast<std::int64_t>(samples),
                    .unit = Unit("s"),
                    .spacing = 1 / rate}}};
}

Array wave(const Call& call, double start, double end) {
  const auto [rate, duration] = std::pair(call["fs"].real(), call["duration"].real());
  return generated(call, [=, rate = rate, duration = duration, amplitude = call["amplitude"].real(),
                          phase = call["phase"].real()](double index) {
    const double time = index / rate;
    const double turns = (start + (end - start) * time / (2 * duration)) * index / rate;
    return amplitude * std::polar(1.0, 2 * std::numbers::pi * (turns - std::round(turns)) + phase);
  });
}

Array random(const Call& call) {
  const Description& output = call.outputs[0];
  const Algebra algebra(call);
  if (call["distribution"] == "normal")
    return algebra.gaussian(output.shape(), output.type, call["seed"].integer());
  const MutableArray values =
      allocateOnHost(output.shape(), isComplex(output.type) ? DType::complex128 : DType::float64);
  std::mt19937_64 generator(call["seed"].integer());
  const int bits = realType(output.type) == DType::float32
                       ? 24
                       : 53;  // No more than the type has, or some would round to 1.
  for (double& value : std::span(values.data<double>(), values.parts().size()))
    value = std::ldexp(static_cast<double>(generator() >> (64 - bits)), -bits);
  return call.backend.load(values, output.type, call.progress);
}

}  // namespace

void addSources(OperationRegistry& registry) {
  using enum ParameterType;
  const auto add = [&](const char* name, const char* title, const char* description, Parameters parameters,
                       const std::function<Description(const Request&)>& describe,
                       const std::function<Array(const Call&)>& make) {
    registry.add({.name = name,
                  .title = title,
                  .menu = "Compute/Generate",
                  .description = description,
                  .inputs = {},
                  .parameters = std::move(parameters),
                  .stepName = name,
                  .infer = one(describe),
                  .run = one(make)});
  };
  const Parameter shape{"shape", "Shape", integers, "A length for each axis.", Value::List{64, 64}, {}, 0};
  const Parameter anyType = typeParameter(true);
  const Parameter fractional = typeParameter(false);
  for (const bool ones : {false, true}) {
    add(ones ? "ones" : "zeros", ones ? "Ones" : "Zeros", ones ? "A tensor of ones." : "A tensor of zeros.",
        {shape, anyType}, describeShaped, [ones](const Call& call) {
          return Algebra(call).filled(call.outputs[0].shape(), typeOf(call), ones ? 1 : 0);
        });
  }
  add("full", "Constant", "A tensor of one value.",
      {shape, {"fill_value", "Value", any, "The value.", 1}, anyType}, describeFull, [](const Call& call) {
        const Tensor value =
            compute("astype", {numberConstant(call["fill_value"], {})}, {{"dtype", call["dtype"]}});
        return call.backend.copyOf(value.array().broadcastTo(call.outputs[0].shape()), typeOf(call),
                                   call.progress);
      });
  add(
      "eye", "Identity", "Ones along a diagonal, and zeros elsewhere.",
      {{"n", "Rows", integer, "The number of rows.", 16, {}, 0},
       {"m", "Columns", integer, "By default as many.", {}, {}, 0},
       {"k", "Offset", integer, "Above the main diagonal, or below it if negative.", 0},
       anyType},
      [](const Request& request) {
        return Description::plain(
            {request["n"].integer(), request[request["m"].isNone() ? "n" : "m"].integer()}, typeOf(request));
      },
      [](const Call& call) {
        MutableArray output = Algebra(call).filled(call.outputs[0].shape(), typeOf(call));
        call.backend.fill(output.diagonal(call["k"].integer()), 1, call.progress);
        return output;
      });
  add(
      "linspace", "Even steps", "Evenly spaced values.",
      {{"start", "Start", real, "The first value.", 0},
       {"stop", "Stop", real, "The last value.", 1},
       {"num", "Count", integer, "How many.", 50, {}, 0},
       {"endpoint", "With the stop", boolean, "Without it, they end one step before the stop.", true},
       fractional},
      [](const Request& request) { return Description::plain({request["num"].integer()}, typeOf(request)); },
      [](const Call& call) {
        const double steps = std::max(call["num"].real() - (call["endpoint"].boolean() ? 1 : 0), 1.0);
        return generated(call, [steps, start = call["start"].real(), stop = call["stop"].real()](
                                   double index) { return std::lerp(start, stop, index / steps); });
      });
  add("random", "Random", "Seeded random values: normal with variance 1, or uniform from 0 to 1.",
      {shape,
       {"seed", "Seed", integer, "The same seed gives the same values.", 0, {}, 0},
       {"distribution", "Distribution", choice, "Of each value.", "normal", {"normal", "uniform"}},
       fractional},
      describeShaped, random);

  const Parameters timing{{"fs", "Sample rate", positiveReal, "In hertz.", 8000},
                          {"duration", "Duration", positiveReal, "In seconds.", 1},
                          {"amplitude", "Amplitude", real, "The peak value.", 1},
                          {"phase", "Phase", real, "At time 0, in radians.", 0},
                          fractional};
  const auto withTiming = [&](Parameters own) {
    own.insert(own.end(), timing.begin(), timing.end());
    return own;
  };
  add("tone", "Tone", "A cosine, or for a complex type exp(i·2πft).",
      withTiming({{"frequency", "Frequency", real, "In hertz.", 440}}), describeWave,
      [](const Call& call) { return wave(call, call["frequency"].real(), call["frequency"].real()); });
  add("chirp", "Chirp", "A cosine whose frequency changes at an even rate.",
      withTiming({{"f0", "From", real, "In hertz.", 100}, {"f1", "To", real, "In hertz.", 2000}}),
      describeWave, [](const Call& call) { return wave(call, call["f0"].real(), call["f1"].real()); });
}

}  // namespace td
