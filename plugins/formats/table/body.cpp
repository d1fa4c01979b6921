#include "plugins/formats/table/body.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "plugins/formats/table/reserve.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;

bool clash(Kind column, Kind cell) {
  const auto family = [](Kind kind) { return kind == Kind::complex ? Kind::number : kind; };
  return column != Kind::missing && cell != Kind::missing && family(column) != family(cell);
}

using Kinds = std::span<const Kind>;

/// The first column that `row` does not fit. A column of text takes anything, once the body is under way.
std::optional<std::size_t> firstClash(const Body& body, Kinds row) {
  for (std::size_t index = 0; index < std::min(body.columns.size(), row.size()); ++index) {
    const bool labels = body.columns[index] == Kind::text && body.rows.size() > 1 && index > 0;
    if (!labels && clash(body.columns[index], row[index])) return index;
  }
  return std::nullopt;
}

bool isTotal(const Grid& grid, std::size_t position) {
  if (grid.kinds(position)[0] != Kind::text) return false;
  const std::string first = lowerCase(firstCell(grid.lines[position].text, grid.dialect.delimiter));
  return first == "total" || first == "sum";
}

bool hasValues(Kinds row) {
  return std::ranges::any_of(row, isValue);
}

bool hasText(Kinds row) {
  return std::ranges::find(row, Kind::text) != row.end();
}

bool continues(const Body& body, Kinds row) {
  // A lone number or date above a wider table is a title.
  const bool title = body.rows.size() == 1 && body.values == 1 && body.columns.size() == 1 && row.size() > 1;
  return !title && !firstClash(body, row) &&
         (hasValues(row) || !hasText(row) || (row.size() == body.columns.size() && body.rows.size() > 1));
}

void append(Body& body, std::size_t position, Kinds row) {
  body.rows.push_back(position);
  if (row.size() > body.columns.size()) body.columns.resize(row.size(), Kind::missing);
  std::int64_t values = 0;
  for (std::size_t index = 0; index < row.size(); ++index) {
    Kind& column = body.columns[index];
    if (column == Kind::missing || (column == Kind::number && row[index] == Kind::complex))
      column = row[index];
    values += column != Kind::text && isValue(row[index]) ? 1 : 0;
  }
  body.values += values;
}

/// Dashes directly under a row of words are its units or its underline, not a row of missing values.
bool isDashes(const Line& line, Dialect dialect) {
  std::vector<std::string_view> cells;
  splitCells(line.text, dialect.delimiter, cells);
  return std::ranges::all_of(
      cells, [](std::string_view text) { return text.find_first_not_of('-') == std::string_view::npos; });
}

std::vector<Body> allBodies(const Grid& grid, const Progress& progress) {
  const std::vector<Line>& lines = grid.lines;
  std::vector<Body> bodies;
  bool open = false;
  for (std::size_t position = 0; position < lines.size(); ++position) {
    if (position % 4096 == 0)
      progress.report(static_cast<double>(position) / static_cast<double>(lines.size()));
    const Kinds row = grid.kinds(position);
    if (row.empty()) continue;
    // Most rows are just like those before them.
    if (open && bodies.back().rows.size() > 1 && row[0] != Kind::text &&
        std::ranges::equal(row, bodies.back().columns)) {
      Body& body = bodies.back();
      if (body.rows.size() == 4096 && bodies.size() < 8)
        reserveMany(body.rows, body.rows.size() + lines.size() - position);
      body.rows.push_back(position);
      body.values += std::ranges::count_if(row, isValue);
      continue;
    }
    const bool total = isTotal(grid, position);
    if (!open || total || !continues(bodies.back(), row)) {
      // Loggers that restart write their header again.
      const std::size_t first = open ? bodies.back().rows[0] : 0;
      if (first > 0 && trimmed(lines[first - 1].text) == trimmed(lines[position].text)) continue;
      open = !total && (hasValues(row) || (!hasText(row) && !isDashes(lines[position], grid.dialect)));
      if (!open) continue;
      bodies.emplace_back();
    }
    append(bodies.back(), position, row);
  }
  return bodies;
}

bool alike(const Body& first, const Body& second) {
  return first.values > 0 && second.values > 0 &&
         std::ranges::equal(first.columns, second.columns,
                            [](Kind one, Kind other) { return !clash(one, other); });
}

