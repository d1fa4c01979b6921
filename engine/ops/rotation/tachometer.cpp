// The speed of a shaft, from its pulses.
#include <algorithm>
#include <numeric>

#include "engine/ops/measure/measuring.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Where a line rises through a level, between its samples. It must fall well below before it can again.
struct EdgeFinder {
  double level;
  double rearming;
  bool isArmed = false;
  double previous = noNumber;
  std::vector<double> places = {};

  void add(std::int64_t first, std::span<const double> samples) {
    for (std::int64_t index = first; const double sample : samples) {
      if (isArmed && sample >= level && previous < level)
        places.push_back(static_cast<double>(index) - (sample - level) / (sample - previous));
      isArmed = sample < rearming || (isArmed && sample < level);
      previous = sample;
      ++index;
    }
  }
};

/// The median of the intervals around the one after a pulse.
double usualInterval(const std::vector<double>& pulses, std::int64_t pulse) {
  constexpr std::int64_t reach = 4;
  const Span near = Span{pulse, pulse + 1}.widened(reach, reach, std::ssize(pulses) - 1);
  std::vector<double> intervals;
  for (std::int64_t each = near.first; each < near.end; ++each)
    intervals.push_back(pulses[each + 1] - pulses[each]);
  const auto middle = intervals.begin() + std::ssize(intervals) / 2;
  std::ranges::nth_element(intervals, middle);
  return *middle;
}

/// The mean speed over each revolution, at its middle, in turns per sample. Whole ones cancel uneven teeth.
struct SpeedCurve {
  std::vector<double> places;
  std::vector<double> speeds;
  std::int64_t mended = 0;
  std::int64_t irregular = 0;

  SpeedCurve() = default;

  SpeedCurve(const std::vector<double>& pulses, double perTurn) {
    constexpr double mostMissed = 3;
    double start = pulses.empty() ? 0 : pulses[0];
    double counted = 0;
    for (std::int64_t from = 0, to = 1; to < std::ssize(pulses); from = to++) {
      const double usual = usualInterval(pulses, from);
      const auto ratio = [&](std::int64_t pulse) { return (pulses[pulse] - pulses[from]) / usual; };
      // One that comes early is an echo if the next fits better.
      for (; to + 1 < std::ssize(pulses) && std::abs(ratio(to + 1) - 1) < std::abs(ratio(to) - 1) - 0.02;
           ++to)
        ++mended;
      const double steps = std::round(ratio(to));
      if (steps < 1 || steps > mostMissed + 1 || std::abs(ratio(to) / steps - 1) > 0.3) {
        // Nothing tells how far the shaft turned.
        ++irregular;
        std::tie(start, counted) = std::pair(pulses[to], 0.0);
        if (steps <= mostMissed + 1) continue;
        for (const double place : {pulses[from] + 2 * usual, pulses[to] - 2 * usual}) add(place, 0);
        continue;
      }
      mended += std::llround(steps) - 1;
      counted += steps;
      if (counted < perTurn) continue;
      add(std::midpoint(start, pulses[to]), counted / perTurn / (pulses[to] - start));
      std::tie(start, counted) = std::pair(pulses[to], 0.0);
    }
  }

  void add(double place, double speed) {
    places.push_back(place);
    speeds.push_back(speed);
  }

  /// The trend goes on beyond the ends for as long as a pulse is not overdue. After that the shaft stands.
  double at(double place, std::size_t& next) const {
    constexpr double mostTurns = 3;
    while (next + 1 < places.size() && places[next] < place) ++next;
    const double beyond =
        std::max((places.front() - place) * speeds.front(), (place - places.back()) * speeds.back());
    return beyond > mostTurns
               ? 0
               : std::max(std::lerp(speeds[next - 1], speeds[next],
                                    (place - places[next - 1]) / (places[next] - places[next - 1])),
                          0.0);
  }
};

