// The speed of a shaft, from its pulses.
#include <algorithm>
#include <numeric>
#include <set>

#include "engine/ops/measure/measuring.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Whether two intervals are more unlike than a shaft's inertia would usually allow.
bool areUnlike(double one, double other) {
  return std::max(one, other) > 1.6 * std::min(one, other);
}

/// Where a line rises through a level, between its samples. It must fall below `rearming` before it can
/// again.
struct EdgeFinder {
  double level;
  double rearming;
  bool isArmed = false;
  double previous = 0;
  std::vector<double> places = {};
  std::set<std::size_t> afterGaps = {};  ///< The edges that follow samples which are NaN.
  std::size_t jumps = 0;

  /// It has been following noise, and has given up.
  bool isLost() const { return places.size() > 1000 && 2 * jumps > places.size(); }

  void add(std::int64_t first, std::span<const double> samples) {
    if (isLost()) return;
    for (std::int64_t index = first; const double sample : samples) {
      if (isArmed && sample >= level) {
        const std::size_t count = places.size();
        places.push_back(static_cast<double>(index) - (sample - level) / (sample - previous));
        if (count >= 2 && areUnlike(places[count] - places[count - 1], places[count - 1] - places[count - 2]))
          ++jumps;
      }
      if (std::isnan(sample)) afterGaps.insert(places.size());
      isArmed = sample < rearming || (isArmed && sample < level);
      previous = sample;
      ++index;
    }
  }
};

/// What the interval after a pulse should be, if those on both sides of it agree on that.
std::optional<double> expectedInterval(const std::vector<double>& pulses, std::int64_t pulse) {
  using Three = std::array<double, 3>;
  const auto sortedFrom = [&](std::int64_t first) {
    Three intervals{};
    for (std::int64_t each = 0; each < 3; ++each)
      intervals.at(each) = pulses[first + each + 1] - pulses[first + each];
    std::ranges::sort(intervals);
    return intervals;
  };
  // The next interval may be the rest of this one.
  const bool hasBefore = pulse >= 3;
  const bool hasAfter = pulse + 5 < std::ssize(pulses);
  if (!hasBefore && !hasAfter) return std::nullopt;
  const Three before = sortedFrom(hasBefore ? pulse - 3 : pulse + 2);
  const Three after = hasAfter ? sortedFrom(pulse + 2) : before;
  const bool agree = hasBefore && hasAfter ? !areUnlike(before[1], after[1]) : before[2] < 1.15 * before[0];
  return agree ? std::optional(std::sqrt(before[1] * after[1])) : std::nullopt;
}

/// The mean speed over each revolution, at its middle, in turns per sample. Whole ones cancel uneven teeth.
struct SpeedCurve {
  std::vector<double> places;
  std::vector<double> speeds;
  std::int64_t mended = 0;
  std::int64_t irregular = 0;
  double covered = 0;  ///< The samples over which it was measured. 0 if the pulses are no regular train.

  SpeedCurve() = default;

