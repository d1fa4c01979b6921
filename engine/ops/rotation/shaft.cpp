#include "engine/ops/rotation/shaft.h"

#include <algorithm>
#include <numeric>

#include "engine/base/parallel.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/signal/sliding.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Below this share of its top speed, the shaft stands.
constexpr double slowestShare = 0.01;
constexpr std::int64_t kernelReach = 24;
constexpr std::int64_t kernelPhases = 512;

double hertzPerUnitOf(const Description& speed) {
  const Unit unit = speed.unit.empty() ? Unit("rpm") : speed.unit;
  const std::optional<Rescaling> found = findRescaling(unit, Unit("Hz"));
  if (!found || (speed.unit.empty() && !isBare(speed)))
    throw InputError("the speed must be in rpm, Hz or rad/s, and {}; tachometer gives it from pulses",
                     speed.unit.empty() ? "has no unit" : "is in " + unit.text());
  return found->scale();
}

int axisOfSpeed(const Description& speed) {
  const auto isLong = [](const Axis& axis) { return axis.size != 1; };
  if (std::ranges::count_if(speed.axes, isLong) > 1)
    throw InputError("the speed has several channels; choose one");
  const auto found = std::ranges::find_if(speed.axes, isLong);
  return found == speed.axes.end() ? -1 : static_cast<int>(found - speed.axes.begin());
}

/// One half of a low-pass that stops 90 dB from half of the rate on, at fine steps.
const std::vector<double>& angleKernel() {
  static const auto* const half = [] {
    const std::vector<double> whole =
        windowedSinc(kernelReach * kernelPhases, 0.45 / kernelPhases, Value::List{"kaiser", 9});
    auto* values = new std::vector(whole.begin() + kernelReach * kernelPhases, whole.end());
    values->push_back(0);
    return values;
  }();
  return *half;
}

}  // namespace

void Shaft::check(const Request& request, const Signals& signals) {
  requireWaveform(request, signals, true);
  if (signals.sampled[0].samplingInterval() < 0) throw InputError("time must rise; flip the axis");
  const Description& speed = request.inputs[1];
  requireOrder(speed.type);
  hertzPerUnitOf(speed);
  const int axis = axisOfSpeed(speed);
  if (axis < 0) return;
  const Axis& time = speed.axes[axis];
  if (time.unit.inSeconds() ? time.direction() <= 0 : time.isCalibrated() || time.size != signals.length())
    throw InputError("the speed needs a rising axis of time, or a value for each sample");
}

void Shaft::readKnots(const Call& call, const Signals& signals) {
  const Description& speed = call.inputs[1];
  const double scale = hertzPerUnitOf(speed) / signals.rate();
  const auto last = static_cast<double>(signals.length() - 1);
  const int axis = axisOfSpeed(speed);
  if (axis < 0) {
    const double steady = std::abs(valuesOf(call.arrays[1]).at(0)) * scale;
    if (std::isfinite(steady)) knots_ = {{0, steady, 0}, {last, steady, steady * last}};
    return;
  }
  const Axis& time = speed.axes[axis];
  const double origin = signals.sampled[0].coordinate(0) * sizeOfUnit(signals.sampled[0].unit);
  const double seconds = time.unit.inSeconds().value_or(0);
  const double rate = signals.rate();
  const std::int64_t stride = divideRoundingUp(time.size, 1 << 20);
  std::optional<Knot> latest;
  forEachStretch(call.arrays[1].withAxisMoved(axis, -1), call.progress.part(0, 0.1),
                 [&](std::int64_t, std::int64_t first, std::span<const double> values) {
                   for (std::int64_t index = first; index < first + std::ssize(values); ++index) {
                     Knot knot{seconds > 0 ? (time.coordinate(index) * seconds - origin) * rate
                                           : static_cast<double>(index),
                               std::abs(values[index - first]) * scale, 0};
                     if (!std::isfinite(knot.speed)) continue;
                     if (latest)
                       knot.turns = latest->turns +
                                    std::midpoint(latest->speed, knot.speed) * (knot.place - latest->place);
                     if (index % stride == 0 || index + 1 == time.size) knots_.push_back(knot);
                     latest = knot;
                   }
                 });
  // One is kept beyond each end of the signal.
  const auto beyond = std::ranges::lower_bound(knots_, last, {}, &Knot::place);
  if (beyond != knots_.end()) knots_.erase(beyond + 1, knots_.end());
  const auto inside = std::ranges::upper_bound(knots_, 0.0, {}, &Knot::place);
  if (inside != knots_.begin()) knots_.erase(knots_.begin(), inside - 1);
}

