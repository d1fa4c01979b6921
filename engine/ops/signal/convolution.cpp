#include <algorithm>
#include <bit>

#include "engine/operation/declaration.h"
#include "engine/ops/common/algebra.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/signal/power_range.h"
#include "engine/ops/signal/signals.h"

namespace td {
namespace {

enum class Mode { full, same, valid };

/// The part of the full result that `mode` keeps: its first position and its length.
std::pair<std::int64_t, std::int64_t> keptPart(Mode mode, const Signals& signals) {
  const auto [x, y] = std::pair(signals.sampled[0].size, signals.sampled[1].size);
  if (mode == Mode::same) return {(y - 1) / 2, x};
  if (mode == Mode::valid) return {std::min(x, y) - 1, std::abs(x - y) + 1};
  return {0, x + y - 1};
}

Description describeConvolved(const Request& request, const Signals& signals, Mode mode, bool correlation) {
  signals.rate();
  const Axis& x = signals.sampled[0];
  const Axis& y = signals.sampled[1];
  if (x.samplingInterval() * y.samplingInterval() < 0)
    throw InputError("one axis rises and the other falls; reverse one signal");
  const auto [first, length] = keptPart(mode, signals);
  const double startOfY = y.coordinate(0) * x.samplingInterval() / y.samplingInterval();  // In the unit of x.
  Axis along{.name = correlation ? "lag" : (x.name.empty() ? y.name : x.name),
             .size = length,
             .unit = x.unit,
             .base = x.coordinate(0) + (correlation ? -startOfY : startOfY),
             .spacing = x.samplingInterval(),
             .first = first - (correlation ? y.size - 1 : 0)};
  // A kernel that does not say where it lies is taken as centred when the signal keeps its length.
  if (!correlation && mode == Mode::same && !signals.calibrated[1]) along = x;
  if (!correlation && !signals.calibrated[0] && !signals.calibrated[1])
    along = {.name = along.name, .size = length};

  Description output = signals.describe(request, along, signals.type);
  // Between plain numbers, the shorter is taken for the kernel.
  multiplyUnits(output, request.inputs[0], request.inputs[1]);
  output = derivedFrom(output, output.type);
  if (correlation) Kind::power().writeTo(output);
  return output;
}

/// The next length of the form 2ᵃ, 3·2ᵃ or 5·2ᵃ, all of which are quick to transform.
std::int64_t quickLength(std::int64_t least) {
  const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  for (const std::int64_t eighths : {5, 6}) {
    if (power / 8 * eighths >= least) return power / 8 * eighths;
  }
  return power;
}

Array convolved(const Call& call, const Signals& signals, Mode mode, bool correlation) {
  const Backend& backend = call.backend;
  const std::int64_t padded = quickLength(signals.sampled[0].size + signals.sampled[1].size - 1);
  Array kernel = signals.lines(call, 1);
  for (int axis = 0; axis + 1 < kernel.rank(); ++axis) {  // One kernel for many lines is transformed once.
    if (kernel.stride(axis) == 0)
      kernel = kernel.sliced(axis, 0, std::min<std::int64_t>(kernel.extent(axis), 1));
  }
  if (correlation) {
    const MutableArray mirrored = backend.copyOf(kernel.flipped(-1), signals.type, call.progress.quiet());
    backend.map(Unary::conjugate, mirrored, mirrored, call.progress.quiet());
    kernel = mirrored;
  }
  const MutableArray product =
      transformOfLines(backend, signals.lines(call), padded, signals.type, call.progress.part(0, 0.35));
  backend.map(Binary::multiply, product,
              transformOfLines(backend, kernel, padded, signals.type, call.progress.part(0.35, 0.65)),
              product, call.progress.quiet());
  const Array full = linesOfTransform(backend, product, padded, signals.type, 1 / static_cast<double>(padded),
                                      call.progress.part(0.65, 1));
  const auto [first, length] = keptPart(mode, signals);
  // One bad sample spoils all of its line, so one value tells whether to look further.
  const Algebra algebra(call);
  if (!isSound(call, signals, {algebra.map(Unary::absolute, full.sliced(-1, first + length / 2, 1))}))
    requireSound(call, signals, {algebra.map(Unary::absolute, full)},
                 "and so is all of each line that includes one");
  return signals.arranged(
      backend.copyOf(full.sliced(-1, first, length), signals.type, call.progress.quiet()));
}

struct Convolution : Recipe {
  bool correlation;
  Mode mode = Mode::full;
  AxisSetting axis;
  std::optional<double> rate;

  explicit Convolution(bool mirrored) : correlation(mirrored) {}

  void declare(Declaration& d) override {
    if (correlation) {
      d.about("correlate", "Correlate", "Signal", "correlation",
              "The sum of x(t + lag)·conj(y(t)), by FFT. It peaks at the lag by which x is later than y.");
      d.alsoCalled({"cross-correlation", "autocorrelation", "xcorr", "matched filter"});
    } else {
      d.about("convolve", "Convolve", "Signal", "convolved", "The sum of x(t − τ)·y(τ), by FFT.");
    }
    d.inputs({{"x"}, {"y"}});
    d.choice(mode, "mode", "Keep", "All of it, the length of x, or only where the two overlap fully.",
             {{"full", Mode::full}, {"same", Mode::same}, {"valid", Mode::valid}});
    declareAxis(d, axis);
    declareRate(d, rate);
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    return {describeConvolved(request, signals, mode, correlation),
            [=, this](const Call& call) { return convolved(call, signals, mode, correlation); }};
  }
};

const Family convolutions(80, [](OperationRegistry& registry) {
  for (const bool correlation : {false, true}) registry.add(operationOf<Convolution>(correlation));
});

}  // namespace
}  // namespace td
