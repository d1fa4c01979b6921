#include "plugins/formats/table/spectra.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/base/text.h"

namespace td::table {
namespace {

/// Where the number at the end of `title` begins.
std::size_t startOfLastNumber(const std::string& title) {
  return title.find_last_not_of("0123456789.,") + 1;
}

std::string nameByTitles(const std::vector<Heading*>& series, bool titled) {
  std::set<std::string> names;
  std::set<std::string> stems;
  bool numbered = true;
  for (const Heading* heading : series) {
    const std::string& text = titled ? heading->title : heading->name;
    names.insert(text);
    stems.insert(text.substr(0, startOfLastNumber(text)));
    numbered &= startOfLastNumber(text) < text.size();
  }
  if (series.size() < 2 || names.size() < series.size() || names.contains("")) return "";
  const std::string stem = lowerCase(*stems.begin());
  const bool scans = numbered && stems.size() == 1 && (stem.ends_with("_ex_") || stem.ends_with("_em_"));
  for (Heading* heading : series) {
    if (titled) heading->name = heading->title;
    if (!scans) continue;
    heading->name.erase(0, stem.size());
    heading->name += " nm";
  }
  return scans ? stem : "";
}

/// From deep ultraviolet to the near infrared, where fluorometers work.
bool couldBeWavelengths(const Axis& axis) {
  constexpr std::int64_t fewest = 5;
  const auto isOptical = [&](std::int64_t index) {
    return axis.coordinate(index) >= 180 && axis.coordinate(index) <= 1100;
  };
  return axis.size >= fewest && axis.direction() != 0 && isOptical(0) && isOptical(axis.size - 1) &&
         (axis.unit.empty() || axis.unit.text() == "nm");
}

double middleOf(const Axis& axis) {
  return (axis.coordinate(0) + axis.coordinate(axis.size - 1)) / 2;
}

}  // namespace

std::string mergeRepeatedAxes(Columns& columns, const Progress& progress) {
  const Column& axis = columns[0];
  if (axis.heading.name.empty() || !axis.holdsValues()) return "";
  const auto isAxis = [&](const Column& column) {
    return column.heading.text() == axis.heading.text() && column.kind == axis.kind;
  };
  const auto hasItsValues = [&](const Column& column) {
    return std::ranges::equal(column.values, axis.values,
                              [](double own, double first) { return own == first || std::isnan(own); });
  };
  std::vector<Heading*> series;
  std::set<std::size_t> copies;
  for (std::size_t index = 1; index < columns.size(); ++index) {
    Column& column = columns[index];
    if (!isAxis(column) && column.holdsValues()) series.push_back(&column.heading);
    if (!isAxis(column)) continue;
    if (isAxis(columns[index - 1])) return "";
    if (!hasItsValues(column)) {
      progress.warn(
          Code::guessed,
          fmt::format("column {} is repeated with other values, so the series do not share one axis",
                      column.title()));
      return "";
    }
    copies.insert(column.position);
  }
  for (std::size_t index = 1; index < columns.size(); ++index) {
    if (columns[index].heading.title.empty() && isAxis(columns[index - 1]))
      columns[index].heading.title = columns[index - 1].heading.title;
  }
  const bool sameName = !copies.empty() && std::ranges::all_of(series, [&](const Heading* each) {
    return each->name == series[0]->name;
  });
  const std::string stem = nameByTitles(series, sameName);
  std::erase_if(columns, [&](const Column& column) { return copies.contains(column.position); });
  return stem;
}

Tensor asFluorescence(const Tensor& table, const std::string& titles, const Settings& settings,
                      const Progress& progress) {
  Description description = table.description();
  const Axis& rows = description.axes[0];
  const Axis& columns = description.axes[1];
  const std::string corner = keyOf(rows.name);
  if (titles.empty() &&
      (!couldBeWavelengths(rows) || !couldBeWavelengths(columns) || rows.isTime() || rows.isFrequency()))
    return table;
  if (!rows.isCalibrated() || !columns.isCalibrated()) return table;

  // Light is emitted at longer wavelengths than it is absorbed, and a detector's pixels are unevenly spaced.
  bool turned = rows.isEven() != columns.isEven() ? rows.isEven() : middleOf(rows) < middleOf(columns);
  if (corner.starts_with("emission") || corner.starts_with("excitation")) turned = corner.starts_with("ex");
  if (!titles.empty()) turned = titles.ends_with("_em_");
  if (titles.empty() && !hasAnyOf(settings.words, {"fluoresc", "excitation", "emission"})) {
    const Axis& excitation = turned ? rows : columns;
    if (std::min(excitation.coordinate(0), excitation.coordinate(excitation.size - 1)) > 400 ||
        hasAnyOf(corner, {"depth", "height", "pressure", "temp", "pixel", "year"}) ||
        isAmong(corner, {"x", "y", "z"}))
      return table;
    progress.warn(
        Code::guessed,
        fmt::format(
            "it was taken for {} in nm, from the numbers along its edges; interpret=False turns that off",
            turned ? "excitation × emission" : "emission × excitation"),
        "interpret");
  }
  for (const int index : {0, 1}) {
    Axis& axis = description.axes[index];
    axis.name = index == (turned ? 1 : 0) ? "emission" : "excitation";
    axis.unit = Unit("nm");
    axis.labels = nullptr;
  }
  if (description.unit.text() == "nm") description.unit = {};  // A row of units spoke of the header.
  return {table.array(), description};
}

}  // namespace td::table
