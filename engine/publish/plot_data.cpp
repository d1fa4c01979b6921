// The data behind a plot.
#include <algorithm>
#include <cmath>

#include "engine/device/device.h"
#include "engine/publish/figure.h"
#include "engine/publish/texts.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

Tensor applied(const std::string& operation, const std::vector<Tensor>& inputs, const Arguments& arguments,
               const Progress& progress) {
  return execute(operationNamed(operation), inputs, arguments, hostDevice, progress.quiet()).at(0);
}

/// With `first` and `second` as its axes, of which either may be −1 for none.
Tensor planeAt(const Tensor& data, const ViewPlan& plan, int first, int second) {
  Description description = data.description();
  Layout layout{{}, {}, data.array().layout().offset};
  for (const auto& [axis, position] : plan.at) layout.offset += position * data.array().stride(axis);
  description.axes.clear();
  for (const int axis : {first, second}) {
    if (axis < 0) continue;
    description.axes.push_back(data.axis(axis));
    layout.shape.push_back(data.array().extent(axis));
    layout.strides.push_back(data.array().stride(axis));
  }
  if (description.axes.empty()) {
    description.axes = {{.size = 1}};
    layout = {{1}, {1}, layout.offset};
  }
  return {{data.array().storage(), description.type, layout}, description};
}

/// The elements at `positions`, each with the label or coordinate that it had.
Tensor picked(const Tensor& data, int axis, const std::vector<std::int64_t>& positions, bool labelled,
              const Progress& progress) {
  const Axis& before = data.axis(axis);
  std::vector<std::string> labels;
  std::vector<double> coordinates;
  const MutableArray indices = allocateOnHost({std::ssize(positions)}, DType::int64);
  std::ranges::copy(positions, indices.data<std::int64_t>());
  for (const std::int64_t position : positions) {
    if (labelled) labels.push_back(labelOf(before, position));
    coordinates.push_back(before.coordinate(position));
  }
  const Tensor values = applied("gather", {data, Tensor(indices)}, {{"axis", axis}}, progress);
  Description description = values.description();
  description.axes[axis] = labelled ? Axis::withLabels(before.name, labels)
                                    : Axis::withCoordinates(before.name, coordinates, before.unit);
  return {values.array(), description};
}

/// An axis in the order of an FFT comes out rising, as it is drawn.
Tensor within(const Tensor& data, int axis, const std::optional<Range>& range, const Progress& progress) {
  const Axis& whole = data.axis(axis);
  const auto [low, high] = range.value_or(Range{-HUGE_VAL, HUGE_VAL});
  if (whole.direction() == 0) {
    std::vector<std::int64_t> order = whole.risingOrder();
    std::erase_if(order, [&, low = low, high = high](std::int64_t index) {
      return whole.coordinate(index) < low || whole.coordinate(index) > high;
    });
    return picked(data, axis, order, false, progress);
  }
  if (!range) return data;
  const bool rising = whole.direction() > 0;
  const std::int64_t first = whole.countBefore(rising ? low : high);
  const std::int64_t count =
      whole.countBefore(rising ? std::nextafter(high, HUGE_VAL) : std::nextafter(low, -HUGE_VAL)) - first;
  Description description = data.description();
  description.axes[axis] = whole.sliced(first, count, 1);
  if (!whole.isCalibrated()) description.axes[axis].first = first;  // Or it would count afresh.
  return {data.array().sliced(axis, first, count), description};
}

Tensor shownOf(const Tensor& data, const ViewPlan& plan, const Framing& framing, const Progress& progress) {
  const bool lines = plan.kind == ViewKind::line;
  const bool acrossFirst =
      lines || plan.kind == ViewKind::scatter ||
      (plan.kind == ViewKind::histogram && plan.y >= 0 && data.shape()[plan.x] > data.shape()[plan.y]);
  Tensor shown = acrossFirst ? planeAt(data, plan, plan.x, plan.y) : planeAt(data, plan, plan.y, plan.x);
  if (lines && plan.x >= 0) shown = within(shown, 0, framing.x, progress);
  if (plan.kind == ViewKind::image)
    shown = within(within(shown, 0, framing.y, progress), 1, framing.x, progress);
  if (!plan.chosen.empty()) shown = picked(shown, 1, plan.chosen, true, progress);
  if (plan.kind == ViewKind::table || plan.kind == ViewKind::scatter) return shown;
  constexpr std::array parts{"abs", "angle", "real", "imag"};
  if (isComplex(data.array().type()) || plan.part != Part::real)
    shown = applied(parts.at(static_cast<std::size_t>(plan.part)), {shown}, {}, progress);
  return plan.valueScale == Scale::decibels
             ? applied("db", {applied("abs", {shown}, {}, progress)},
                       {{"kind", plan.perDecade == 10 ? "power" : "amplitude"}}, progress)
             : shown;
}

/// Side by side, on all the coordinates that any of them has.
Tensor merged(const std::vector<ViewData::Series>& all, const Progress& progress) {
  std::vector<double> coordinates;
  std::vector<std::string> labels;
  const Description& main = all[0].tensor.description();
  const bool alike =
      std::ranges::all_of(all, [&](const auto& each) { return each.tensor.description().unit == main.unit; });
  for (const auto& [name, tensor] : all) {
    std::ranges::copy(tensor.axis(0).coordinates(), std::back_inserter(coordinates));
    const Unit unit = alike ? Unit() : tensor.description().unit;
    if (tensor.array().rank() == 1) labels.push_back(headingOf(name, unit));
    for (std::int64_t line = 0; tensor.array().rank() > 1 && line < tensor.shape()[1]; ++line)
      labels.push_back(headingOf(name + ", " + labelOf(tensor.axis(1), line), unit));
  }
  std::ranges::sort(coordinates);
  coordinates.erase(std::ranges::unique(coordinates).begin(), coordinates.end());

  const auto width = std::ssize(labels);
  const MutableArray table = allocateOnHost({std::ssize(coordinates), width}, DType::float64);
  std::fill_n(table.data<double>(), table.size(), std::nan(""));
  for (std::int64_t column = 0; const auto& [name, tensor] : all) {
    const std::vector<double> values = valuesOf(onHost(tensor.array(), progress.quiet()));
    const std::int64_t lines = tensor.array().rank() > 1 ? tensor.shape()[1] : 1;
    for (std::int64_t index = 0; index < tensor.shape()[0]; ++index) {
      const auto row =
          std::ranges::lower_bound(coordinates, tensor.axis(0).coordinate(index)) - coordinates.begin();
      std::copy_n(values.begin() + index * lines, lines, table.data<double>() + row * width + column);
    }
    column += lines;
  }
  Description description{.axes = {Axis::withCoordinates(main.axes[0].name, coordinates, main.axes[0].unit)},
                          .unit = alike ? main.unit : Unit()};
  description.axes.push_back(Axis::withLabels(description.unusedAxisName("line"), labels));
  return {table, description};
}

}  // namespace

Tensor dataBehind(const Plot& plot, const Progress& progress) {
  const Description& data = plot.data.main().description();
  const ViewPlan plan(data, plot.options);
  std::vector<ViewData::Series> shown;
  for (const auto& [name, tensor] : plot.data.series) {
    const ViewPlan own = shown.empty() ? plan : plan.forOverlay(data, tensor.description());
    shown.push_back({name, shownOf(tensor, own, plan.framing, progress)});
  }
  return shown.size() == 1 ? shown[0].tensor : merged(shown, progress);
}

}  // namespace td
