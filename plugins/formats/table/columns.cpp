#include "plugins/formats/table/columns.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "plugins/formats/table/reserve.h"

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
    if (!twoReadings.empty()) column.dayFirst = byDay;
    if (!byDay) column.values = std::move(monthFirst);
    column.heading.unit = "s";
    column.clockOnly = clockOnly;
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

void appendCell(Column& column, const Cell& cell, std::string_view text, std::int64_t line, Dates& dates) {
  column.values.push_back(!cell.isValue() ? notANumber
                                          : (column.kind == Kind::moment ? cell.moment.dayFirst : cell.real));
  if (column.kind == Kind::complex) column.imaginary.push_back(cell.imaginary);
  if (column.kind == Kind::moment) dates.add(cell, text, line);
  if (cell.unit.empty()) return;
  if (column.heading.unit.empty()) column.heading.unit = cell.unit;
  if (cell.unit != column.heading.unit) {
    throw FileError("line {}: column {} is in {} here, and in {} above; give it one unit", line,
                    column.title(), cell.unit, column.heading.unit);
  }
}

}  // namespace

std::string Column::title() const {
  return heading.name.empty() ? std::to_string(position + 1) : literal(heading.name);
}

std::vector<Column> readColumns(const Grid& grid, const Body& body, const std::vector<Heading>& header,
                                const Value& dayFirst, const Progress& progress) {
  std::vector<Column> columns;
  for (std::size_t position = 0; position < body.columns.size(); ++position) {
    columns.push_back({position, body.columns[position], header.empty() ? Heading{} : header[position]});
    if (body.columns[position] != Kind::text) reserveMany(columns.back().values, body.rows.size());
  }
  std::vector<Dates> dates(columns.size());
  std::vector<std::size_t> lengths;
  reserveMany(lengths, body.rows.size());
  Row row;
  for (const std::size_t position : body.rows) {
    if (lengths.size() % 4096 == 0)
      progress.report(static_cast<double>(lengths.size()) / static_cast<double>(body.rows.size()));
    const Line& line = grid.lines[position];
    const auto kinds = grid.kinds(position);
    const auto reals = grid.reals(position);
    const bool plain = grid.isPlain(position);
    lengths.push_back(kinds.size());
    if (!plain) row.read(line.text, grid.dialect);
    for (Column& column : columns) {
      const std::size_t index = column.position;
      if (column.kind == Kind::text) {
        if (index == 0) column.labels.push_back(nameFrom(firstCell(line.text, grid.dialect.delimiter)));
      } else if (index >= kinds.size()) {
        appendCell(column, {}, {}, line.number, dates[index]);
      } else if (!plain) {
        appendCell(column, row.cells[index], row.texts[index], line.number, dates[index]);
      } else if (column.kind == Kind::number) {
        column.values.push_back(isValue(kinds[index]) ? reals[index] : notANumber);
      } else {
        const Cell cell{kinds[index], reals[index], 0, {reals[index], reals[index], grid.isDated(position)}};
        appendCell(column, cell, {}, line.number, dates[index]);
      }
    }
  }
  checkLengths(grid.lines, body, lengths, header, grid.dialect, progress);
  for (Column& column : columns) {
    if (column.kind == Kind::moment) dates[column.position].settle(column, dayFirst);
  }
  return columns;
}

}  // namespace td::table
