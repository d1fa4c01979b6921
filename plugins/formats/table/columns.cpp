#include "plugins/formats/table/columns.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/parallel.h"
#include "plugins/formats/table/text/pages.h"
#include "plugins/formats/table/text/scan.h"
#include "plugins/formats/table/time/dates.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;

/// Rows may differ in length only by empty cells at their end.
void checkLengths(const Grid& grid, const Body& body, const std::vector<Heading>& header,
                  const Progress& progress) {
  std::size_t width = body.columns.size();
  while (!isValue(body.columns[width - 1])) --width;
  struct Group {
    std::size_t count = 0;
    std::size_t first = 0;  ///< Among the rows.
  } shorter, whole;
  grid.forEachRun([&](std::size_t first, std::size_t end, Kinds kinds) {
    Group& group = kinds.size() < width ? shorter : whole;
    if (&group == &whole && whole.count > 0) return;
    if (group.count == 0) group.first = body.rows.countBefore(first);
    group.count += body.rows.countBefore(end) - body.rows.countBefore(first);
  });
  if (shorter.count == 0) return;
  const bool named = !header.empty() && !header[width - 1].name.empty();
  const bool longOnesAreOdd = 2 * shorter.count >= body.rows.size() && !named && whole.count > 0;
  const std::size_t odd = body.rows[(longOnesAreOdd ? whole : shorter).first];
  const std::string fact = fmt::format("line {} has {}, unlike the other rows", grid.lines[odd].number,
                                       counted(std::ssize(grid.kinds(odd)), "cell"));
  if (odd == body.rows.back() && !longOnesAreOdd)
    throw FileError(settledBy("max_rows"), "{}, so the file seems cut off; max_rows= reads up to it", fact);
  if (grid.dialect.delimiter == blanks || longOnesAreOdd)
    throw FileError("{}, so its values cannot be placed", fact);
  progress.warn(Code::notFinite, fmt::format("{}; what is missing from {} is NaN", fact,
                                             counted(static_cast<std::int64_t>(shorter.count), "row")));
}

/// What some rows of a column hold beside their numbers.
struct Findings {
  DateEvidence dates;
  std::vector<std::pair<std::string, std::int64_t>> units;  ///< The first two, with their lines.

  void addUnit(std::string_view unit, std::int64_t line) {
    if (units.empty() || (units.size() == 1 && units[0].first != unit)) units.emplace_back(unit, line);
  }
};
using FindingsByColumn = std::map<std::size_t, Findings>;

/// SCPI instruments report a reading beyond their range, and a failed one, as these numbers.
double withoutErrorCode(double value) {
  if (std::abs(value) == 9.9e37) return value * std::numeric_limits<double>::infinity();
  return value == 9.91e37 ? notANumber : value;
}

void readRow(const Line& line, Dialect dialect, std::size_t row, Columns& columns,
             const std::vector<DateOrder>& orders, FindingsByColumn& findings) {
  const fast_float::parse_options options(fast_float::chars_format::general, dialect.decimal);
  Column* column = columns.data();
  Column* const afterLast = column + columns.size();
  double number = 0;
  const auto skipNumber = [&](const char* start, const char* end) {
    const auto [stop, error] = fast_float::from_chars_advanced(start, end, number, options);
    return error == std::errc() && column != afterLast && column->kind != Kind::text ? stop : nullptr;
  };
  const auto onNumber = [&] {
    if (column->holdsValues()) column->values[row] = dialect.interpret ? withoutErrorCode(number) : number;
    ++column;
  };
  const auto onOther = [&](std::string_view text) {
    if (column == afterLast) throw FileError("it changed while it was read");
    if (!column->labels.empty()) column->labels[row] = nameFrom(text);
    if (const Cell cell = column->holdsValues() ? dialect.parse(text) : Cell(); cell.isValue()) {
      const bool moment = cell.kind == Kind::moment;
      column->values[row] = moment ? cell.moment.readings[orders[column->position]] : cell.real;
      if (column->kind == Kind::complex) column->imaginary[row] = cell.imaginary;
      if (moment) findings[column->position].dates.add(cell.moment, text, line.number);
      if (!cell.unit.empty()) findings[column->position].addUnit(cell.unit, line.number);
    }
    ++column;
  };
  scanCells(line.text, dialect, skipNumber, onNumber, onOther);
}