  SpeedCurve(const EdgeFinder& edges, double perTurn) {
    constexpr double mostMissed = 3;
    const std::vector<double>& pulses = edges.places;
    double start = pulses.empty() ? 0 : pulses[0];
    double counted = 0;
    double last = 0;
    for (std::int64_t from = 0, to = 1; to < std::ssize(pulses); from = to++) {
      const std::optional<double> expected = expectedInterval(pulses, from);
      const auto ratio = [&](std::int64_t pulse) {
        return expected ? (pulses[pulse] - pulses[from]) / *expected : 1;
      };
      // One that comes early is an echo if the next fits better.
      for (; to + 1 < std::ssize(pulses) && std::abs(ratio(to + 1) - 1) < std::abs(ratio(to) - 1) - 0.02;
           ++to)
        ++mended;
      const double interval = pulses[to] - pulses[from];
      const double steps = std::max(std::round(ratio(to)), 1.0);
      const double next = to + 1 < std::ssize(pulses) ? pulses[to + 1] - pulses[to] : interval;
      const bool isGap = edges.afterGaps.contains(to);
      const bool pauses =
          steps > mostMissed + 1 || (last > 0 && interval > (mostMissed + 1.5) * std::max(last, next));
      if (pauses && !isGap) {
        for (const double place :
             {pulses[from] + std::min(2 * last, interval / 3), pulses[to] - std::min(2 * next, interval / 3)})
          add(place, 0);
      }
      if (isGap || pauses || std::abs(ratio(to) / steps - 1) > 0.3) {
        // Nothing tells how far the shaft turned.
        irregular += isGap ? 0 : 1;
        std::tie(start, counted) = std::pair(pulses[to], 0.0);
        continue;
      }
      if (last > 0 && areUnlike(last, interval / steps)) ++irregular;
      last = interval / steps;
      mended += std::llround(steps) - 1;
      counted += steps;
      if (counted < perTurn) continue;
      add(std::midpoint(start, pulses[to]), counted / perTurn / (pulses[to] - start));
      covered += pulses[to] - start;
      std::tie(start, counted) = std::pair(pulses[to], 0.0);
    }
    if (places.size() < 2 || edges.isLost() || 5 * (mended + irregular) > std::ssize(pulses)) *this = {};
  }

  bool isBetterThan(const SpeedCurve& other) const {
    return covered > (mended + irregular < other.mended + other.irregular ? 0.97 : 1.03) * other.covered;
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
                "By default the level that gives the longest regular train.")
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

  /// Pulses may grow with the speed, so several levels are tried between the two that have the line's
  /// moments.
  std::vector<EdgeFinder> findersFor(const Moments& moments) const {
    const long double deviation = std::sqrt(moments.second / moments.count);
    const long double lean = moments.third / moments.second / 2;
    const auto low = static_cast<double>(moments.mean + lean - std::hypot(lean, deviation));
    const auto high = static_cast<double>(moments.mean + lean + std::hypot(lean, deviation));
    if (threshold) return {{*threshold, std::lerp(*threshold, std::min(low, *threshold), 0.3)}};
    std::vector<EdgeFinder> finders;
    for (const auto& [level, rearming] :
         {std::pair(0.5, 0.35), {0.25, 0.15}, {0.1, 0.05}, {0.5, 0.46}, {0.8, 0.7}, {0.9, 0.1}})
      finders.push_back({std::lerp(low, high, level), std::lerp(low, high, rearming)});
    return finders;
  }

  std::vector<SpeedCurve> curvesOf(const Call& call, const Array& lines) const {
    std::vector<std::vector<EdgeFinder>> finders;
    for (const Moments& each : momentsOf(lines, call.progress.part(0, 0.3)))
      finders.push_back(findersFor(each));
    forEachStretch(lines, call.progress.part(0.3, 0.8),
                   [&](std::int64_t line, std::int64_t first, std::span<const double> samples) {
                     for (EdgeFinder& finder : finders[line]) finder.add(first, samples);
                   });
    std::vector<SpeedCurve> curves;
    std::vector<char> regular;
    std::int64_t mended = 0;
    for (const std::vector<EdgeFinder>& own : finders) {
      SpeedCurve& best = curves.emplace_back();
      for (const EdgeFinder& finder : own) {
        call.progress.check();
        if (SpeedCurve curve(finder, perTurn); curve.isBetterThan(best)) best = std::move(curve);
      }
      regular.push_back(static_cast<char>(best.covered > 0));
      mended += best.mended;
    }
    requireSome(call, regular,
                "there is no regular train of pulses over two revolutions; choose the tachometer's channel, "
                "or give threshold");
    call.findings["mended_pulses"] = mended;
    return curves;
  }
};

const Family tachometers(110, [](OperationRegistry& registry) { registry.add(operationOf<Tachometer>()); });

}  // namespace
}  // namespace td
