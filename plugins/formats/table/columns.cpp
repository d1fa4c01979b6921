#include "plugins/formats/table/columns.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// Both readings of a column of dates, until all its rows have shown which is meant.
struct Dates {
  std::vector<double> monthFirst;
  bool dayFirstFits = true;
  bool monthFirstFits = true;
  bool clockOnly = true;
  std::string twoReadings;

  void add(const Cell& cell, std::string_view text, std::int64_t line) {
    monthFirst.push_back(cell.isValue() ? cell.moment.monthFirst : notANumber);
    if (!cell.isValue()) return;
    dayFirstFits &= !std::isnan(cell.moment.dayFirst);
    monthFirstFits &= !std::isnan(cell.moment.monthFirst);
    clockOnly &= !cell.moment.hasDate;
    if (twoReadings.empty() && cell.moment.dayFirst != cell.moment.monthFirst) {
      twoReadings = fmt::format("line {}: {}", line, literal(std::string(text)));
    }
  }

  void settle(Column& column, const Value& dayFirst) {
    if (dayFirst.isNone() && dayFirstFits && monthFirstFits && !twoReadings.empty()) {
      throw FileError("{} may have the day or the month first; give dayfirst=True or dayfirst=False",
                      twoReadings);
    }
    const bool byDay = dayFirst.isNone() ? dayFirstFits : dayFirst.boolean();
    if (!(byDay ? dayFirstFits : monthFirstFits)) {
      throw FileError("the dates of column {} do not all have the {} first", column.title(),
                      byDay ? "day" : "month");
    }
    if (!byDay) column.values = std::move(monthFirst);
    column.heading.unit = "s";
    // A clock that jumps back by most of a day has passed midnight.
    constexpr double day = 86400;
    for (std::size_t row = 1; clockOnly && row < column.values.size(); ++row) {
      const double jump = column.values[row - 1] - column.values[row];
      if (jump > day / 2) column.values[row] += day * std::round(jump / day);
    }
  }
};

/// Rows may differ in length only by empty cells at their end.
void checkLengths(const std::vector<Line>& lines, const Body& body, const std::vector<std::size_t>& lengths,
                  const std::vector<Heading>& header, Dialect dialect, const Progress& progress) {
  std::size_t width = body.columns.size();
  while (body.columns[width - 1] == Kind::missing || body.columns[width - 1] == Kind::text) --width;
  const auto isShort = [&](std::size_t length) { return length < width; };
  const auto shortRows = std::ranges::count_if(lengths, isShort);
  if (shortRows == 0) return;
  const bool named = !header.empty() && !header[width - 1].name.empty();
  const bool mostlyShort = 2 * shortRows >= std::ssize(lengths);
  const auto odd = mostlyShort && !named ? std::ranges::find_if_not(lengths, isShort)
                                         : std::ranges::find_if(lengths, isShort);
  const std::string fact =
      fmt::format("line {} has {}, unlike the other rows", lines[body.rows[odd - lengths.begin()]].number,
                  counted(static_cast<std::int64_t>(*odd), "cell"));
  if (odd + 1 == lengths.end() && isShort(*odd))
    throw FileError("{}, so the file seems cut off; max_rows= reads up to it", fact);
  if (dialect.delimiter == blanks || (mostlyShort && !named))
    throw FileError("{}, so its values cannot be placed", fact);
  progress.warn(fmt::format("{}; what is missing from {} is NaN", fact, counted(shortRows, "row")));
}

}  // namespace

std::string Column::title() const {
  return heading.name.empty() ? std::to_string(position + 1) : literal(heading.name);
}

std::vector<Column> readColumns(const std::vector<Line>& lines, const Body& body,
                                const std::vector<Heading>& header, Dialect dialect, const Value& dayFirst,
                                const Progress& progress) {
  std::vector<Column> columns;
  for (std::size_t position = 0; position < body.columns.size(); ++position) {
    columns.push_back({position, body.columns[position], header.empty() ? Heading{} : header[position]});
    if (body.columns[position] != Kind::text) columns.back().values.reserve(body.rows.size());
  }
  std::map<std::size_t, Dates> dates;
  std::vector<std::size_t> lengths;
  Row row;
  for (const std::size_t position : body.rows) {
    if (lengths.size() % 4096 == 0)
      progress.report(static_cast<double>(lengths.size()) / static_cast<double>(body.rows.size()));
    row.read(lines[position].text, dialect);
    lengths.push_back(row.cells.size());
    row.cells.resize(columns.size());
    row.texts.resize(columns.size());
    for (Column& column : columns) {
      const Cell& cell = row.cells[column.position];
      if (column.kind == Kind::text) {
        if (column.position == 0) column.labels.push_back(nameFrom(row.texts[0]));
        continue;
      }
      column.values.push_back(
          !cell.isValue() ? notANumber : (column.kind == Kind::moment ? cell.moment.dayFirst : cell.real));
      if (!cell.unit.empty() && column.heading.unit.empty()) column.heading.unit = cell.unit;
      if (!cell.unit.empty() && cell.unit != column.heading.unit) {
        throw FileError("line {}: column {} is in {} here, and in {} above; give it one unit",
                        lines[position].number, column.title(), cell.unit, column.heading.unit);
      }
      if (column.kind == Kind::complex) column.imaginary.push_back(cell.imaginary);
      if (column.kind == Kind::moment)
        dates[column.position].add(cell, row.texts[column.position], lines[position].number);
    }
  }
  checkLengths(lines, body, lengths, header, dialect, progress);
  for (auto& [position, readings] : dates) readings.settle(columns[position], dayFirst);
  return columns;
}

}  // namespace td::table
