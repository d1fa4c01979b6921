// Operations that keep the samples where they are: analytic signal, detrending, tapering and unwrapping.
#include <cmath>
#include <numbers>

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/ops/families.h"
#include "engine/ops/padding.h"
#include "engine/ops/signals.h"
#include "engine/ops/window.h"

namespace td {
namespace {

constexpr std::string_view spoilsTheLine = "and so is all of each line that includes one";

Description describeSame(const Request& request) {
  const Signals signals(request);
  return signals.describe(request, signals.sampled[0], signals.type);
}

Description describeOfReal(const Request& request) {
  if (isComplex(request.inputs[0].type))
    throw InputError("needs real input; abs and angle give a complex signal's envelope and phase");
  return describeSame(request);
}

Description describeAnalytic(const Request& request, bool envelope) {
  Description output = describeOfReal(request);
  Signals(request).rate();
  output.attributes.erase("carrier");  // The frequencies of a real signal start from zero.
  if (!envelope) output.type = complexType(output.type);
  return output;
}

Array analytic(const Call& call, bool envelope) {
  const Backend& backend = call.backend;
  const Signals signals(call);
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

Array detrended(const Call& call) {
  const Signals signals(call);
  warnOfNonFiniteSamples(call, spoilsTheLine);
  const MutableArray lines = call.backend.copyOf(signals.lines(call), signals.type, call.progress.quiet());
  removeTrend(call.backend, lines, lines,
              call["type"] == "linear" ? std::optional(signals.sampled[0]) : std::nullopt,
              call.progress.quiet());
  return signals.arranged(lines);
}

Description describeTapered(const Request& request) {
  Window(request["window"]).requireLength(Signals(request).length());
  return describeSame(request);
}

Array tapered(const Call& call) {
  const Signals signals(call);
  const MutableArray lines = call.backend.copyOf(signals.lines(call), signals.type, call.progress.quiet());
  const Reservation room(bytesFor<double>(signals.length()));
  const Array weights = call.backend.load(arrayOf(Window(call["window"]).weights(signals.length())),
                                          realType(signals.type), call.progress.quiet());
  call.backend.map(Binary::multiply, lines.parts(), weights.withNewAxis(-1), lines.parts(), call.progress);
  return signals.arranged(lines);
}

Array unwrapped(const Call& call) {
  const double turn = isInDegrees(call.inputs[0]) ? 360 : 2 * std::numbers::pi;
  const double period = call["period"].isNone() ? turn : call["period"].real();
  warnOfNonFiniteSamples(call, "and the phase is carried across them");
  const Signals signals(call);
  return mapLines(call, signals, signals.length(),
                  [period](std::span<const double> input, std::span<double> output) {
                    double turns = 0;
                    std::optional<double> previous;
                    for (std::size_t index = 0; index < input.size(); ++index) {
                      if (std::isfinite(input[index])) {
                        const double jump = (input[index] - previous.value_or(input[index])) / period;
                        turns -= std::copysign(std::ceil(std::abs(jump) - 0.5),
                                               jump);  // Exactly half a turn stays, as in NumPy.
                        previous = input[index];
                      }
                      output[index] = input[index] + turns * period;
                    }
                  });
}

}  // namespace

void addSignalWork(OperationRegistry& registry) {
  for (const bool envelope : {true, false}) {
    registry.add({
        .name = envelope ? "envelope" : "hilbert",
        .title = envelope ? "Envelope" : "Analytic signal",
        .menu = "Signal",
        .description = envelope ? "The magnitude of the analytic signal."
                                : "The signal plus i times its Hilbert transform.",
        .parameters = {axisParameter()},
        .stepName = envelope ? "envelope" : "analytic",
        .infer =
            [envelope](const Request& request) { return std::vector{describeAnalytic(request, envelope)}; },
        .run = [envelope](const Call& call) { return std::vector{analytic(call, envelope)}; },
    });
  }
  registry.add({
      .name = "detrend",
      .title = "Detrend",
      .menu = "Signal",
      .description = "The signal without its least-squares line, or without its mean.",
      .parameters =
          {axisParameter(),
           {"type", "Trend", ParameterType::choice, "What to remove.", "linear", {"linear", "constant"}}},
      .stepName = "detrended",
      .infer = [](const Request& request) { return std::vector{describeSame(request)}; },
      .run = [](const Call& call) { return std::vector{detrended(call)}; },
  });
  registry.add({
      .name = "taper",
      .title = "Taper",
      .menu = "Signal",
      .description = "The signal times a window of its own length, with no correction of its level.",
      .parameters = {windowParameter(), axisParameter()},
      .stepName = "tapered",
      .infer = [](const Request& request) { return std::vector{describeTapered(request)}; },
      .run = [](const Call& call) { return std::vector{tapered(call)}; },
  });
  registry.add({
      .name = "unwrap",
      .title = "Unwrap phase",
      .menu = "Signal",
      .description = "The phase with whole turns added, so that no step exceeds half a turn.",
      .parameters = {axisParameter(),
                     {"period", "Period", ParameterType::positiveReal,
                      "One turn. By default 2π, or 360 for degrees."}},
      .stepName = "unwrapped",
      .hostOnly = true,
      .infer = [](const Request& request) { return std::vector{describeOfReal(request)}; },
      .run = [](const Call& call) { return std::vector{unwrapped(call)}; },
  });
}

}  // namespace td
