#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/operation/declaration.h"
#include "engine/operation/fourier_axes.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/signal/edges.h"
#include "engine/ops/signal/polyphase.h"
#include "engine/ops/signal/signal_ends.h"
#include "engine/ops/signal/signals.h"

namespace td {
namespace {

/// Straight lines between samples, from the coordinates of one axis to those of another in the same unit.
class Interpolation {
 public:
  /// Beyond the ends there is NaN, unless they are to be held.
  Interpolation(const Axis& from, const Axis& to, const Rescaling& scale, bool hold)
      : room_(bytesFor<Place>(to.size)) {
    const std::vector<std::int64_t> order = from.risingOrder();
    const auto coordinate = [&](std::int64_t index) { return from.coordinate(index); };
    const auto [lowest, highest] = std::pair(coordinate(order.front()), coordinate(order.back()));
    const double slack = 1e-9 * (highest - lowest) + 1e-15 * std::max(std::abs(lowest), std::abs(highest));
    places_.reserve(to.size);
    for (std::int64_t index = 0; index < to.size; ++index) {
      const double wanted = scale(to.coordinate(index));
      const bool lost = !hold && (wanted < lowest - slack || wanted > highest + slack);
      outside += lost ? 1 : 0;
      const auto after = std::ranges::upper_bound(order, wanted, {}, coordinate);
      Place place{after == order.begin() ? order.front() : after[-1],
                  after == order.end() ? order.back() : *after, lost ? std::nan("") : 0};
      if (place.before != place.after)
        place.share =
            (wanted - coordinate(place.before)) / (coordinate(place.after) - coordinate(place.before));
      places_.push_back(place);
    }
  }

  void operator()(std::span<const double> input, std::span<double> output) const {
    std::ranges::transform(places_, output.begin(), [&](const Place& place) {
      const double before = input[place.before];
      return place.share == 0 ? before : before + place.share * (input[place.after] - before);
    });
  }

  /// How many of the new coordinates get NaN.
  std::int64_t outside = 0;

 private:
  struct Place {
    std::int64_t before;
    std::int64_t after;
    double share;
  };
  Reservation room_;
  std::vector<Place> places_;
};

/// The axis that interp works along, and the one that it gives.
struct Target {
  Target(const Request& request, AxisSetting& along) : signals({request.inputs[0]}, along) {
    const Axis& from = signals.sampled[0];
    const Description& onto = request.inputs[1];
    const bool shared = !from.name.empty() && std::ranges::count(onto.axes, from.name, &Axis::name) > 0;
    axis = onto.axes[shared ? onto.axisIndex(from.name)
                            : defaultAxis(onto, from.isFrequency() ? Role::frequency : Role::time)];
    if (request.constant(1).isNone() && !axis.isCalibrated())
      throw InputError(concerning("onto"),
                       "its axis has no coordinates; calibrate it, or give them as a list");
    if (from.origin) axis.norm = from.norm;
    if (axis.name.empty()) axis.name = from.name;
    if (axis.unit.empty()) axis.unit = from.unit;
    if (from.unit.empty() || axis.unit == from.unit) return;
    const std::optional<Rescaling> found = findRescaling(axis.unit, from.unit);
    if (!found) {
      throw InputError(concerning("onto"), "its axis is in {}, and that of the input in {}", axis.unit.text(),
                       from.unit.text());
    }
    scale = *found;
  }

  Signals signals;
  Axis axis;
  Rescaling scale;
};

Array interpolated(const Call& call, const Target& target, bool hold) {
  const Interpolation interpolation(target.signals.sampled[0], target.axis, target.scale, hold);
  if (interpolation.outside > 0) {
    call.progress.warn(Code::notFinite,
                       fmt::format("{} of the {} new coordinates lie outside the input, and are NaN",
                                   interpolation.outside, target.axis.size),
                       "outside");
  }
  return mapLines(call, target.signals, target.axis.size, std::cref(interpolation));
}

/// The simplest fraction that is `value` to rounding, or else the nearest with small terms.
Ratio fractionFor(double value) {
  constexpr double largestTerm = 1 << 16;
  if (value > largestTerm || value < 1 / largestTerm)
    throw InputError(concerning("fs"), "the rate can change by a factor of {} at most, not {:g}", largestTerm,
                     std::max(value, 1 / value));
  std::array<double, 2> older{0, 1};
  std::array<double, 2> best{1, 0};
  for (double rest = value; std::abs(best[0] - value * best[1]) > 1e-12 * best[0] || best[1] == 0;
       rest = 1 / (rest - std::floor(rest))) {
    const std::array next{std::floor(rest) * best[0] + older[0], std::floor(rest) * best[1] + older[1]};
    if (std::max(next[0], next[1]) > largestTerm) break;
    older = std::exchange(best, next);
  }
  return {static_cast<std::int64_t>(best[0]), static_cast<std::int64_t>(best[1])};
}

struct Resampling {
  Resampling(const Request& request, AxisSetting& axis, std::optional<std::int64_t> count,
             std::optional<double> rate)
      : signals(request.inputs, axis), even(signals.sampled[0]), byLength(count) {
    if (count && rate) throw InputError(concerning("fs"), "cannot go with num");
    if (even.direction() == 0)
      throw InputError("axis {} is not in order; interp takes any order", literal(even.name));
    gridded = even.uneven && (!even.uneven->interval || (!count && !rate));
    if (gridded) putOnGrid();

    double stretch = 1;
    std::int64_t length = even.size;
    if (count) {
      length = *count;
      stretch = static_cast<double>(even.size) / static_cast<double>(length);
    } else if (rate) {
      if (!even.isCalibrated())
        throw InputError(concerning("fs"),
                         "is the new rate, and the input has none; calibrate it, or give num");
      ratio = fractionFor(*rate / binSpacing(even, 1));
      length = (elementCount({even.size, ratio.up}) - 1) / ratio.down + 1;
      stretch = static_cast<double>(ratio.down) / static_cast<double>(ratio.up);
    }
    result = {.name = even.name,
              .size = length,
              .unit = even.unit,
              .base = even.coordinate(0),
              .spacing = even.samplingInterval() * stretch};
  }

