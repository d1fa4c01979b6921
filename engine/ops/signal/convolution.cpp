#include <algorithm>
#include <numeric>

#include "engine/operation/declaration.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/signal/edges.h"
#include "engine/ops/signal/power_range.h"

namespace td {
namespace {

enum class Mode { full, same, valid };

/// What becomes of one axis of each input.
struct Overlap {
  Overlap(const Signals& pair, Mode mode, bool correlation) {
    pair.rate();
    const Axis& x = pair.sampled[0];
    const Axis& y = pair.sampled[1];
    if (x.samplingInterval() * y.samplingInterval() < 0)
      throw InputError("one axis rises and the other falls; reverse one signal");
    std::int64_t length = x.size + y.size - 1;
    padded = quickLength(length);
    if (mode == Mode::same) std::tie(first, length) = std::pair((y.size - 1) / 2, x.size);
    if (mode == Mode::valid)
      std::tie(first, length) = std::pair(std::min(x.size, y.size) - 1, std::abs(x.size - y.size) + 1);
    const double startOfY =
        y.coordinate(0) * x.samplingInterval() / y.samplingInterval();  // In the unit of x.
    along = {.name = x.name.empty() ? y.name : x.name,
             .size = length,
             .unit = x.unit,
             .base = x.coordinate(0) + (correlation ? -startOfY : startOfY),
             .spacing = x.samplingInterval(),
             .first = first - (correlation ? y.size - 1 : 0)};
    // A kernel that does not say where it lies is taken as centred when the signal keeps its length.
    if (!correlation && mode == Mode::same && !pair.calibrated[1]) along = x;
    if (!correlation && !pair.calibrated[0] && !pair.calibrated[1])
      along = {.name = along.name, .size = length};
  }

  Axis along;
  std::int64_t first = 0;  ///< Of the full result, the position of the first that is kept.
  std::int64_t padded;
};

/// Two inputs as (batch…, the axes that are convolved).
struct Convolving {
  Convolving(const Request& request, AxesSetting& setting, std::optional<double> rate, Mode mode,
             bool mirrored)
      : correlation(mirrored), type(fractionalType(promote(request.inputs[0].type, request.inputs[1].type))) {
    const Description& x = request.inputs[0];
    const Description& y = request.inputs[1];
    const AxesSetting given = setting;
    std::array<AxisList, 2> axes{setting.orDefaultIn(x), {}};
    const auto count = static_cast<int>(axes[0].size());
    for (int index = 0; index < count; ++index) {
      const Axis& own = x.axes[axes[0][index]];
      const bool shared = !own.name.empty() && std::ranges::count(y.axes, own.name, &Axis::name) > 0;
      // A kernel or a reference need not share the names. Its axes then go with those of x in their order.
      const auto earlier = std::ranges::count_if(axes[0], [&](int axis) { return axis < axes[0][index]; });
      const int other =
          shared ? y.axisIndex(own.name)
                 : (y.rank() == count ? static_cast<int>(earlier) : AxesSetting(given).orDefaultIn(y)[index]);
      if (std::ranges::count(axes[1], other) > 0) throw InputError("the axes of y do not go with those of x");
      axes[1].push_back(other);
      AxisSetting only{0};
      Axis& along = overlaps
                        .emplace_back(Signals({{.axes = {own}}, {.axes = {y.axes[other]}}}, only, rate), mode,
                                      correlation)
                        .along;
      if (correlation) along.name = count == 1 || along.name.empty() ? "lag" : "lag_" + along.name;
    }
    for (const std::size_t input : {0, 1}) {
      for (int axis = 0; axis < request.inputs[input].rank(); ++axis) {
        if (std::ranges::count(axes[input], axis) == 0) orders[input].push_back(axis);
      }
      std::ranges::copy(axes[input], std::back_inserter(orders[input]));
    }
    batch = align({permuted(x, orders[0]), permuted(y, orders[1])}, count);

    // They keep the places that they have in the input with more axes.
    const AxisList& places = axes[y.rank() > x.rank() ? 1 : 0];
    const auto width = static_cast<int>(batch.axes.size());
    for (int place = 0, next = 0; place < width + count; ++place) {
      const auto found = std::ranges::find(places, place);
      arrangement.push_back(found == places.end() ? next++
                                                  : width + static_cast<int>(found - places.begin()));
    }
  }

  Description describe(const Request& request) const {
    Description output = request.inputs[0];
    output.attributes = sharedAttributes(request.inputs);
    output = derivedFrom(output, type);
    output.axes.clear();
    for (const Axis& axis : batch.axes) appendAxis(output, axis);
    for (const Overlap& overlap : overlaps) appendAxis(output, overlap.along);
    // Between plain numbers, the shorter is taken for the kernel.
    multiplyUnits(output, request.inputs[0], request.inputs[1]);
    output = derivedFrom(permuted(output, arrangement), type);
    if (correlation) Kind::power().writeTo(output);
    return output;
  }