FindingsByColumn readRows(const Grid& grid, const Body& body, Columns& columns,
                          const std::vector<DateOrder>& orders, const Progress& progress) {
  std::vector<FindingsByColumn> byPiece(grid.lines.pieceCount());
  grid.lines.forEachPiece(progress, [&](std::size_t piece, const std::vector<Line>& lines) {
    const std::size_t start = grid.lines.startOf(piece);
    std::size_t row = body.rows.countBefore(start);
    const bool allAreRows = body.rows.countBefore(start + lines.size()) == row + lines.size();
    for (std::size_t index = 0; index < lines.size(); ++index) {
      if (allAreRows || body.rows.contains(start + index))
        readRow(lines[index], grid.dialect, row++, columns, orders, byPiece[piece]);
    }
  });
  FindingsByColumn all;
  for (const FindingsByColumn& some : byPiece) {
    for (const auto& [position, findings] : some) {
      all[position].dates.add(findings.dates);
      for (const auto& [unit, line] : findings.units) all[position].addUnit(unit, line);
    }
  }
  return all;
}

void takeUnitOfCells(Column& column, const Findings& findings) {
  for (const auto& [unit, line] : findings.units) {
    if (column.heading.unit.empty()) column.heading.unit = unit;
    if (unit != column.heading.unit) {
      throw FileError("line {}: column {} is in {} here, and in {} above; give it one unit", line,
                      column.title(), unit, column.heading.unit);
    }
  }
}

/// A clock that jumps back by most of a day has passed midnight.
void unwrapMidnights(std::vector<double>& clock, bool acrossGaps) {
  double before = notANumber;
  for (double& value : clock) {
    if (const double jump = before - value; jump > secondsPerDay / 2)
      value += secondsPerDay * std::round(jump / secondsPerDay);
    if (!acrossGaps || !std::isnan(value)) before = value;
  }
}

}  // namespace

std::string Column::title() const {
  return heading.name.empty() ? std::to_string(position + 1) : literal(heading.name);
}

bool risesOrFalls(const std::vector<double>& values) {
  const auto strictly = [&](auto order) {
    return std::ranges::adjacent_find(values, std::not_fn(order)) == values.end();
  };
  return values.size() > 1 && std::isfinite(values.front() - values.back()) &&
         (strictly(std::less()) || strictly(std::greater()));
}

Columns readColumns(const Grid& grid, const Body& body, const std::vector<Heading>& header,
                    const Value& givenDayFirst, const Progress& progress) {
  Columns columns;
  columns.reserve(body.columns.size());
  for (const Kind kind : body.columns)
    columns.push_back({columns.size(), kind, header.empty() ? Heading{} : header[columns.size()]});
  parallelFor(std::ssize(columns), [&](std::int64_t index) {
    Column& column = columns[index];
    if (column.holdsValues()) column.values = filledWith(notANumber, body.rows.size());
    if (column.kind == Kind::complex) column.imaginary = filledWith(0, body.rows.size());
    if (column.kind == Kind::text && index == 0) column.labels.resize(body.rows.size());
  });
  std::vector<DateOrder> orders(columns.size(), dayFirst);
  const FindingsByColumn found = readRows(grid, body, columns, orders, progress);
  for (const auto& [position, findings] : found) takeUnitOfCells(columns[position], findings);
  checkLengths(grid, body, header, progress);

  for (const auto& [position, findings] : found) {
    Column& column = columns[position];
    if (column.kind != Kind::moment) continue;
    const auto [order, doubt] = findings.dates.verdict(givenDayFirst, grid.dialect.interpret, column.title());
    if (!findings.dates.isSameIn(order)) orders[position] = order;
    if (!findings.dates.isSameIn(monthFirst) && order <= monthFirst && doubt.empty())
      column.dayFirst = order == dayFirst;
    column.doubtAboutDay = doubt;
    column.clockOnly = !findings.dates.hasDate;
    column.hasZone = findings.dates.hasZone;
    if (grid.dialect.interpret && zoneIn(column.heading.unit)) column.heading.name = column.heading.text();
    column.heading.unit = "s";
  }
  // Reading again costs less memory than keeping each date in every order.
  if (std::ranges::count(orders, dayFirst) < std::ssize(orders))
    readRows(grid, body, columns, orders, progress.quiet());
  for (Column& column : columns) {
    // Times below zero are differences, and not readings of a clock.
    const bool differences = column.clockOnly && !column.hasZone &&
                             std::ranges::any_of(column.values, [](double value) { return value < 0; });
    if (column.clockOnly && !differences) unwrapMidnights(column.values, grid.dialect.interpret);
  }
  return columns;
}

}  // namespace td::table
