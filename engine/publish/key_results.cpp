#include "engine/publish/key_results.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

constexpr std::int64_t mostRows = 16;
constexpr std::int64_t mostColumns = 6;

std::string fieldHeading(const Step& step, int index, const Unit& unit) {
  std::string name = step.hasSeveralOutputs() ? step.fieldOf(index) : step.name;
  if (step.hasSeveralOutputs()) std::ranges::replace(name, '_', ' ');
  return headingOf(name, unit);
}

/// The highest peaks of each line. Their heights are the second output, and NaN pads lines that have fewer.
TextTable peakTable(const Step& step, const std::vector<Tensor>& results, const Progress& progress) {
  const Description& data = results[0].description();
  const auto along =
      std::ranges::find_if(data.axes, [](const Axis& axis) { return axis.name.starts_with("peak"); }) -
      data.axes.begin();
  const std::vector<double> heights = valuesOf(onHost(results.at(1).array(), progress));
  std::vector<std::int64_t> order(heights.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::int64_t index) { return std::isnan(heights[index]); });
  const auto found = std::ssize(order);
  std::ranges::stable_sort(order, std::greater(), [&](std::int64_t index) { return heights[index]; });
  order.resize(std::min(found, mostRows));
  std::ranges::sort(order);

  TextTable table{{{}}};
  if (found > mostRows) table.remark = fmt::format("The highest {} of {} peaks.", mostRows, found);
  if (found == 0) table.remark = "There are no peaks.";
  table.rows.resize(order.size() + 1);
  const Shape strides = Layout::packed(data.shape()).strides;
  for (int axis = 0; axis < data.rank(); ++axis) {
    if (axis == along || data.axes[axis].size == 1) continue;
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

/// A spectrum or a signal is for a figure, and so is the course of a fit.
bool readsAsTable(const Description& data) {
  const Axis& rows = data.axes[0];
  if (rows.name == "iteration" || rows.size == 0) return false;
  if (data.rank() == 1) return rows.size <= mostRows || rows.name.starts_with("component");
  return data.rank() == 2 && rows.size <= mostRows && data.axes[1].size <= mostColumns;
}

}  // namespace

std::vector<TextTable> keyResultsOf(const Step& step, const std::vector<Tensor>& results,
                                    const Progress& progress) {
  if (!step.operation) return {};
  if (step.operation->marksInput) return {peakTable(step, results, progress)};
  std::vector<TextTable> tables;
  TextTable numbers{{{}, {}}};
  const Axis* lastAxis = nullptr;
  for (int index = 0; index < std::ssize(results); ++index) {
    const Description& data = results[index].description();
    if (data.rank() == 0) {
      numbers.rows[0].push_back(fieldHeading(step, index, {}));
      numbers.rows[1].push_back(scalarText(results[index]));
      continue;
    }
    const bool factor = data.rank() > 1 && step.hasSeveralOutputs() && index != step.operation->mainOutput;
    if (factor || step.operation->returnsViews || !readsAsTable(data)) continue;
    TextTable table = tableOf(results[index], mostRows, mostColumns, progress);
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
  if (!numbers.rows[0].empty()) tables.push_back(std::move(numbers));
  return tables;
}

}  // namespace td
