// What an oscilloscope and an analyser keep from one window of live data to the next.
#include <algorithm>
#include <cmath>

#include "engine/operation/declaration.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/measure/measuring.h"
#include "engine/ops/signal/signals.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// The last result, unless its axes were others, as they are while a window fills.
const Tensor* rememberedBy(const Call& call) {
  if (!call.earlier || !call.earlier->results) return nullptr;
  const Tensor& last = call.earlier->results->at(0);
  const bool fits = std::ranges::equal(last.description().axes, call.outputs[0].axes,
                                       [](const Axis& one, const Axis& other) {
                                         return one.size == other.size && one.hasCoordinatesOf(other);
                                       });
  return fits ? &last : nullptr;
}

struct Hold : Recipe {
  bool peak = false;
  std::optional<double> timeConstant;

  void declare(Declaration& d) override {
    d.about("hold", "Average or hold", "Live", "held",
            "The running average of live data, or the highest of each value, since the step was last "
            "restarted. Amplitude spectra and "
            "levels are averaged as powers. Other data pass unchanged.");
    d.alsoCalled({"peak hold", "max hold", "running average"});
    d.choice(peak, "mode", "Keep", "What is kept of the values so far.",
             {{"average", false}, {"peak", true}});
    d.parameter(timeConstant, "seconds", "Time constant",
                "An average forgets at this pace. By default it forgets nothing.")
        .positive()
        .in(Quantity::duration)
        .whenAmong("mode", {"average"});
    d.plotWith("result", [](const Description& data, const auto&) {
      const bool isSpectrum = data.isPower() && std::ranges::any_of(data.axes, &Axis::isFrequency);
      return isSpectrum ? Arguments{{"y_scale", "db"}} : Arguments();
    });
    d.hostOnly();
    d.remembers();
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    if (peak && isComplex(output.type))
      throw InputError(concerning("mode"), "complex values have no peak; take abs first");
    output.type = fractionalType(output.type);
    // The windows overlap by an unknown share, so no interval of confidence follows.
    output.attributes.erase("freedom");
    return {output, [this](const Call& call) { return run(call); }};
  }

  Array run(const Call& call) const {
    const Description& data = call.outputs[0];
    const Tensor* last = rememberedBy(call);
    const double before = last ? last->description().attributes.at("held").real() : 0;
    if (call.earlier) call.findings["held"] = before + call.earlier->seconds;
    if (!last) return packedCopy(call.arrays[0], data.type, call.progress);

    const double fresh = call.earlier->seconds;
    const double weight = fresh <= 0 ? 0
                                     : std::max(fresh / (before + fresh),
                                                timeConstant ? -std::expm1(-fresh / *timeConstant) : 0);
    const Value& scaling = lookUp(data.attributes, "scaling");
    const bool isLevel = data.isLevel();
    const bool isAmplitude =
        !isComplex(data.type) && !data.isPower() && (scaling == "amplitude" || scaling == "rms");
    const auto blend = [&](double old, double now) {
      if (std::isnan(old) || std::isnan(now) || peak) return std::fmax(old, now);
      if (isLevel) return 10 * std::log10(std::lerp(std::pow(10, old / 10), std::pow(10, now / 10), weight));
      return isAmplitude ? std::sqrt(std::lerp(old * old, now * now, weight)) : std::lerp(old, now, weight);
    };
    const DType wide = isComplex(data.type) ? DType::complex128 : DType::float64;
    const Array old = packedCopy(last->array(), wide);
    const MutableArray values = packedCopy(call.arrays[0], wide, call.progress);
    std::transform(old.data<double>(), old.data<double>() + old.parts().size(), values.data<double>(),
                   values.data<double>(), blend);
    return packedCopy(values, data.type);
  }
};

struct Trigger : Recipe {
  std::optional<double> level;
  std::optional<double> duration;
  bool falling = false;
  std::int64_t channel = 0;
  AxisSetting axis;

