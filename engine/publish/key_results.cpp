#include "engine/publish/key_results.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/ranges.h>

#include "engine/operation/settings.h"

#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"
#include "engine/workspace/kept_results.h"
#include "engine/workspace/step_names.h"

namespace td {
namespace {

constexpr std::int64_t mostRows = 16;
constexpr std::int64_t mostColumns = 6;

/// Third octaves are quoted in full.
std::int64_t mostRowsOf(const Description& data) {
  return data.attributes.contains("fraction") ? 40 : mostRows;
}

std::string fieldHeading(const Step& step, int index, const Unit& unit) {
  std::string name = step.hasSeveralOutputs() ? step.fieldOf(index) : step.name;
  if (step.hasSeveralOutputs()) std::ranges::replace(name, '_', ' ');
  return headingOf(name, unit);
}

/// The highest peaks of each line. NaN pads lines that have fewer.
TextTable peakTable(const Step& step, const std::vector<Tensor>& results, const Progress& progress) {
  const Description& data = results[0].description();
  const auto along =
      std::ranges::find_if(
          data.axes, [&](const Axis& axis) { return axis.name.starts_with(step.operation->marksAlong); }) -
      data.axes.begin();
  const std::vector<double> heights =
      valuesOf(onHost(results.at(step.fieldOf(2) == "peak" ? 2 : 1).array(), progress));
  std::vector<std::int64_t> order(heights.size());
  std::iota(order.begin(), order.end(), 0);
  const bool areNamed = data.axes[along].labels != nullptr;
  std::erase_if(order, [&](std::int64_t index) { return !areNamed && std::isnan(heights[index]); });
  const auto found = std::ssize(order);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::int64_t index) { return std::fmax(heights[index], -HUGE_VAL); });
  order.resize(std::min(found, mostRows));
  std::ranges::sort(order);

  TextTable table{{{}}};
  if (found > mostRows)
    table.remark = fmt::format("The highest {} of {} {}s.", mostRows, found, step.operation->marksAlong);
  if (found == 0) table.remark = "There are no " + step.operation->marksAlong + "s.";
  table.rows.resize(order.size() + 1);
  const Shape strides = Layout::packed(data.shape()).strides;
  for (int axis = 0; axis < data.rank(); ++axis) {
    if ((axis == along && !areNamed) || data.axes[axis].size == 1) continue;
    table.rows[0].push_back(data.axes[axis].name.empty() ? fmt::format("axis {}", axis)
                                                         : headingOf(data.axes[axis]));
    for (std::size_t row = 1; const std::int64_t index : order)
      table.rows[row++].push_back(
          coordinateText(data.axes[axis], index / strides[axis] % data.axes[axis].size));
  }
  for (int output = 0; output < std::ssize(results); ++output) {
    const std::vector<double> values = valuesOf(onHost(results[output].array(), progress));
    table.rows[0].push_back(fieldHeading(step, output, results[output].description().unit));
    // A position may need every digit, beside a carrier.
    for (std::size_t row = 1; const std::int64_t index : order)
      table.rows[row++].push_back(
          fmt::format("{:.{}g}", values[index], output == 0 && std::abs(values[index]) > 1e5 ? 10 : 6));
  }
  return table;
}

bool isNamedByUser(const Step& step, const Steps& steps) {
  const auto isNumbered = [&](const std::string& usual) {
    return step.name.starts_with(usual) &&
           step.name.find_first_not_of("_0123456789", usual.size()) == std::string::npos;
  };
  return !isNumbered(plainName(step, {})) && !isNumbered(tellingName(step, steps, {}));
}

/// Those that its operation declares. Otherwise, a step on the way to others counts only if it is small and
/// has been given a name.
std::vector<int> keyOutputsOf(const Document& document, StepId id, const std::vector<Tensor>& results) {
  const Step& step = *document.steps.at(id);
  std::vector<int> chosen;
  if (!step.operation) return chosen;
  const auto& declared = step.operation->reported;
  for (const std::string& output : declared.value_or(std::vector<std::string>()))
    std::ranges::copy(step.operation->outputsNamed(output, step.outputCount()), std::back_inserter(chosen));
  for (int index = 0; !declared && index < std::ssize(results); ++index) {
    if (endsChain(document, id) ||
        (isNamedByUser(step, document.steps) && results[index].array().size() <= mostRows))
      chosen.push_back(index);
  }
  return chosen;
}

/// A spectrum, a signal or a part of either is for a figure.
bool readsAsTable(const Operation& operation, const Description& data) {
  if (data.axes[0].size == 0 || operation.returnsViews) return false;
  if (data.rank() == 1)
    return data.axes[0].size <= mostRowsOf(data) || (operation.reported && !data.axes[0].isCalibrated());
  return data.rank() == 2 && data.axes[0].size <= mostRowsOf(data) && data.axes[1].size <= mostColumns;
}