/// Throws if `other` is more of the same table as `main`, cut off by the line after the earlier of them.
void requireUnbroken(const std::vector<Line>& lines, const Body& main, const Body& other, Dialect dialect) {
  if (!alike(main, other)) return;
  const bool above = other.rows[0] < main.rows[0];
  std::size_t position = (above ? other : main).rows.back() + 1;
  while (lines[position].isComment()) ++position;
  Row row;
  row.read(lines[position].text, dialect);
  if (row.values() > 0 || (main.columns.size() == 1 && (!above || other.rows[0] > 0)))
    requireFit(lines[position], main, dialect);
  if (above && other.rows.size() == 1) return;  // Settings, above the header.
  throw FileError("line {}: {} interrupts the numbers; choose one table with skiprows= and max_rows=",
                  lines[position].number, briefLiteral(std::string(lines[position].text)));
}

/// A comment such as "#1,2.5" may be a row that has a name, or one that was struck out.
void warnOfCommentedRows(const Grid& grid, const Body& body, const Progress& progress) {
  std::size_t position = body.rows[0];
  while (position > 0 && grid.kinds(position - 1).empty()) --position;
  Row row;
  for (; position < grid.lines.size() && (position <= body.rows.back() || grid.kinds(position).empty());
       ++position) {
    if (!grid.kinds(position).empty()) continue;
    row.read(grid.lines[position].text, grid.dialect);
    if (row.cells.size() > 1 && row.cells.size() == body.columns.size() &&
        row.values() + 1 == std::ssize(row.cells) && std::ranges::any_of(row.texts[0], isDigit) &&
        (position > body.rows[0] || row.texts[0].find(' ') == std::string_view::npos)) {
      return progress.warn(
          fmt::format("line {} looks like a row, but was passed over as a comment, as are any others like "
                      "it; quote its first cell to keep it",
                      grid.lines[position].number));
    }
  }
}

}  // namespace

void requireFit(const Line& line, const Body& body, Dialect dialect) {
  Row row;
  row.read(line.text, dialect);
  std::vector<Kind> kinds(row.cells.size());
  std::ranges::transform(row.cells, kinds.begin(), &Cell::kind);
  const auto column = firstClash(body, kinds);
  if (!column) return;
  const Kind kind = body.columns[*column];
  throw FileError(
      "line {}, column {}: {} is not {}, as the rest of its column is; correct it, or leave it empty",
      line.number, *column + 1, briefLiteral(std::string(row.texts[*column])),
      kind == Kind::text ? "text" : (kind == Kind::moment ? "a date or time" : "a number"));
}

Body findBody(const Grid& grid, const Progress& progress) {
  const std::vector<Line>& lines = grid.lines;
  const Dialect dialect = grid.dialect;
  std::vector<Body> bodies = allBodies(grid, progress);
  // Settings are rows of a name and a value. Of two bodies, the later wins unless it is far smaller.
  const auto merit = [](const Body& body) {
    return std::pair(body.values * (body.columns[0] == Kind::text ? 1 : 4), body.rows[0]);
  };
  const auto main = std::ranges::max_element(bodies, {}, merit);
  if (main == bodies.end() || main->values == 0) throw FileError("it holds no table of numbers");
  for (const Body& other : bodies) {
    if (&other != &*main) requireUnbroken(lines, *main, other, dialect);
  }

  warnOfCommentedRows(grid, *main, progress);

  const auto below = std::find_if_not(lines.begin() + static_cast<std::ptrdiff_t>(main->rows.back()) + 1,
                                      lines.end(), [](const Line& line) { return line.isComment(); });
  if (below != lines.end()) {
    Row row;
    row.read(below->text, dialect);
    // A line that starts with a word is a total or a note. One that starts as the rows do is a damaged row.
    if (row.cells.size() == main->columns.size() && !row.texts[0].empty() && !isLetter(row.texts[0][0]) &&
        std::ranges::any_of(row.texts[0], isDigit)) {
      requireFit(*below, *main, dialect);
    }
    progress.warn(fmt::format("the table ends before line {}, {}; the rest was not read", below->number,
                              briefLiteral(std::string(below->text))));
  }
  return std::move(*main);
}

}  // namespace td::table
