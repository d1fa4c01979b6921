// Operations that keep the samples where they are: detrending, tapering and unwrapping.
#include <cmath>
#include <numbers>

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/operation/declaration.h"
#include "engine/ops/signal/edges.h"
#include "engine/ops/signal/signals.h"
#include "engine/ops/signal/window.h"

namespace td {
namespace {

/// Fitted to the samples that are finite. The others become NaN.
Array detrendedAroundGaps(const Algebra& algebra, const Array& lines, const std::optional<Axis>& along) {
  const Array present = algebra.map(Unary::isFinite, lines);
  const auto sum = [&](const Array& terms) {
    return algebra.reduce(Reduction::sum, algebra.select(present, terms, 0)).withNewAxis(-1);
  };
  const auto without = [&](const Array& values, const Array& shape) {
    const Array share = algebra.ratioOrZero(sum(algebra.map(Binary::multiply, values, shape)),
                                            sum(algebra.map(Binary::multiply, shape, shape)));
    return algebra.map(Binary::subtract, values, algebra.map(Binary::multiply, share, shape));
  };
  const Array level = algebra.filled({}, realType(lines.type()), 1);
  Array rest = without(lines, level);
  if (along)
    rest = without(rest, without(algebra.backend.load(unitRamp(*along), level.type(), algebra.quiet), level));
  return withGaps(algebra, present, rest);
}

struct Detrend : Recipe {
  AxisSetting axis;
  bool linear = true;

  void declare(Declaration& d) override {
    d.about("detrend", "Detrend", "Signal", "detrended",
            "The signal without its least-squares line, or without its mean.");
    d.alsoCalled({"remove DC", "remove offset", "remove drift"});
    declareAxis(d, axis);
    d.choice(linear, "type", "Trend", "What to remove.", {{"linear", true}, {"constant", false}});
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis);
    Description output = signals.describe(request);
    markAsDifference(output);
    const std::optional<Axis> along = linear ? std::optional(signals.sampled[0]) : std::nullopt;
    return {output, [=](const Call& call) {
              const Algebra algebra(call);
              const MutableArray lines =
                  call.backend.copyOf(signals.lines(call), signals.type, algebra.quiet);
              const double missing = countNonFinite(call.backend, lines, algebra.quiet);
              warnOfNonFiniteSamples(call, missing, "and the trend is that of the others");
              if (missing > 0) return signals.arranged(detrendedAroundGaps(algebra, lines, along));
              removeTrend(call.backend, lines, lines, along, algebra.quiet);
              return signals.arranged(lines);
            }};
  }
};

struct Taper : Recipe {
  Value window = "hann";
  AxisSetting axis;

  void declare(Declaration& d) override {
    d.about("taper", "Taper", "Signal", "tapered",
            "The signal times a window of its own length, with no correction of its level.");
    d.alsoCalled({"window", "apodize"});
    declareWindow(d, window);
    declareAxis(d, axis);
  }

  Plan plan(const Request& request) override {
    const Window taper(window);
    const Signals signals(request.inputs, axis);
    taper.requireLength(signals.length());
    return {signals.describe(request), [=](const Call& call) {
              const MutableArray lines =
                  call.backend.copyOf(signals.lines(call), signals.type, call.progress.quiet());
              const Reservation room(bytesFor<double>(signals.length()));
              const Array weights = call.backend.load(arrayOf(taper.weights(signals.length())),
                                                      realType(signals.type), call.progress.quiet());
              call.backend.map(Binary::multiply, lines.parts(), weights.withNewAxis(-1), lines.parts(),
                               call.progress);
              return signals.arranged(lines);
            }};
  }
};

struct Unwrap : Recipe {
  AxisSetting axis;
  std::optional<double> period;

  void declare(Declaration& d) override {
    d.about("unwrap", "Unwrap phase", "Signal", "unwrapped",
            "The phase with whole turns added, so that no step exceeds half a turn.");
    declareAxis(d, axis);
    d.parameter(period, "period", "Period", "One turn. By default 2π, or 360 for degrees.")
        .positive()
        .in(Quantity::difference);
    d.hostOnly();
  }

  Plan plan(const Request& request) override {
    if (isComplex(request.inputs[0].type))
      throw InputError("needs real input; angle gives a complex signal's phase");
    const Signals signals(request.inputs, axis);
    const double turn = period.value_or(isInDegrees(request.inputs[0]) ? 360 : 2 * std::numbers::pi);
    period = turn;
    return {signals.describe(request), [=](const Call& call) {
              warnOfNonFiniteSamples(call, "and the phase is carried across them");
              return mapLines(call, signals, signals.length(), std::bind_front(unwrapLine, turn));
            }};
  }
};

const Family signalWork(60, [](OperationRegistry& registry) {
  registry.add(operationOf<Detrend>());
  registry.add(operationOf<Taper>());
  registry.add(operationOf<Unwrap>());
});

}  // namespace
}  // namespace td
