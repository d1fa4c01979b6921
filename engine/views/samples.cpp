#include "engine/views/samples.h"

#include <algorithm>

#include "engine/base/parallel.h"
#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/kind.h"

namespace td {
namespace {

Ruler valueRuler(Description data, const ViewPlan& plan) {
  data.unit = unitShown(data, plan);
  Ruler ruler{.name = "value", .unit = data.unit, .logarithmic = plan.valueScale == Scale::log};
  if (plan.x >= 0 && plan.kind->values == ValueSide::up && data.axes[plan.x].isTime())
    ruler.name = "amplitude";
  if (plan.part == Part::magnitude) ruler.name = "magnitude";
  if (data.isPower()) ruler.name = Kind::of(data).isRatio() ? "ratio" : "power";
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
  if (const Value& weighting = lookUp(data.attributes, "weighting"); weighting.is<std::string>())
    ruler.name = weighting.text() + "-weighted " + ruler.name;
  if ((data.isLevel() && reference != "1") || plan.valueScale == Scale::decibels)
    ruler.unit = Unit(reference == "1" ? "dB" : "dB re " + reference);
  return ruler;
}

void takePart(const double* parts, Part part, std::vector<double>& out) {
  const auto fill = [&](auto function) {
    for (std::size_t index = 0; index < out.size(); ++index)
      out[index] = function(parts[2 * index], parts[2 * index + 1]);
  };
  switch (part) {
    case Part::real: return fill([](double real, double) { return real; });
    case Part::imaginary: return fill([](double, double imaginary) { return imaginary; });
    case Part::phase: return fill([](double real, double imaginary) { return std::atan2(imaginary, real); });
    case Part::magnitude:
      return fill([](double real, double imaginary) {
        const double square = real * real + imaginary * imaginary;
        return std::isnormal(square) ? std::sqrt(square) : std::hypot(real, imaginary);  // hypot is slow.
      });
  }
}

/// Real values that are in memory need no copy on the way.
template <class Real>
void convert(const Array& plane, Span rows, Span columns, double* out) {
  const std::int64_t step = plane.stride(1);
  for (std::int64_t row = rows.first; row < rows.end; ++row, out += columns.size()) {
    const Real* in = plane.data<Real>() + row * plane.stride(0) + columns.first * step;
    for (std::int64_t index = 0; index < columns.size(); ++index) out[index] = in[index * step];
  }
}

}  // namespace

Unit unitShown(const Description& data, const ViewPlan& plan) {
  const int axis = data.axisOfUnits();
  if (axis < 0) return data.unit;
  if (plan.at.contains(axis)) return data.axes[axis].units->at(plan.at.at(axis));
  return axis == plan.y && plan.chosen.size() == 1 ? data.axes[axis].units->at(plan.chosen[0]) : Unit();
}

Array planeOf(const Tensor& data, const ViewPlan& plan) {
  Array array = data.array();
  for (const auto& [axis, position] : plan.at)
    array = array.sliced(axis, position, std::min<std::int64_t>(array.extent(axis), 1));
  if (array.size() == 0) return allocateOnHost({0, 0}, DType::float64);
  const auto extent = [&](int axis) { return axis < 0 ? 1 : array.extent(axis); };
  const auto stride = [&](int axis) { return axis < 0 ? 0 : array.stride(axis); };
  return {array.storage(),
          array.type(),
          {{extent(plan.y), extent(plan.x)}, {stride(plan.y), stride(plan.x)}, array.layout().offset}};
}

Extremes Extremes::of(std::span<const double> values) {
  // Several at a time, since one chain of comparisons would wait on itself.
  constexpr std::size_t lanes = 4;
  std::array<Extremes, lanes> found;
  std::size_t index = 0;
  for (; index + lanes <= values.size(); index += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) found[lane].add(values[index + lane]);
  }
  for (; index < values.size(); ++index) found[0].add(values[index]);
  for (const Extremes& lane : found) found[0].add(lane);
  return found[0];
}

Range Extremes::range(bool logarithmic, double margin) const {
  if (empty()) return logarithmic ? Range{1, 10} : Range{0, 1};
  const Ruler tight{.logarithmic = logarithmic, .range = {low, high}};
  if (high - low > 1e-12 * std::abs(high)) return {tight.at(-margin), tight.at(1 + margin)};
  const double half = std::max(0.5, std::abs(low) * 1e-3);
  constexpr double largest = std::numeric_limits<double>::max();
  if (logarithmic)
    return {std::max(low / 2, std::numeric_limits<double>::denorm_min()), std::min(high * 2, largest)};
  return {std::max(low - half, -largest), std::min(high + half, largest)};
}

