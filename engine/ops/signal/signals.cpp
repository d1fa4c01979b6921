#include "engine/ops/signal/signals.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/operation/fourier_axes.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

void matchRates(Axis& first, Axis& second) {
  const auto onlyCounts = [](const Axis& axis) {
    return axis.unit.empty() && !axis.uneven && axis.spacing == 1;
  };
  if (onlyCounts(first) != onlyCounts(second)) {
    Axis& counting = onlyCounts(first) ? first : second;
    const Axis& calibrated = onlyCounts(first) ? second : first;
    counting.unit = calibrated.unit;
    counting.spacing = calibrated.samplingInterval();
    counting.base *= counting.spacing;
  }
  const double one = binSpacing(first, 1);
  const double other = binSpacing(second, 1);
  const bool unitsAgree =
      first.unit.empty() || second.unit.empty() || frequencyUnit(first) == frequencyUnit(second);
  if (!unitsAgree || std::abs(one - other) > (first.uneven || second.uneven ? 1e-4 : 1e-7) * one) {
    throw InputError("the signals have different rates, {} and {}; resample one of them",
                     quantityText(one, frequencyUnit(first)), quantityText(other, frequencyUnit(second)));
  }
}

}  // namespace

Array unitRamp(const Axis& axis) {
  const bool even = axis.uneven ? axis.uneven->interval.has_value() : axis.isEven();
  const MutableArray ramp = allocateOnHost({axis.size}, DType::float64);
  const std::span values(ramp.data<double>(), axis.size);
  for (std::int64_t index = 0; index < axis.size; ++index)
    values[index] = even ? static_cast<double>(index) : axis.coordinate(index) - axis.coordinate(0);
  const auto count = static_cast<double>(axis.size);
  const double mean = even ? (count - 1) / 2 : std::accumulate(values.begin(), values.end(), 0.0) / count;
  for (double& value : values) value -= mean;
  const double norm = std::sqrt(even ? count * (count * count - 1) / 12
                                     : std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  for (double& value : values) value /= norm > 0 ? norm : 1;
  return ramp;
}

void declareRate(Declaration& d, std::optional<double>& rate) {
  d.parameter(rate, "fs", "Sample rate", "In hertz, for an axis that is not calibrated.")
      .positive()
      .in(Quantity::rate)
      .whenUncalibrated();
}

Signals::Signals(const std::vector<Description>& inputs, AxisSetting& setting, std::optional<double> rate,
                 Role preferred)
    : position(0), type(inputs[0].type) {
  std::vector<Description> moved;
  const auto axisOf = [&, given = setting](const Description& input) {
    if (moved.empty()) return setting.in(input, preferred);
    if (input.rank() == 1) return 0;  // A kernel or a reference need not share the name.
    const std::string& name = moved[0].axes.back().name;
    const bool shared = !name.empty() && std::ranges::count(input.axes, name, &Axis::name) > 0;
    return shared ? input.axisIndex(name) : AxisSetting(given).in(input, preferred);
  };
  for (const Description& input : inputs) {
    const int axis = axisOf(input);
    if (input.axes[axis].size == 0) throw InputError("the input has no samples");
    if (input.axes[axis].units)
      throw InputError("the columns differ in unit; convert them to one, or work along another axis");
    if (input.rank() > inputs[0].rank() || moved.empty()) position = axis;
    axes_.push_back(axis);
    calibrated.push_back(input.axes[axis].isCalibrated());
    sampled.push_back(rate ? input.axes[axis].sampledAt(*rate) : input.axes[axis]);
    std::vector<Axis>& axes = moved.emplace_back(input).axes;
    std::rotate(axes.begin() + axis, axes.begin() + axis + 1, axes.end());
    type = promote(type, input.type);
  }
  if (sampled.size() == 2) matchRates(sampled[0], sampled[1]);
  batch = align(moved, 1);
  type = fractionalType(type);
}

double Signals::rate() const {
  return binSpacing(sampled[0], 1);
}

Shape Signals::batchShape(const Shape& tail) const {
  Shape shape = Description{.axes = batch.axes}.shape();
  shape.insert(shape.end(), tail.begin(), tail.end());
  return shape;
}

Description Signals::describe(const Request& request, Axis along, DType resultType) const {
  Description output = request.inputs[0];
  if (sampled.size() == 2) output.attributes = sharedAttributes(request.inputs);
  output = derivedFrom(output, resultType);
  output.axes.clear();
  for (const Axis& axis : batch.axes) appendAxis(output, axis);
  along.name = output.unusedAxisName(along.name);
  output.axes.insert(output.axes.begin() + position, std::move(along));
  return output;
}

Description Signals::describe(const Request& request) const {
  return describe(request, sampled[0], type);
}

Array Signals::lines(const Call& call, std::size_t operand) const {
  return batch.apply(operand, call.arrays[operand].withAxisMoved(axes_[operand], -1));
}

std::vector<Array> Signals::allLines(const Call& call) const {
  std::vector<Array> all;
  while (all.size() < call.arrays.size()) all.push_back(lines(call, all.size()));
  return all;
}

void warnOfNonFiniteSamples(const Call& call, std::string_view consequence) {
  if (call.outputs[0].isLazy) return;
  double count = 0;
  for (const Array& array : call.arrays) count += countNonFinite(call.backend, array, call.progress.quiet());
  warnOfNonFiniteSamples(call, count, consequence);
}

void warnOfNonFiniteSamples(const Call& call, double count, std::string_view consequence) {
  if (count == 0) return;
  std::int64_t samples = 0;
  for (const Array& array : call.arrays) samples += array.size();
  call.progress.warn(Code::notFinite, fmt::format("{:.0f} of the {} samples {} NaN or infinite, {}", count,
                                                  samples, count == 1 ? "is" : "are", consequence));
}

double carrierOf(const Request& request, const Signals& signals) {
  const Value& carrier = lookUp(request.inputs[0].attributes, "carrier");
  const bool counts = isComplex(signals.type) && frequencyUnit(signals.sampled[0]).inHertz();
  return counts && carrier.isNumber() ? carrier.real() : 0;
}

void removeTrend(const Backend& backend, const Array& input, const MutableArray& output,
                 const std::optional<Axis>& along, const Progress& progress) {
  const std::int64_t length = input.extent(-1);
  const MutableArray trends = backend.allocate(input.selected(-1, 0).shape(), input.type());
  backend.reduce(Reduction::sum, input, trends, progress);
  backend.map(Binary::divide, trends, static_cast<double>(length), trends, progress);
  backend.map(Binary::subtract, input, trends.withNewAxis(-1), output, progress);
  if (!along || length == 1) return;
  const Array ramp = backend.load(unitRamp(*along), input.type(), progress);
  const MutableArray product = backend.allocate(input.shape(), input.type());
  backend.map(Binary::multiply, output, ramp, product, progress);
  backend.reduce(Reduction::sum, product, trends, progress);
  backend.map(Binary::multiply, trends.withNewAxis(-1), ramp, product, progress);
  backend.map(Binary::subtract, output, product, output, progress);
}

void unwrapLine(double period, std::span<const double> input, std::span<double> output) {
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

Array mapLines(const Call& call, const Signals& signals, std::int64_t length, const LineKernel& kernel) {
  return signals.arranged(
      mapLines(Algebra(call), call.backend.load(signals.lines(call), signals.type, call.progress.quiet()),
               length, kernel));
}

}  // namespace td