  /// At the usual step, so that the samples between the gaps stay where they are.
  void putOnGrid() {
    std::vector<double> steps = even.coordinates();
    std::adjacent_difference(steps.begin(), steps.end(), steps.begin());
    steps.erase(steps.begin());
    std::erase(steps, 0.0);
    if (steps.empty()) throw InputError("all coordinates of axis {} are the same", literal(even.name));
    std::ranges::sort(steps, {}, [](double step) { return std::abs(step); });
    const double usual = steps[(steps.size() - 1) / 2];
    // Counting each step in whole usual ones keeps jitter and the rounding of text from adding up.
    double intervals = 0;
    for (const double step : steps) intervals += std::round(step / usual);
    if (even.uneven->interval) intervals = static_cast<double>(even.size - 1);
    requireWithinMemoryLimit(8 * intervals);
    even = {.name = even.name,
            .size = static_cast<std::int64_t>(intervals) + 1,
            .unit = even.unit,
            .base = even.coordinate(0),
            .spacing = (even.coordinate(even.size - 1) - even.coordinate(0)) / intervals};
  }

  Signals signals;
  Axis even;
  bool byLength;
  bool gridded = false;
  Ratio ratio;
  Axis result;
};

/// Keeps the frequencies that both lengths can hold.
Array byFourier(const Call& call, const Array& lines, std::int64_t length, DType type) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const std::int64_t before = lines.extent(-1);
  const std::int64_t shared = std::min(before, length);
  const Array from = transformOfLines(backend, lines, before, type, call.progress.part(0, 0.5));
  const MutableArray to =
      backend.allocate(withExtent(from.shape(), -1, isComplex(type) ? length : length / 2 + 1), from.type());
  backend.fill(to, 0, quiet);
  backend.copy(from.sliced(-1, 0, shared / 2 + 1), to.sliced(-1, 0, shared / 2 + 1), quiet);
  // An even length's Nyquist bin stands for both signs: it is split on the way up, and gathered on the way
  // down.
  const bool split = shared % 2 == 0 && length != before;
  if (isComplex(type)) {
    const std::int64_t negative = (shared - 1) / 2 + (split ? 1 : 0);
    const MutableArray target = to.sliced(-1, length - negative, negative);
    backend.map(Binary::add, target, from.sliced(-1, before - negative, negative), target, quiet);
  }
  if (split && (length > before || !isComplex(type))) {
    const MutableArray nyquist = to.sliced(-1, shared / 2, isComplex(type) ? 2 : 1, length - shared);
    backend.map(Binary::multiply, nyquist, length > before ? 0.5 : 2.0, nyquist, quiet);
  }
  return linesOfTransform(backend, to, length, type, 1 / static_cast<double>(before),
                          call.progress.part(0.5, 1));
}

/// The drift bypasses the transform, to which it would be a jump.
Array byFourierWithDrift(const Call& call, const Array& lines, std::int64_t length) {
  const Algebra algebra(call);
  const double stretch = static_cast<double>(lines.extent(-1)) / static_cast<double>(length);
  const Array slopes = mapLines(
      {call.backend, algebra.quiet}, lines, 1, [&](std::span<const double> input, std::span<double> slope) {
        slope[0] = drifts(input) ? chordOf(input, input, std::ssize(input), stretch).slope : 0;
      });
  if (algebra.norm(slopes) == 0) return byFourier(call, lines, length, lines.type());
  const auto drift = [&](std::int64_t count) {
    const Axis positions{.size = count,
                         .spacing = static_cast<double>(lines.extent(-1)) / static_cast<double>(count)};
    return algebra.map(
        Binary::multiply, slopes,
        call.backend.load(arrayOf(positions.coordinates()), realType(lines.type()), algebra.quiet));
  };
  const Array level = algebra.map(Binary::subtract, lines, drift(lines.extent(-1)));
  return algebra.map(Binary::add, byFourier(call, level, length, lines.type()), drift(length));
}

/// NaN for each new sample that lies within a step, old or new, of a gap, and 0 for the others.
void markGaps(std::span<const double> input, std::span<double> marks) {
  std::ranges::fill(marks, 0);
  const double density = static_cast<double>(marks.size()) / static_cast<double>(input.size());
  for (std::size_t index = 0; index < input.size(); ++index) {
    if (std::isfinite(input[index])) continue;
    const double centre = static_cast<double>(index) * density;
    const double reach = std::max(density, 1.0);
    const auto end = std::min(static_cast<std::int64_t>(std::ceil(centre + reach)), std::ssize(marks));
    const auto first = std::max<std::int64_t>(static_cast<std::int64_t>(std::floor(centre - reach)) + 1, 0);
    std::fill(marks.begin() + std::min(first, end - 1), marks.begin() + end, std::nan(""));
  }
}

Array resampled(const Call& call, const Resampling& plan, bool extend) {
  const Algebra algebra(call);
  const Signals& signals = plan.signals;
  warnOfNonFiniteSamples(call, "and so are the new samples near each");
  Array lines = signals.lines(call);
  if (plan.gridded || plan.byLength) lines = call.backend.load(lines, signals.type, algebra.quiet);
  if (plan.gridded) {
    const Interpolation grid(signals.sampled[0], plan.even, {}, true);
    lines = mapLines({call.backend, algebra.quiet}, lines, plan.even.size, std::cref(grid));
  }
  if (plan.even.size > signals.length()) {
    call.progress.warn(Code::approximated,
                       fmt::format("straight lines bridge the gaps, with {} more samples than the {} given",
                                   plan.even.size - signals.length(), signals.length()));
  }
  const std::int64_t length = plan.result.size;
  if (!plan.byLength)
    return signals.arranged(byPolyphase(algebra, lines, length, signals.type, plan.ratio, extend));
  const Array whole = bridged(algebra, lines);
  Array result =
      extend ? byFourierWithDrift(call, whole, length) : byFourier(call, whole, length, signals.type);
  if (whole.storage() != lines.storage())
    result = algebra.map(Binary::add, result, mapLines(algebra, lines, length, markGaps));
  return signals.arranged(result);
}

struct Resample : Recipe {
  std::optional<std::int64_t> count;
  std::optional<double> rate;
  AxisSetting axis;
  bool extend = true;