Ruler rulerFor(const Axis& axis, Scale scale) {
  const bool namesBands = axis.labels && axis.uneven && axis.isFrequency();
  return {.name = !axis.name.empty()
                      ? axis.name
                      : (axis.isFrequency()
                             ? "frequency"
                             : (axis.isTime() ? "time" : (axis.isCalibrated() ? "coordinate" : "index"))),
          .unit = axis.unit,
          .logarithmic = scale == Scale::log,
          .wholeNumbers = !axis.isCalibrated(),
          .labels = axis.isCalibrated() && !namesBands ? nullptr : axis.labels,
          .places = namesBands ? axis.uneven : nullptr};
}

Samples::Samples(const Tensor& data, const ViewPlan& plan, const Progress& progress)
    : plane_(planeOf(data, plan)),

      values_(valueRuler(data.description(), plan)),
      part_(plan.part) {
  if (plan.valueScale == Scale::decibels) decibelsPerDecade_ = plan.perDecade;
  if (!plane_.isInFile()) plane_ = onHost(plane_, progress);
  if (plan.x >= 0) columns_ = data.axis(plan.x);
  if (plan.y >= 0) rows_ = data.axis(plan.y);
  if (plane_.size() == 0) {
    columns_ = columns_.sliced(0, 0, 1);
    rows_ = rows_.sliced(0, 0, 1);
    return;
  }
  if (plan.kind->coordinateAxes > 0) putInOrder(1, columns_, progress);
  if (plan.kind->coordinateAxes > 1) putInOrder(0, rows_, progress);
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

void Samples::readPart(Span rows, Span columns, std::vector<double>& out, const Progress& progress) const {
  out.resize(rows.size() * columns.size());
  if (out.empty()) return;
  const bool complex = isComplex(plane_.type());
  if (plane_.type() == DType::float32 && !plane_.isInFile()) {
    convert<float>(plane_, rows, columns, out.data());
  } else if (plane_.type() == DType::float64 && !plane_.isInFile()) {
    convert<double>(plane_, rows, columns, out.data());
  } else {
    const Array block =
        packedCopy(plane_.sliced(0, rows.first, rows.size()).sliced(1, columns.first, columns.size()),
                   complex ? DType::complex128 : DType::float64, progress.quiet());
    if (complex) takePart(block.data<double>(), part_, out);
    if (!complex) std::copy_n(block.data<double>(), out.size(), out.begin());
  }

  if (!complex && part_ != Part::real) {
    for (double& value : out) {
      value = part_ == Part::magnitude ? std::abs(value)
                                       : (part_ == Part::phase ? std::atan2(0, value) : 0 * value);
    }
  }
  if (decibelsPerDecade_ > 0)
    std::ranges::transform(out, out.begin(), [](double value) { return std::abs(value); });
}

void Samples::read(Span rows, Span columns, std::vector<double>& out, const Progress& progress) const {
  readPart(rows, columns, out, progress);
  const double floor = decibelsPerDecade_ > 0 || values_.logarithmic ? 0 : -HUGE_VAL;
  // Not `&&`, whose branch would keep the loop from being vectorised.
  for (double& value : out) value = ((value > floor) & (value < HUGE_VAL)) != 0 ? value : gap;
}

double Samples::valueAt(std::int64_t row, std::int64_t column) const {
  std::vector<double> one;
  read({row, row + 1}, {column, column + 1}, one);
  return scaled(one[0]);
}

Extremes Samples::extremes(bool sampled, const Progress& progress) const {
  Extremes all;
  std::mutex mutex;
  forEachBlock(sampled, progress, [&](Span rows, Span columns) {
    std::vector<double> values;
    read(rows, columns, values, progress);
    const Extremes found = Extremes::of(values);
    const std::scoped_lock lock(mutex);
    all.add(found);
  });
  return all;
}

void Samples::narrow(int axis, Axis& coordinates, const Range& range) {
  const std::int64_t first = coordinates.countBefore(range.low);
  const std::int64_t count = coordinates.countBefore(std::nextafter(range.high, HUGE_VAL)) - first;
  const bool counted = !coordinates.isCalibrated();
  plane_ = plane_.sliced(axis, first, count);
  coordinates = coordinates.sliced(first, count, 1);
  if (counted) coordinates.first = first;  // Or it would count afresh.
}

void Samples::pick(const std::vector<std::int64_t>& rows, const Progress& progress) {
  const MutableArray picked = allocateOnHost({std::ssize(rows), columns_.size}, plane_.type());
  std::vector<std::string> labels;
  for (const std::int64_t row : rows) {
    copyOnHost(plane_.sliced(0, row, 1), picked.sliced(0, std::ssize(labels), 1), progress.quiet());
    labels.push_back(labelOfRow(row));
  }
  plane_ = picked;
  rows_ = Axis::withLabels(rows_.name, labels);
}

Tensor Samples::drawn(const ViewPlan& plan, const Framing& framing, const Progress& progress) const {
  Samples few = *this;
  if (framing.x && plan.kind->coordinateAxes > 0) few.narrow(1, few.columns_, *framing.x);
  if (framing.y && plan.kind->coordinateAxes > 1) few.narrow(0, few.rows_, *framing.y);
  if (!plan.chosen.empty() && count() > 0) few.pick(plan.chosen, progress);
  Description description{.type = plane_.type(), .axes = {few.rows_, few.columns_}};
  const bool whole = !isComplex(plane_.type()) && part_ == Part::real && !isInDecibels();
  if (whole || plan.kind->values == ValueSide::none) return {few.plane_, description};

  const MutableArray values = allocateOnHost(few.plane_.shape(), DType::float64);
  few.forEachBlock(false, progress.quiet(), [&](Span rows, Span columns) {
    std::vector<double> block;
    few.readPart(rows, columns, block, progress);
    for (std::int64_t row = 0; row < rows.size(); ++row) {
      std::transform(&block[row * columns.size()], block.data() + (row + 1) * columns.size(),
                     values.data<double>() + (rows.first + row) * few.columns_.size + columns.first,
                     [&](double value) { return scaled(value); });
    }
  });
  const bool single = plane_.type() == DType::float32 || plane_.type() == DType::complex64;
  description.type = single ? DType::float32 : DType::float64;
  return {single ? Array(packedCopy(values, description.type)) : Array(values), description};
}

Samples Samples::thinned(std::int64_t most, const Progress& progress) const {
  Samples few = *this;
  for (const auto& [axis, coordinates] : {std::pair(0, &few.rows_), {1, &few.columns_}}) {
    const std::int64_t step = std::max<std::int64_t>(divideRoundingUp(coordinates->size, most), 1);
    const std::int64_t count = divideRoundingUp(coordinates->size, step);
    few.plane_ = few.plane_.sliced(axis, 0, count, step);
    *coordinates = coordinates->sliced(0, count, step);
  }
  few.plane_ = onHost(few.plane_, progress);
  return few;
}

double Samples::forEachBlock(bool sampled, const Progress& progress,
                             const std::function<void(Span, Span)>& visit) const {
  constexpr std::int64_t sampledBlocks = 64;
  if (count() == 0) return 1;
  // A few rows are likely to be interleaved channels, which are cheaper to read together.
  const std::int64_t perBlock = sampled ? 1 << 13 : 1 << 16;
  const std::int64_t width = std::min(columns_.size, perBlock / std::min<std::int64_t>(rows_.size, 8));
  const std::int64_t height = std::min(rows_.size, perBlock / width);
  const std::int64_t across = divideRoundingUp(columns_.size, width);
  const std::int64_t all = across * divideRoundingUp(rows_.size, height);
  const std::int64_t taken = sampled ? std::min(all, sampledBlocks) : all;
  std::atomic<std::int64_t> covered = 0;
  parallelFor(taken, [&](std::int64_t index) {
    const std::int64_t block = sampled ? index * all / taken : index;
    const Span rows{block / across * height, std::min((block / across + 1) * height, rows_.size)};
    const Span columns{block % across * width, std::min((block % across + 1) * width, columns_.size)};
    visit(rows, columns);
    progress.report(static_cast<double>(covered += rows.size() * columns.size()) /
                    static_cast<double>(count()));
  });
  return static_cast<double>(covered) / static_cast<double>(count());
}

}  // namespace td