  Array run(const Call& call) const {
    const Algebra algebra(call);
    std::vector<Array> inputs;
    std::vector<Array> present;
    double missing = 0;
    for (const std::size_t input : {0, 1}) {
      inputs.push_back(call.backend.load(batch.placed(input, call.arrays[input].permuted(orders[input])),
                                         type, algebra.quiet));
      missing += countNonFinite(call.backend, inputs[input], algebra.quiet);
    }
    warnOfNonFiniteSamples(call, missing, "and so is each sum that includes one");
    for (std::size_t input = 0; missing > 0 && input < 2; ++input) {
      present.emplace_back(algebra.map(Unary::isFinite, inputs[input]));
      inputs[input] = algebra.select(present[input], inputs[input], 0);
    }
    const Array sums = sumsOf(algebra, inputs[0], inputs[1]);
    if (sums.size() > 0) requireRange(call, inputs, sums);
    if (missing == 0) return sums.permuted(arrangement);

    const Array one = algebra.filled({}, call.backend.widestReal(), 1);
    const auto gapsOf = [&](int input) {
      return algebra.select(algebra.map(Binary::equal, present[input], 0.0), one, 0);
    };
    const auto allOf = [&](int input) { return one.broadcastTo(inputs[input].shape()); };
    const Array touched =
        algebra.map(Binary::add, sumsOf(algebra, gapsOf(0), allOf(1)), sumsOf(algebra, allOf(0), gapsOf(1)));
    return withGaps(algebra, algebra.map(Binary::less, touched, 0.5), sums).permuted(arrangement);
  }

  /// The axes that are convolved as one, for each entry of the batch.
  Array merged(const Algebra& algebra, const Array& array) const {
    Shape shape(array.shape().begin(), array.shape().begin() + std::ssize(batch.axes));
    shape.push_back(array.size() / elementCount(shape));
    const Array lines = algebra.reshape(array, shape);
    std::ranges::transform(batch.axes, shape.begin(), &Axis::size);
    return lines.broadcastTo(shape);
  }

  /// An overflow spoils all of its line, so one value tells whether to look further.
  void requireRange(const Call& call, const std::vector<Array>& inputs, const Array& sums) const {
    const Algebra algebra(call);
    const Array lines = merged(algebra, sums);
    if (isSound(call, type, {algebra.map(Unary::absolute, lines.sliced(-1, lines.extent(-1) / 2, 1))}))
      return;
    requireSound(call, type, {merged(algebra, inputs[0]), merged(algebra, inputs[1])},
                 {algebra.map(Unary::absolute, lines)});
  }

  /// One kernel for many lines is transformed once.
  Array sumsOf(const Algebra& algebra, const Array& x, Array y) const {
    const Backend& backend = algebra.backend;
    const bool complex = isComplex(x.type());
    AxisList axes(overlaps.size());
    std::iota(axes.begin(), axes.end(), static_cast<int>(batch.axes.size()));
    const auto padded = [&](Shape shape) {
      std::ranges::transform(overlaps, shape.begin() + axes[0], &Overlap::padded);
      return shape;
    };
    const auto transformed = [&](const Array& array, const Progress& progress) {
      const Shape shape = padded(array.shape());
      MutableArray bins = backend.allocate(complex ? shape : withExtent(shape, -1, shape.back() / 2 + 1),
                                           complexType(x.type()));
      backend.fft({complex ? FftKind::forward : FftKind::realToComplex, axes},
                  fitted(backend, array, shape, x.type(), algebra.quiet), bins, progress);
      return bins;
    };
    for (const int axis : correlation ? axes : AxisList()) y = y.flipped(axis);
    if (correlation && complex) y = algebra.map(Unary::conjugate, y);
    const Array product = algebra.map(Binary::multiply, transformed(x, algebra.reporting.part(0, 0.35)),
                                      transformed(y, algebra.reporting.part(0.35, 0.65)));
    MutableArray full = backend.allocate(padded(product.shape()), x.type());
    double scale = 1;
    for (const Overlap& overlap : overlaps) scale /= static_cast<double>(overlap.padded);
    backend.fft({complex ? FftKind::inverse : FftKind::complexToReal, axes, scale}, product, full,
                algebra.reporting.part(0.65, 1));
    for (const int axis : axes)
      full = full.sliced(axis, overlaps[axis - axes[0]].first, overlaps[axis - axes[0]].along.size);
    return algebra.copy(full);
  }

  bool correlation;
  DType type;
  std::vector<Overlap> overlaps;
  std::array<AxisList, 2> orders;
  Alignment batch;
  AxisList arrangement;  ///< From (batch…, convolved) to the result.
};

struct Convolution : Recipe {
  bool correlation;
  Mode mode = Mode::full;
  AxesSetting axes;
  std::optional<double> rate;

  explicit Convolution(bool mirrored) : correlation(mirrored) {}

  void declare(Declaration& d) override {
    if (correlation) {
      d.about("correlate", "Correlate", "Signal", "correlation",
              "The sum of x(t + lag)·conj(y(t)), by FFT. It peaks at the lag by which x is later than y.");
      d.alsoCalled({"cross-correlation", "autocorrelation", "xcorr", "matched filter", "register images"});
    } else {
      d.about("convolve", "Convolve", "Signal", "convolved", "The sum of x(t − τ)·y(τ), by FFT.");
    }
    d.inputs({{"x"}, {"y"}});
    d.choice(mode, "mode", "Keep", "All of it, the length of x, or only where the two overlap fully.",
             {{"full", Mode::full}, {"same", Mode::same}, {"valid", Mode::valid}});
    declareAxes(d, axes);
    declareRate(d, rate);
  }

  Plan plan(const Request& request) override {
    const Convolving convolving(request, axes, rate, mode, correlation);
    return {convolving.describe(request), [=](const Call& call) { return convolving.run(call); }};
  }
};

const Family convolutions(80, [](OperationRegistry& registry) {
  for (const bool correlation : {false, true}) registry.add(operationOf<Convolution>(correlation));
});

}  // namespace
}  // namespace td
