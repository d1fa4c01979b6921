// The data behind a plot.
#include <algorithm>
#include <cmath>

#include "engine/device/device.h"
#include "engine/publish/figure.h"
#include "engine/tensor/host_copy.h"
#include "engine/views/samples.h"

namespace td {
namespace {

/// With the unit and attributes that the operations for its part and its decibels would give.
Description meaningOf(Description data, const ViewPlan& plan) {
  const auto apply = [&](const char* operation, const Arguments& arguments) {
    data = infer(operationNamed(operation), {data}, arguments, hostDevice).outputs[0];
  };
  data.unit = unitShown(data, plan);
  for (Axis& axis : data.axes) axis = {.size = 1};  // Or it would ask for memory for all of the data.
  if (plan.kind->values == ValueSide::none) return data;
  constexpr std::array parts{"abs", "angle", "real", "imag"};
  if (isComplex(data.type) || plan.part != Part::real)
    apply(parts.at(static_cast<std::size_t>(plan.part)), {});
  if (plan.valueScale != Scale::decibels) return data;
  apply("abs", {});
  apply("db", {{"kind", plan.perDecade == 10 ? "power" : "amplitude"}});
  return data;
}

/// A line or a point is a row, and an axis that the view lacks is left out.
Tensor shownOf(const Tensor& data, const ViewPlan& plan, const Framing& framing, const Progress& progress) {
  const Tensor plane = Samples(data, plan, progress.quiet()).drawn(plan, framing, progress);
  std::vector<std::pair<int, int>> sides{{0, plan.y}, {1, plan.x}};
  const bool isLong = plan.kind->values == ValueSide::across && plane.shape()[1] > plane.shape()[0];
  if (plan.kind->hasSeries || isLong) std::swap(sides[0], sides[1]);
  std::erase_if(sides, [](const auto& side) { return side.second < 0; });
  if (sides.empty()) sides = {{1, -1}};

  const bool isEmpty = std::ranges::any_of(
      sides, [&](const auto& side) { return side.second >= 0 && data.shape()[side.second] == 0; });
  Array array = plane.array();
  Description description = meaningOf(data.description(), plan);
  description.type = array.type();
  description.device = hostDevice;
  description.axes.clear();
  Layout layout{{}, {}, 0};
  for (const auto& [side, axis] : sides) {
    Axis coordinates = plane.axis(side);
    // Falling coordinates stay in the order of their data.
    if (axis >= 0 && plan.kind->coordinateAxes > 1 - side && coordinates.size > 1 &&
        data.axis(axis).direction() < 0) {
      array = array.flipped(side);
      coordinates = coordinates.sliced(coordinates.size - 1, coordinates.size, -1);
    }
    if (axis >= 0 && isEmpty) coordinates = data.axis(axis);
    layout.shape.push_back(coordinates.size);
    description.axes.push_back(std::move(coordinates));
    layout.strides.push_back(array.stride(side));
  }
  layout.offset = array.layout().offset;
  return {{array.storage(), description.type, layout}, description};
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

/// Images with the same coordinates, along a new first axis.
Tensor piled(const std::vector<ViewData::Series>& all, const Progress& progress) {
  std::vector<std::string> labels;
  std::vector<Unit> units;
  const Description& first = all[0].tensor.description();
  Description description{.axes = first.axes};
  const MutableArray pile =
      allocateOnHost({std::ssize(all), first.axes[0].size, first.axes[1].size}, description.type);
  for (const auto& [name, tensor] : all) {
    copyOnHost(tensor.array(), pile.selected(0, std::ssize(labels)), progress.quiet());
    labels.push_back(name);
    units.push_back(tensor.description().unit);
  }
  description.axes.insert(description.axes.begin(), Axis::withLabels(first.unusedAxisName("map"), labels));
  description.axes[0].units = std::make_shared<const std::vector<Unit>>(std::move(units));
  description.settleUnits();
  return {pile, description};
}

}  // namespace

Tensor dataBehind(const Plot& plot, const Progress& progress) {
  const Description& data = plot.data.main().description();
  const ViewPlan plan(data, plot.options);
  std::vector<ViewData::Series> shown;
  for (const auto& [name, tensor, own] : layersOf(plot.data, plan))
    shown.push_back({name, shownOf(tensor, own, plan.framing, progress)});
  if (shown.size() == 1) return shown[0].tensor;
  return plan.kind->values == ValueSide::colours ? piled(shown, progress) : merged(shown, progress);
}

}  // namespace td
