// Operations that keep the samples where they are: analytic signal, detrending, tapering and unwrapping.
#include <cmath>
#include <numbers>

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/signal/signals.h"
#include "engine/ops/signal/window.h"

namespace td {
namespace {

constexpr std::string_view spoilsTheLine = "and so is all of each line that includes one";

void requireRealSignal(const Request& request) {
  if (isComplex(request.inputs[0].type))
    throw InputError("needs real input; abs and angle give a complex signal's envelope and phase");
}

Description describeSame(const Request& request, const Signals& signals) {
  return signals.describe(request, signals.sampled[0], signals.type);
}

Array analytic(const Call& call, const Signals& signals, bool envelope) {
  const Backend& backend = call.backend;
  const std::int64_t length = signals.length();
  warnOfNonFiniteSamples(call, spoilsTheLine);
  const MutableArray half =
      transformOfLines(backend, signals.lines(call), length, signals.type, call.progress.part(0, 0.4));
  const MutableArray twinned = half.sliced(-1, 1, (length - 1) / 2).parts();
  backend.map(Binary::multiply, twinned, 2.0, twinned, call.progress.quiet());
  const Array positive =
      fitted(backend, half, signals.batchShape({length}), half.type(), call.progress.quiet());
  const Array lines = linesOfTransform(backend, positive, length, half.type(),
                                       1 / static_cast<double>(length), call.progress.part(0.4, 1));
  if (!envelope) return signals.arranged(lines);
  const MutableArray magnitudes = backend.allocate(lines.shape(), signals.type);
  backend.map(Unary::absolute, lines, magnitudes, call.progress.quiet());
  return signals.arranged(magnitudes);
}

struct Analytic : Recipe {
  bool envelope;
  AxisSetting axis;

  explicit Analytic(bool magnitude) : envelope(magnitude) {}

  void declare(Declaration& d) override {
    if (envelope) {
      d.about("envelope", "Envelope", "Signal", "envelope", "The magnitude of the analytic signal.");
    } else {
      d.about("hilbert", "Analytic signal", "Signal", "analytic",
              "The signal plus i times its Hilbert transform.");
    }
    declareAxis(d, axis);
  }

  Plan plan(const Request& request) override {
    requireRealSignal(request);
    const Signals signals(request.inputs, axis);
    Description output = describeSame(request, signals);
    signals.rate();
    output.attributes.erase("carrier");  // The frequencies of a real signal start from zero.
    if (!envelope) output.type = complexType(output.type);
    return {output, [=, this](const Call& call) { return analytic(call, signals, envelope); }};
  }
};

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
    return {describeSame(request, signals), [=, this](const Call& call) {
              warnOfNonFiniteSamples(call, spoilsTheLine);
              const MutableArray lines =
                  call.backend.copyOf(signals.lines(call), signals.type, call.progress.quiet());
              removeTrend(call.backend, lines, lines,
                          linear ? std::optional(signals.sampled[0]) : std::nullopt, call.progress.quiet());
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
    return {describeSame(request, signals), [=](const Call& call) {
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

void unwrap(double period, std::span<const double> input, std::span<double> output) {
  double turns = 0;
  std::optional<double> previous;
  for (std::size_t index = 0; index < input.size(); ++index) {
    if (std::isfinite(input[index])) {
      const double jump = (input[index] - previous.value_or(input[index])) / period;
      turns -= std::copysign(std::ceil(std::abs(jump) - 0.5), jump);  // Half a turn stays, as in NumPy.
      previous = input[index];
    }
    output[index] = input[index] + turns * period;
  }
}

struct Unwrap : Recipe {
  AxisSetting axis;
  std::optional<double> period;

  void declare(Declaration& d) override {
    d.about("unwrap", "Unwrap phase", "Signal", "unwrapped",
            "The phase with whole turns added, so that no step exceeds half a turn.");
    declareAxis(d, axis);
    d.parameter(period, "period", "Period", "One turn. By default 2π, or 360 for degrees.")
        .positive()
        .in(Quantity::value);
    d.hostOnly();
  }

  Plan plan(const Request& request) override {
    requireRealSignal(request);
    const Signals signals(request.inputs, axis);
    const double turn = period.value_or(isInDegrees(request.inputs[0]) ? 360 : 2 * std::numbers::pi);
    period = turn;
    return {describeSame(request, signals), [=](const Call& call) {
              warnOfNonFiniteSamples(call, "and the phase is carried across them");
              return mapLines(call, signals, signals.length(), std::bind_front(unwrap, turn));
            }};
  }
};

const Family signalWork(60, [](OperationRegistry& registry) {
  for (const bool envelope : {true, false}) registry.add(operationOf<Analytic>(envelope));
  registry.add(operationOf<Detrend>());
  registry.add(operationOf<Taper>());
  registry.add(operationOf<Unwrap>());
});

}  // namespace
}  // namespace td
