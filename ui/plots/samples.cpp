#include "ui/plots/samples.h"

#include <algorithm>

#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

Ruler valueRuler(const Description& data, const ViewPlan& plan) {
  Ruler ruler{.name = "value", .unit = data.unit, .logarithmic = plan.valueScale == Scale::log};
  if (plan.x >= 0 && !plan.image && data.axes[plan.x].isTime()) ruler.name = "amplitude";
  if (plan.part == Part::magnitude) ruler.name = "magnitude";
  if (data.isPower()) ruler.name = "power";
  if (plan.part == Part::real && isComplex(data.type)) ruler.name = "real part";
  if (plan.part == Part::imaginary) ruler.name = "imaginary part";
  if (plan.part == Part::phase)
    return {.name = "phase", .unit = Unit("rad"), .logarithmic = ruler.logarithmic};

  std::string reference = quantityText(1, data.unit);
  if (data.isLevel()) {
    ruler.name = "level";
    const Value& stated = lookUp(data.attributes, "reference");
    reference = stated.is<std::string>() ? stated.text() : "1";
  }
  if ((data.isLevel() && reference != "1") || plan.valueScale == Scale::decibels)
    ruler.unit = Unit(reference == "1" ? "dB" : "dB re " + reference);
  return ruler;
}

Array planeOf(const Tensor& data, const ViewPlan& plan, const Progress& progress) {
  Array array = data.array();
  for (const auto& [axis, position] : plan.at)
    array = array.sliced(axis, position, std::min<std::int64_t>(array.extent(axis), 1));
  if (array.size() == 0) return allocateOnHost({0, 0}, DType::float64);
  const auto extent = [&](int axis) { return axis < 0 ? 1 : array.extent(axis); };
  const auto stride = [&](int axis) { return axis < 0 ? 0 : array.stride(axis); };
  const Array plane(
      array.storage(), array.type(),
      {{extent(plan.y), extent(plan.x)}, {stride(plan.y), stride(plan.x)}, array.layout().offset});
  return plane.isInFile() ? plane : onHost(plane, progress);
}

double partOf(std::complex<double> value, Part part) {
  switch (part) {
    case Part::magnitude: return std::abs(value);
    case Part::phase: return std::arg(value);
    case Part::imaginary: return value.imag();
    case Part::real: break;
  }
  return value.real();
}

}  // namespace

Range Extremes::range(bool logarithmic, double margin) const {
  if (empty()) return logarithmic ? Range{1, 10} : Range{0, 1};
  if (high - low > 1e-12 * std::abs(high))
    return {along({low, high}, -margin, logarithmic), along({low, high}, 1 + margin, logarithmic)};
  if (logarithmic) return {low / 2, high * 2};
  const double half = std::max(0.5, std::abs(low) * 1e-3);
  return {low - half, high + half};
}

double along(const Range& range, double fraction, bool logarithmic) {
  return logarithmic ? std::exp(std::lerp(std::log(range.low), std::log(range.high), fraction))
                     : std::lerp(range.low, range.high, fraction);
}

Ruler rulerFor(const Axis& axis, Scale scale) {
  return {.name = !axis.name.empty()
                      ? axis.name
                      : (axis.isFrequency()
                             ? "frequency"
                             : (axis.isTime() ? "time" : (axis.isCalibrated() ? "coordinate" : "index"))),
          .unit = axis.unit,
          .logarithmic = scale == Scale::log,
          .wholeNumbers = !axis.isCalibrated()};
}

Samples::Samples(const Tensor& data, const ViewPlan& plan, const Progress& progress)
    : plane_(planeOf(data, plan, progress)),
      values_(valueRuler(data.description(), plan)),
      part_(plan.part),
      scale_(plan.valueScale),
      decibelsPerDecade_(data.description().isPower() ? 10 : 20) {
  if (plan.x >= 0) columns_ = data.axis(plan.x);
  if (plan.y >= 0) rows_ = data.axis(plan.y);
  if (plane_.size() == 0) {
    columns_ = columns_.sliced(0, 0, 1);
    rows_ = rows_.sliced(0, 0, 1);
    return;
  }
  putInOrder(1, columns_, progress);
  if (plan.image) putInOrder(0, rows_, progress);
}

void Samples::putInOrder(int axis, Axis& coordinates, const Progress& progress) {
  const std::int64_t size = coordinates.size;
  if (coordinates.direction() == 0) {
    const MutableArray ordered = allocateOnHost(plane_.shape(), plane_.type());
    const auto move = [&](std::int64_t from, std::int64_t to, std::int64_t count) {
      copyOnHost(plane_.sliced(axis, from, count), ordered.sliced(axis, to, count), progress.quiet());
    };
    if (coordinates.uneven) {
      const std::vector<std::int64_t> order = coordinates.risingOrder();
      for (std::int64_t first = 0, end = 1; first < size; first = end++) {
        while (end < size && order[end] == order[end - 1] + 1) ++end;
        move(order[first], first, end - first);
      }
      std::vector<double> sorted = coordinates.coordinates();
      std::ranges::sort(sorted);
      coordinates = Axis::withCoordinates(coordinates.name, std::move(sorted), coordinates.unit);
    } else {
      move(0, coordinates.roll, size - coordinates.roll);
      move(size - coordinates.roll, 0, coordinates.roll);
      coordinates = coordinates.rolled(coordinates.roll);
    }
    plane_ = ordered;
  }
  if (coordinates.direction() < 0) {
    plane_ = plane_.flipped(axis);
    coordinates = coordinates.sliced(size - 1, size, -1);
  }
}

void Samples::read(std::int64_t firstRow, std::int64_t rowCount, std::int64_t firstColumn,
                   std::int64_t columnCount, std::vector<double>& out) const {
  const bool complex = isComplex(plane_.type());
  const Array block = packedCopy(plane_.sliced(0, firstRow, rowCount).sliced(1, firstColumn, columnCount),
                                 complex ? DType::complex128 : DType::float64);
  out.resize(block.size());
  const auto* parts = block.data<double>();
  for (std::size_t index = 0; index < out.size(); ++index) {
    double value =
        partOf(complex ? std::complex(parts[2 * index], parts[2 * index + 1]) : parts[index], part_);
    if (scale_ == Scale::decibels) value = decibelsPerDecade_ * std::log10(std::abs(value));
    const bool drawable = std::isfinite(value) && (scale_ != Scale::log || value > 0);
    out[index] = drawable ? value : std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace td
