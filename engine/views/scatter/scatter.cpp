#include <map>

#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"
#include "engine/views/kinds.h"
#include "engine/views/samples.h"

namespace td {
namespace {

/// For each of the points, the row with its label or coordinate, or −1. Rows without either go by position.
std::vector<std::int64_t> rowsOfPoints(const Axis& points, const Axis& rows) {
  std::vector<std::int64_t> found(points.size, -1);
  const bool byLabel = points.labels && rows.labels;
  if (!byLabel && points.labels && rows.size != points.size) return found;
  const auto keyOf = [&](const Axis& axis, std::int64_t index) {
    return byLabel ? (*axis.labels)[index] : fmt::format("{:.12g}", axis.coordinate(index));
  };
  if (!byLabel && !points.isCalibrated() && rows.size != points.size) return found;
  std::map<std::string, std::int64_t> known;
  for (std::int64_t row = 0; row < rows.size; ++row) known.try_emplace(keyOf(rows, row), row);
  for (std::int64_t point = 0; point < points.size; ++point) {
    if (const auto row = known.find(keyOf(points, point)); row != known.end()) found[point] = row->second;
  }
  return found;
}

}  // namespace

ViewPlan colouringPlan(const Axis& points, const Description& table, const std::string& column) {
  const bool suits = !isComplex(table.type) && (table.rank() == 1 || table.rank() == 2);
  for (int rows = 0; suits && rows < table.rank(); ++rows) {
    if (std::ranges::count(rowsOfPoints(points, table.axes[rows]), -1) == points.size) continue;
    Value::Map at;
    if (table.rank() == 2) {
      at[table.keyOf(1 - rows)] = column.empty() ? 0 : withParameter("color_by", [&] {
        return table.axes[1 - rows].indexOfLabel(column);
      });
    }
    return {table, {{"kind", "line"}, {"x", rows}, {"at", at}}};
  }
  throw InputError(
      "the points are coloured by a table or a line that has their labels, or else as many rows");
}

std::vector<double> pointColours(const Axis& points, const Tensor& table, const ViewPlan& plan,
                                 const Progress& progress) {
  const std::vector<double> values = valuesOf(onHost(planeOf(table, plan), progress));
  std::vector<double> colours;
  for (const std::int64_t row : rowsOfPoints(points, table.axis(plan.x)))
    colours.push_back(row < 0 ? gap : values[row]);
  return colours;
}

ViewKind scatterKind() {
  const auto settle = [](ViewPlan& plan, const Description& data, const Arguments& bound) {
    if (!isComplex(data.type) && !plan.choosePair(data))
      throw InputError("a scatter needs complex values, or two columns to set against each other");
    constexpr std::int64_t fewPoints = 30;
    const Value& labelled = bound.at("point_labels");
    plan.labelsPoints = labelled.isNone()
                            ? plan.x >= 0 && data.axes[plan.x].labels && data.axes[plan.x].size <= fewPoints
                            : labelled.boolean();
    if (!bound.at("color_by").isNone()) plan.colourBy = bound.at("color_by").text();
  };
  return {.name = "scatter",
          .label = "Scatter",
          .options = withAxes(
              {"show", "point_labels", "color_by", "color_label", "color_map", "legend", "labels", "colors"}),
          .hasSeries = true,
          .takesOverlays = true,
          .settle = settle};
}

}  // namespace td