Shaft::Shaft(const Call& call, const Signals& signals) {
  readKnots(call, signals);
  if (knots_.size() < 2) throw InputError("there is no speed for the time that the signal covers");
  topSpeed_ = std::ranges::max(knots_, {}, &Knot::speed).speed;
  if (topSpeed_ > passedShare)
    throw InputError("at {:g} rpm, the rate gives under three samples for each revolution",
                     60 * topSpeed_ * signals.rate());
  const auto stands = [&](const Knot& knot) { return knot.speed <= slowestShare * topSpeed_; };
  const auto top = std::ranges::max_element(knots_, {}, &Knot::speed);
  const auto first = std::find_if(std::reverse_iterator(top), knots_.rend(), stands).base();
  const auto end = std::find_if(top, knots_.end(), stands);
  if (end - first < 2) throw InputError("the shaft does not turn");
  // Noise on a speed near zero is no second run.
  const auto runs = [&](const Knot& knot) { return knot.speed > 10 * slowestShare * topSpeed_; };
  if (const bool ran = std::any_of(knots_.begin(), first, runs);
      ran || std::any_of(end, knots_.end(), runs)) {
    const Axis& time = signals.sampled[0];
    throw InputError(
        "the shaft stands at {}; select one run",
        quantityText(time.coordinate(0) + (ran ? first - 1 : end)->place * time.samplingInterval(),
                     time.unit));
  }
  knots_ = std::vector(first, end);
  start_ = turnsAt(std::max(knots_.front().place, 0.0));
  end_ = turnsAt(std::min(knots_.back().place, static_cast<double>(signals.length() - 1)));
  if (end_ - start_ < 1) throw InputError("the shaft makes less than one revolution");
}

double Shaft::turnsAt(double place) const {
  const auto after = std::ranges::upper_bound(knots_.begin() + 1, knots_.end() - 1, place, {}, &Knot::place);
  const Knot& before = after[-1];
  const double share = (place - before.place) / (after->place - before.place);
  return std::lerp(
      before.turns, after->turns,
      share * std::lerp(before.speed, after->speed, share / 2) / std::midpoint(before.speed, after->speed));
}

Shaft::Moment Shaft::at(double turns) const {
  const auto after =
      std::ranges::upper_bound(knots_.begin() + 1, knots_.end() - 1, start_ + turns, {}, &Knot::turns);
  const Knot& before = after[-1];
  const double share = std::clamp((start_ + turns - before.turns) / (after->turns - before.turns), 0.0, 1.0);
  // Under even acceleration, the square of the speed is linear in the angle.
  const double speed = std::sqrt(std::lerp(before.speed * before.speed, after->speed * after->speed, share));
  return {
      std::lerp(before.place, after->place, share * (before.speed + after->speed) / (before.speed + speed)),
      speed};
}

Array linesByAngle(const Algebra& algebra, const Array& lines, DType type,
                   const std::shared_ptr<const Shaft>& shaft, std::int64_t perTurn) {
  const auto steps = static_cast<double>(perTurn);
  const auto length = static_cast<std::int64_t>(shaft->turns() * steps + 1e-6) + 1;
  const auto work = [=](const LineBlock& block) {
    // Where the shaft is slow, a step spans many samples, and the kernel is as much wider.
    std::vector<std::pair<double, double>> kernels;
    Span window{lines.extent(-1), 0};
    for (std::int64_t index = block.span.first; index < block.span.end; ++index) {
      const auto [place, speed] = shaft->at(static_cast<double>(index) / steps);
      const double stretch = kernels.emplace_back(place, std::max(1 / (speed * steps), 1.0)).second;
      window = {std::min<std::int64_t>(window.first, std::llround(place - kernelReach * stretch) - 1),
                std::max<std::int64_t>(window.end, std::llround(place + kernelReach * stretch) + 2)};
    }
    const Algebra& own = block.algebra;
    const Array samples =
        own.backend.loadPacked(extended(own, block.lines, window, DType::float64, Edge::pointMirrored, 0),
                               DType::float64, own.quiet);
    const MutableArray result = allocateOnHost(block.result.shape(), DType::float64);
    const std::vector<double>& kernel = angleKernel();
    const std::int64_t count = lineCount(samples);
    std::vector<double> weights;
    for (std::int64_t index = 0; const auto& [place, stretch] : kernels) {
      const auto first = static_cast<std::int64_t>(std::ceil(place - kernelReach * stretch));
      weights.resize(static_cast<std::int64_t>(std::floor(place + kernelReach * stretch)) - first + 1);
      const double step = kernelPhases / stretch;
      double offset = (static_cast<double>(first) - place) * step;
      double sum = 0;
      for (double& weight : weights) {
        const double distance = std::abs(std::exchange(offset, offset + step));
        const auto whole = static_cast<std::int64_t>(distance);
        sum += weight =
            kernel[whole] + (kernel[whole + 1] - kernel[whole]) * (distance - static_cast<double>(whole));
      }
      for (std::int64_t line = 0; line < count; ++line)
        result.data<double>()[line * block.span.size() + index] =
            std::transform_reduce(weights.begin(), weights.end(),
                                  samples.data<double>() + line * window.size() + (first - window.first),
                                  0.0) /
            sum;
      ++index;
    }
    block.write(result);
  };
  const double density = static_cast<double>(lines.extent(-1)) / static_cast<double>(length);
  return alongLines(algebra, lines, length, type,
                    {std::llround(kernelReach * std::max(density, 1.0)), density}, work);
}

}  // namespace td