  void declare(Declaration& d) override {
    d.about("resample", "Resample", "Signal", "resampled",
            "The signal at another rate, without aliasing. An uneven axis is first put on an even grid.");
    d.alsoCalled({"decimate", "downsample", "upsample"});
    d.parameter(count, "num", "Samples", "The new length, reached by FFT.")
        .atLeast(1)
        .in(Quantity::samples)
        .unlessGiven("fs");
    d.parameter(rate, "fs", "New rate", "In hertz, reached by a polyphase filter.")
        .positive()
        .in(Quantity::frequency)
        .unlessGiven("num");
    declareAxis(d, axis);
    d.parameter(extend, "extend", "Extend the ends",
                "Continue the signal's level and slope beyond its ends. Without it, the signal is periodic "
                "for num and zero for fs, as in SciPy.");
    d.hostOnly();
    d.streams();
  }

  Plan plan(const Request& request) override {
    const Resampling change(request, axis, count, rate);
    return {change.signals.describe(request, change.result, change.signals.type),
            [=, this](const Call& call) { return resampled(call, change, extend); }};
  }
};

struct Interpolate : Recipe {
  AxisSetting axis;
  bool hold = false;

  void declare(Declaration& d) override {
    d.about("interp", "Interpolate", "Signal", "interpolated",
            "The values at other coordinates, along straight lines. onto is a tensor or step whose axis has "
            "those coordinates, an Axis, or a list of them.");
    d.alsoCalled({"regrid"});
    d.inputs({{"x"}, {"onto", Input::Constant::axis}});
    declareAxis(d, axis);
    d.choice(hold, "outside", "Beyond the ends",
             "What coordinates outside the input get: NaN, or the value at its nearer end.",
             {{"nan", false}, {"hold", true}});
    d.hostOnly();
  }

  Plan plan(const Request& request) override {
    const Target target(request, axis);
    return {target.signals.describe(request, target.axis, target.signals.type),
            [=, this](const Call& call) { return interpolated(call, target, hold); }};
  }
};

const Family resampling(70, [](OperationRegistry& registry) {
  registry.add(operationOf<Resample>());
  registry.add(operationOf<Interpolate>());
});

}  // namespace
}  // namespace td