  void declare(Declaration& d) override {
    d.about("trigger", "Trigger", "Live", "triggered",
            "The latest stretch around a crossing of a level, with its time counted from there. On live data "
            "it stays until the next "
            "one. Complex samples go by their magnitude.");
    d.alsoCalled({"oscilloscope", "capture"});
    d.parameter(level, "level", "Level", "By default halfway from the mean to the extreme.")
        .in(Quantity::value);
    d.parameter(duration, "seconds", "Length",
                "A tenth of it lies before the crossing. By default a tenth of the input.")
        .positive()
        .in(Quantity::duration);
    d.choice(falling, "edge", "Edge", "The way in which the level is crossed.",
             {{"rising", false}, {"falling", true}});
    d.parameter(channel, "channel", "Channel", "The position of the one that is watched.").atLeast(0);
    declareAxis(d, axis);
    d.hostOnly();
    d.remembers();
  }

  /// The signal must first come halfway back to its mean, so that noise on the other edge does not count.
  std::optional<std::int64_t> lastCrossing(std::vector<double> line, std::int64_t from,
                                           std::int64_t after) const {
    const double sign = falling ? -1 : 1;
    double mean = 0;
    double highest = -HUGE_VAL;
    for (double count = 0; double& value : line) {
      value *= sign;
      if (!std::isfinite(value)) continue;
      mean += (value - mean) / ++count;
      highest = std::max(highest, value);
    }
    const double threshold = level ? sign * *level : (mean + highest) / 2;
    const double arming = threshold - std::max(threshold - mean, 0.0) / 2;
    std::optional<std::int64_t> found;
    bool armed = false;
    for (std::int64_t index = 0; index + after <= std::ssize(line); ++index) {
      // A stretch ends before the next can begin, or the ringing of a knock would take the place of its
      // start.
      if (armed && line[index] >= threshold && index >= from) from = found.emplace(index) + after;
      armed = line[index] < arming || (armed && line[index] < threshold);
    }
    return found;
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis);
    const double wanted = duration ? std::round(*duration * signals.rate())
                                   : std::ceil(static_cast<double>(signals.length()) / 10);
    if (wanted < 1 || wanted > static_cast<double>(signals.length()))
      throw InputError(concerning("seconds"), "must cover from 1 to the {} samples of the input, not {:g}",
                       signals.length(), wanted);
    const std::int64_t count = elementCount(signals.batchShape());
    if (count == 0) throw InputError("needs elements to watch");
    if (channel >= count) throw InputError(concerning("channel"), "must be below {}", count);
    const auto length = static_cast<std::int64_t>(wanted);
    const std::int64_t before = length / 10;
    const Axis& time = signals.sampled[0];
    const Axis around{.name = time.name,
                      .size = length,
                      .unit = time.unit,
                      .spacing = time.samplingInterval(),
                      .first = -before};
    Description output = signals.describe(request, around, signals.type);
    output.attributes.erase("annotations");
    return {
        output, [=, this](const Call& call) -> Array {
          const Algebra algebra(call);
          const Array lines = signals.lines(call);
          Array watched = algebra.load(lineAt(lines, channel));
          if (isComplex(watched.type())) watched = algebra.map(Unary::absolute, watched);
          const Tensor* last = rememberedBy(call);
          const Value age = last ? lookUp(last->description().attributes, "age") : Value();
          const double since = age.isNone() ? HUGE_VAL : age.real() + call.earlier->seconds;
          const double free =
              static_cast<double>(signals.length() + length - before) - std::round(since * signals.rate());
          const auto from = static_cast<std::int64_t>(std::max(free, static_cast<double>(before)));
          if (const auto found = lastCrossing(valuesOf(watched), from, length - before)) {
            call.findings["age"] = static_cast<double>(signals.length() - *found) / signals.rate();
            return signals.arranged(packedCopy(lines.sliced(-1, *found - before, length), signals.type));
          }
          if (age.isNone()) {
            call.progress.warn(
                Code::notFinite,
                "the level has not been crossed with room around it for the stretch, so all values are NaN",
                "level");
            return algebra.filled(call.outputs[0].shape(), signals.type, std::nan(""));
          }
          call.findings["age"] = since;
          return last->array();
        }};
  }
};

const Family remembering(285, [](OperationRegistry& registry) {
  registry.add(operationOf<Trigger>());
  registry.add(operationOf<Hold>());
});

}  // namespace
}  // namespace td
