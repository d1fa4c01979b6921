#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/fourier_axes.h"
#include "engine/ops/segments.h"
#include "engine/ops/shift.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

double sampleRate(const Segments& segments) {
  return binSpacing(segments.sampled, 1);
}

Description describeWelch(const Request& request) {
  const Description& input = request.inputs[0];
  if (input.isLevel()) throw InputError("the input is in decibels; take the spectrum of the signal itself");
  const Segments segments(request);
  Description output = derivedFrom(input, realType(fractionalType(input.type)));
  output.axes[segments.axis].name.clear();
  Axis frequency{.name = output.unusedAxisName("frequency"),
                 .size = segments.bins(),
                 .unit = frequencyUnit(segments.sampled),
                 .spacing = binSpacing(segments.sampled, segments.transformLength)};
  if (!segments.oneSided) {
    frequency.first = -(frequency.size / 2);
    const Value& carrier = lookUp(input.attributes, "carrier");
    if (carrier.isNumber() && frequency.unit.inHertz()) frequency.base = carrier.real();
  }
  output.axes[segments.axis] = frequency;
  const bool density = request["scaling"] == "density";
  output.unit = density ? input.unit.power(2) / frequency.unit : input.unit.power(2);

  const Window::Sums sums = segments.window.sums(segments.length);
  if ((density ? sums.squares : sums.weights) == 0) throw InputError("window: its weights sum to zero");
  output.attributes = overlaid(
      output.attributes, {{"kind", "power"},
                          {"resolution", frequency.spacing},
                          {"enbw", sampleRate(segments) * sums.squares / (sums.weights * sums.weights)},
                          {"averages", segments.count},
                          {"window", segments.window.fixedLength() > 0 ? Value("custom") : request["window"]},
                          {"detrend", request["detrend"]}});
  return output;
}

/// The window, scaled so that a squared magnitude is the two-sided estimate.
std::vector<double> scaledWeights(const Call& call, const Segments& segments) {
  std::vector<double> weights = segments.window.weights(segments.length);
  const double divisor =
      call["scaling"] == "density"
          ? std::sqrt(sampleRate(segments) *
                      std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0))
          : std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= divisor;
  return weights;
}

/// The expected median of `count` exponential variables of mean 1, as SciPy takes it.
double medianBias(std::int64_t count) {
  double bias = 1;
  for (std::int64_t even = 2; even < count; even += 2) {
    bias += 1 / static_cast<double>(even + 1) - 1 / static_cast<double>(even);
  }
  return bias;
}

/// `power` (other axes…, bins) times `scale`, laid out as the output.
Array finished(const Call& call, const Segments& segments, const Array& power, double scale) {
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const MutableArray output = call.allocateOutput();
  const MutableArray lines = output.withAxisMoved(segments.axis, -1);
  backend.copy(segments.oneSided
                   ? power
                   : Array(shifted(backend, power, power.type(), {power.rank() - 1}, false, quiet)),
               lines, quiet);
  backend.map(Binary::multiply, lines, scale, lines, quiet);
  if (segments.oneSided) {
    // Each bin takes the power of its negative twin. Zero has none, nor has the Nyquist bin of an even
    // length.
    const MutableArray twinned = lines.sliced(-1, 1, (segments.transformLength - 1) / 2);
    backend.map(Binary::multiply, twinned, 2.0, twinned, quiet);
  }
  return output;
}

bool allFinite(const Backend& backend, const Array& packed) {
  const MutableArray count = backend.allocate({}, realType(packed.type()));
  backend.reduce(Reduction::countNonFinite, packed.reshaped({packed.size()}), count, {});
  return valuesOf(backend.download(count, {}))[0] == 0;
}

Array welch(const Call& call) {
  if (call.arrays[0].size() == 0) return call.allocateOutput();
  const Backend& backend = call.backend;
  const Progress quiet = call.progress.quiet();
  const Segments segments(call);
  const bool median = call["average"] == "median";
  const bool peak = call["average"] == "peak";
  const DType type = call.outputs[0].type;
  Shape shape = call.arrays[0].withAxisMoved(segments.axis, -1).shape();
  shape.back() = segments.bins();

  // Millions of single-precision additions would stall, so the running total is double where the device has
  // it.
  const MutableArray total =
      backend.allocate(shape, backend.supports(DType::float64) ? DType::float64 : type);
  backend.fill(total, 0, quiet);
  const MutableArray reduced = backend.allocate(shape, type);
  shape.insert(shape.end() - 1, median ? segments.count : 0);
  const MutableArray everyPower = backend.allocate(shape, type);
  const auto runningEstimate = [&](std::int64_t count) {
    return finished(call, segments, total, peak ? 1 : 1 / static_cast<double>(count));
  };

  forEachSpectrumBlock(
      call, segments, scaledWeights(call, segments), [&](const Array& spectra, std::int64_t first) {
        const std::int64_t count = spectra.extent(-2);
        const MutableArray power =
            median ? everyPower.sliced(-2, first, count) : backend.allocate(spectra.shape(), type);
        backend.map(Unary::absoluteSquared, spectra, power, quiet);
        backend.reduce(peak ? Reduction::maximum : Reduction::sum, power.withAxisMoved(-2, -1), reduced,
                       quiet);
        backend.map(peak ? Binary::maximum : Binary::add, total, backend.load(reduced, total.type(), quiet),
                    total, quiet);
        if (call.wantsPartial() && first + count < segments.count)
          call.publishPartial({runningEstimate(first + count)});
      });

  if (!allFinite(backend, total)) warnOfNonFiniteSamples(call, segments.axis);
  if (!median) return runningEstimate(segments.count);
  backend.reduce(Reduction::median, everyPower.withAxisMoved(-2, -1), reduced, quiet);
  return finished(call, segments, reduced, 1 / medianBias(segments.count));
}

}  // namespace

void addSpectra(OperationRegistry& registry) {
  Parameters parameters = segmentParameters();
  parameters.insert(
      parameters.end(),
      {{"scaling",
        "Scaling",
        ParameterType::choice,
        "Power per unit of frequency (density, for noise), or the power in each bin (spectrum, for tones).",
        "density",
        {"density", "spectrum"}},
       axisParameter(),
       {"average",
        "Average",
        ParameterType::choice,
        "How segments combine. The median resists bursts, but keeps every segment's spectrum in memory.",
        "mean",
        {"mean", "median", "peak"}}});
  registry.add({
      .name = "welch",
      .title = "Welch spectrum",
      .menu = "Transform",
      .description =
          "The power spectrum, averaged over overlapping windowed segments. One-sided for real input; "
          "two-sided, in rising frequency, for complex input.",
      .parameters = parameters,
      .stepName = "psd",
      .plotOptions = {{"y_scale", "db"}},
      .infer = [](const Request& request) { return std::vector{describeWelch(request)}; },
      .run = [](const Call& call) { return std::vector{welch(call)}; },
  });
}

}  // namespace td