Value numberOf(double value, DType type) {
  if (type == DType::boolean) return value != 0;
  return kindOf(type) == 'f' ? Value(value) : plainNumber(value);
}

}  // namespace

bool endsChain(const Document& document, StepId id) {
  const auto feeds = [&](const auto& entry) {
    return std::ranges::count(entry.second->inputs, id, &Output::step) > 0;
  };
  const auto draws = [&](const auto& entry) { return entry.second->source.step == id; };
  return std::ranges::any_of(document.views, draws) || std::ranges::none_of(document.steps, feeds);
}

std::vector<std::pair<std::string, Value>> summaryOf(const Document& document, StepId id,
                                                     const std::vector<Tensor>& results,
                                                     const Progress& progress) {
  constexpr std::int64_t mostListed = 8;
  std::vector<std::pair<std::string, Value>> summary;
  const Step& step = *document.steps.at(id);
  for (const KeptResult& row : isKept(step) ? keptResultsOf(step, results) : std::vector<KeptResult>()) {
    summary.emplace_back(headingOf(row.name, row.unit), row.value);
    if (row.passed) summary.emplace_back(row.name + " verdict", *row.passed ? "pass" : "fail");
  }
  for (const int output : keyOutputsOf(document, id, results)) {
    const Description& data = results[output].description();
    if (isComplex(data.type) || results[output].array().isInFile()) continue;
    const std::string name = step.nameOfOutput(output);
    const std::vector<double> values = valuesOf(onHost(results[output].array(), progress));
    const auto positionOf = [&, strides = Layout::packed(data.shape()).strides](std::int64_t index) {
      Shape position;
      for (int axis = 0; axis < data.rank(); ++axis)
        position.push_back(index / strides[axis] % data.axes[axis].size);
      return position;
    };
    for (std::int64_t index = 0; std::ssize(values) <= mostListed && index < std::ssize(values); ++index) {
      const std::string place =
          data.rank() == 0 ? "" : fmt::format("[{}]", fmt::join(positionOf(index), ", "));
      summary.emplace_back(headingOf(name + place, data.unit), numberOf(values[index], data.type));
    }
    const auto top = std::ranges::max_element(
        values, {}, [](double value) { return std::isnan(value) ? -HUGE_VAL : value; });
    if (std::ssize(values) <= mostListed || std::isnan(*top)) continue;
    summary.emplace_back(headingOf(name + " maximum", data.unit), numberOf(*top, data.type));
    const Shape position = positionOf(top - values.begin());
    for (int axis = 0; axis < data.rank(); ++axis) {
      const Axis& along = data.axes[axis];
      if (!along.unit.empty())
        summary.emplace_back(headingOf(name + " maximum at " + along.name, along.unit),
                             along.coordinate(position[axis]));
    }
  }
  return summary;
}

std::vector<TextTable> keyResultsOf(const Document& document, StepId id, const std::vector<Tensor>& results,
                                    const Progress& progress) {
  const Step& step = *document.steps.at(id);
  if (step.marksInput()) return {peakTable(step, results, progress)};
  std::vector<TextTable> tables;
  TextTable numbers{{{"figure", "value"}}};
  const Axis* lastAxis = nullptr;
  for (const int index : keyOutputsOf(document, id, results)) {
    const Description& data = results[index].description();
    if (data.rank() == 0) {
      numbers.rows.push_back({fieldHeading(step, index, {}), scalarText(results[index])});
      continue;
    }
    if (!readsAsTable(*step.operation, data)) continue;
    TextTable table = tableOf(results[index], mostRowsOf(data), mostColumns, progress);
    if (data.rank() == 1) table.rows[0][1] = fieldHeading(step, index, data.unit);
    for (std::size_t row = 1; data.type == DType::boolean && row < table.rows.size(); ++row) {
      for (auto cell = table.rows[row].begin() + 1; cell != table.rows[row].end(); ++cell)
        *cell = *cell == "0" ? "no" : "yes";
    }
    const bool beside = data.rank() == 1 && lastAxis && lastAxis->name == data.axes[0].name &&
                        lastAxis->hasCoordinatesOf(data.axes[0]);
    for (std::size_t row = 0; beside && row < table.rows.size(); ++row)
      tables.back().rows[row].push_back(table.rows[row][1]);
    if (!beside) tables.push_back(std::move(table));
    lastAxis = data.rank() == 1 ? data.axes.data() : nullptr;
  }
  if (numbers.rows.size() > 1) tables.push_back(std::move(numbers));
  return tables;
}

}  // namespace td
