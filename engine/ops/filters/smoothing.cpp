#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/base/memory.h"
#include "engine/operation/declaration.h"
#include "engine/ops/filters/median.h"
#include "engine/ops/filters/polynomials.h"
#include "engine/ops/signal/signals.h"
#include "engine/ops/signal/sliding.h"

namespace td {
namespace {

enum class Smoothing { mean, median, gaussian, savgol };

double sigmaOf(double width) {
  return width / std::sqrt(8 * std::numbers::ln2);
}

/// How far the window reaches to each side.
double halfOf(Smoothing method, double width) {
  if (method == Smoothing::gaussian) return std::round(4 * sigmaOf(width));
  return method == Smoothing::mean ? std::ceil((width - 1) / 2) : std::floor(width / 2);
}

/// A mean weights each sample by how much of it the window covers, so that an even width is centred too.
Array smoothingWeights(Smoothing method, double width, std::int64_t half) {
  std::vector<double> weights;
  for (std::int64_t lag = -half; lag <= half; ++lag) {
    const double distance = std::abs(static_cast<double>(lag));
    weights.push_back(method == Smoothing::mean ? std::min(width / 2 + 0.5 - distance, 1.0)
                                                : std::exp(-0.5 * std::pow(distance / sigmaOf(width), 2)));
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return arrayOf(weights);
}

/// Near an end, the polynomial of the last whole window gives the values.
Array bySavitzkyGolay(const Algebra& algebra, const Array& lines, DType type, std::int64_t half,
                      std::int64_t order) {
  const std::int64_t width = 2 * half + 1;
  const PolynomialFit fit(Axis{.size = width}.coordinates(), order);
  std::vector<double> flat;
  for (const std::vector<double>& polynomial : fit.basis())
    std::ranges::copy(polynomial, std::back_inserter(flat));
  const Array basis = arrayOf(flat).reshaped({std::ssize(fit.basis()), width});
  std::vector<double> pulse(width);
  std::vector<double> weights(width);
  pulse[half] = 1;
  fit(pulse, weights);
  const auto slider =
      std::make_shared<const Slider>(Sliding{arrayOf(weights), half, Edge::mirrored}, algebra.wide(type));
  const std::int64_t length = lines.extent(-1);
  return alongLines(algebra, lines, length, type, slider->reach(), [=](const LineBlock& block) {
    const Algebra& own = block.algebra;
    block.write(slider->over(block).sums);
    for (const auto& [end, window] :
         {std::pair(Span{0, half}, std::int64_t{0}), {{length - half, length}, length - width}}) {
      const Span span{std::max(end.first, block.span.first), std::min(end.end, block.span.end)};
      if (span.size() <= 0) continue;
      const Array samples =
          own.backend.load(block.lines.sliced(-1, window, width), own.wide(type), own.quiet);
      const Array polynomials = own.backend.load(basis, samples.type(), own.quiet);
      const Array shares = own.product(samples.withNewAxis(-2), polynomials.transposed());
      own.backend.copy(
          own.product(shares, polynomials.sliced(-1, span.first - window, span.size())).selected(-2, 0),
          block.result.sliced(-1, span.first - block.span.first, span.size()), own.quiet);
    }
  });
}

struct Smooth : Recipe {
  Value width = 5;
  Smoothing method = Smoothing::mean;
  std::int64_t order = 2;
  AxesSetting axes;

  void declare(Declaration& d) override {
    d.about(
        "smooth", "Smooth", "Signal", "smoothed",
        "Each value from its neighbours, in a window that is centred on it. The median is on the CPU only.");
    d.alsoCalled({"moving average", "running mean", "median filter", "Gaussian blur", "Savitzky-Golay",
                  "despike", "denoise"});
    d.parameter(width, "width", "Width",
                "Of the window, or at half of a Gaussian's height: one for all axes, or one for each. For "
                "median and "
                "savgol, an even one grows by 1.")
        .oneOrSeveral(ParameterType::positiveReal)
        .in(Quantity::samples);
    d.choice(method, "method", "Method", "The median removes spikes, and savgol keeps the height of peaks.",
             {{"mean", Smoothing::mean},
              {"median", Smoothing::median},
              {"gaussian", Smoothing::gaussian},
              {"savgol", Smoothing::savgol}});
    d.parameter(order, "order", "Order", "Of the polynomial that savgol fits.")
        .atLeast(0)
        .atMost(32)
        .whenAmong("method", {"savgol"});
    declareAxes(d, axes);
    d.streams();
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    const AxisList along = axes.orDefaultIn(input);
    const std::vector<double> widths =
        width.is<Value::List>() ? width.reals() : std::vector(along.size(), width.real());
    if (widths.size() != along.size())
      throw InputError(concerning("width"), "{} given for {} axes", widths.size(), along.size());
    request.requireOfDevice(method != Smoothing::median || request.backend.isHost(), "take a median");
    if (method == Smoothing::median) requireOrder(input.type);
    Shape halves(input.rank());
    for (std::size_t index = 0; index < along.size(); ++index) {
      AxisSetting one{along[index]};
      halves[along[index]] = checkedHalf(widths[index], Signals(request.inputs, one).length());
    }
    const DType type = fractionalType(input.type);
    return {derivedFrom(input, type), [=, this](const Call& call) {
              warnOfNonFiniteSamples(call, "and so is each window that includes one");
              if (method == Smoothing::median) return movingMedian(call.arrays[0], type, halves);
              const Algebra algebra(call);
              Array values = call.arrays[0];
              for (std::size_t index = 0; index < along.size(); ++index) {
                const std::int64_t half = halves[along[index]];
                const Array lines = values.withAxisMoved(along[index], -1);
                values = (method == Smoothing::savgol
                              ? bySavitzkyGolay(algebra, lines, type, half, order)
                              : slid(algebra, lines, type,
                                     {smoothingWeights(method, widths[index], half), half, Edge::mirrored}))
                             .withAxisMoved(-1, along[index]);
              }
              return values;
            }};
  }

  std::int64_t checkedHalf(double given, std::int64_t length) const {
    const double half = halfOf(method, given);
    const double samples = method == Smoothing::savgol ? 2 * half + 1 : given;
    if (samples > static_cast<double>(length))
      throw InputError(concerning("width"), "{:g} is more than the {} samples of the input", samples, length);
    if (method == Smoothing::savgol && static_cast<double>(order) >= samples)
      throw InputError(concerning("order"), "must be less than the width of {:g}", samples);
    requireWithinMemoryLimit(64 * half);
    return static_cast<std::int64_t>(half);
  }
};

const Family smoothing(52, [](OperationRegistry& registry) { registry.add(operationOf<Smooth>()); });

}  // namespace
}  // namespace td