struct Tachometer : Recipe {
  double perTurn = 1;
  std::optional<double> threshold;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("tachometer", "Speed from pulses", "Measure/Rotating machines", "speed",
            "The speed in rpm at each sample, from the rising edges of pulses. A missed or doubled pulse is "
            "mended, and where they cease the speed is 0.");
    d.alsoCalled({"rpm", "tacho", "keyphasor", "encoder"});
    d.inputs({{"pulses"}});
    d.parameter(perTurn, "per_revolution", "Pulses per revolution",
                "How many pulses each turn of the shaft gives.")
        .positive();
    d.parameter(threshold, "threshold", "Threshold",
                "By default half way between the lowest and the highest sample.")
        .in(Quantity::value);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.plot("result", {{"y_label", "speed"}});
    d.hostOnly();
    d.streams();
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    requireWaveform(request, signals, true);
    Description output = describeFigure(signals, Unit("rpm"), Kind::factor());
    output.axes.insert(output.axes.begin() + signals.position, signals.sampled[0]);
    return {output, [=, this, toRpm = 60 * signals.rate()](const Call& call) {
              const auto curves =
                  std::make_shared<const std::vector<SpeedCurve>>(curvesOf(call, signals.lines(call)));
              std::vector<double> numbers(curves->size());
              std::iota(numbers.begin(), numbers.end(), 0);
              const Array numbered = arrayOf(numbers)
                                         .reshaped(signals.batchShape({1}))
                                         .broadcastTo(signals.batchShape({signals.length()}));
              return signals.arranged(alongLines(
                  Algebra(call), numbered, signals.length(), DType::float64, {}, [=](const LineBlock& block) {
                    for (std::int64_t line = 0; const double number : valuesOf(block.lines.selected(-1, 0))) {
                      const SpeedCurve& curve = curves->at(static_cast<std::size_t>(number));
                      const MutableArray result = lineAt(block.result, line++);
                      std::size_t next =
                          std::ranges::lower_bound(curve.places, static_cast<double>(block.span.first)) -
                          curve.places.begin();
                      next = std::max<std::size_t>(next, 2) - 1;
                      for (std::int64_t index = 0; index < result.size(); ++index)
                        result.data<double>()[index * result.stride(0)] =
                            curve.places.empty()
                                ? noNumber
                                : toRpm * curve.at(static_cast<double>(block.span.first + index), next);
                    }
                  }));
            }};
  }

  std::vector<SpeedCurve> curvesOf(const Call& call, const Array& lines) const {
    std::vector<EdgeFinder> finders;
    for (const Moments& each : momentsOf(lines, call.progress.part(0, 0.4))) {
      const double level = threshold.value_or(std::midpoint(each.least, each.most));
      finders.push_back({level, std::lerp(level, each.least, 0.3)});
    }
    forEachStretch(lines, call.progress.part(0.4, 0.8),
                   [&](std::int64_t line, std::int64_t first, std::span<const double> samples) {
                     finders[line].add(first, samples);
                   });
    std::vector<SpeedCurve> curves;
    std::vector<char> regular;
    std::int64_t faults = 0;
    for (const EdgeFinder& finder : finders) {
      call.progress.check();
      SpeedCurve curve(finder.places, perTurn);
      const std::int64_t own = curve.mended + curve.irregular;
      regular.push_back(static_cast<char>(curve.places.size() >= 2 && 5 * own <= std::ssize(finder.places)));
      faults += regular.back() != 0 ? own : 0;
      curves.push_back(regular.back() != 0 ? std::move(curve) : SpeedCurve());
    }
    requireSome(call, regular,
                "there is no regular train of pulses over two revolutions; choose the tachometer's channel, "
                "or give threshold");
    call.findings["mended_pulses"] = faults;
    return curves;
  }
};

const Family tachometers(110, [](OperationRegistry& registry) { registry.add(operationOf<Tachometer>()); });

}  // namespace
}  // namespace td
