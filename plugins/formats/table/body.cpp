#include "plugins/formats/table/body.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;

bool clash(Kind column, Kind cell) {
  const auto family = [](Kind kind) { return kind == Kind::complex ? Kind::number : kind; };
  return column != Kind::missing && cell != Kind::missing && family(column) != family(cell);
}

/// The first column that `row` does not fit. A column of text takes anything, once the body is under way.
std::optional<std::size_t> firstClash(const Body& body, Kinds row) {
  for (std::size_t index = 0; index < std::min(body.columns.size(), row.size()); ++index) {
    const bool labels = body.columns[index] == Kind::text && body.rows.size() > 1 && index > 0;
    if (!labels && clash(body.columns[index], row[index])) return index;
  }
  return std::nullopt;
}

bool isTotal(const Grid& grid, std::size_t position, Kinds row) {
  if (row[0] != Kind::text) return false;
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

void append(Body& body, std::size_t position, std::size_t count, Kinds row) {
  body.rows.add(position, count);
  if (row.size() > body.columns.size()) body.columns.resize(row.size(), Kind::missing);
  std::int64_t values = 0;
  for (std::size_t index = 0; index < row.size(); ++index) {
    Kind& column = body.columns[index];
    if (column == Kind::missing || (column == Kind::number && row[index] == Kind::complex))
      column = row[index];
    values += column != Kind::text && isValue(row[index]) ? 1 : 0;
  }
  body.values += values * static_cast<std::int64_t>(count);
}

/// Dashes directly under a row of words are its units or its underline, not a row of missing values.
bool isDashes(const Line& line, Dialect dialect) {
  std::vector<std::string_view> cells;
  splitCells(line.text, dialect.delimiter, cells);
  return std::ranges::all_of(
      cells, [](std::string_view text) { return text.find_first_not_of('-') == std::string_view::npos; });
}

/// Whether the same `count` lines stand above two positions.
bool haveSameLinesAbove(const Text& lines, std::size_t earlier, std::size_t later, std::size_t count) {
  for (std::size_t distance = 1; distance <= count; ++distance) {
    if (earlier < distance ||
        trimmed(lines[earlier - distance].text) != trimmed(lines[later - distance].text))
      return false;
  }
  return true;
}

std::vector<Body> allBodies(const Grid& grid, const Progress& progress) {
  const Text& lines = grid.lines;
  std::vector<Body> bodies;
  std::size_t largest = 0;
  bool open = false;
  grid.forEachRun([&](std::size_t first, std::size_t end, Kinds row) {
    for (std::size_t position = first; position < end && !row.empty(); ++position) {
      if (position % 4096 == 0)
        progress.report(static_cast<double>(position) / static_cast<double>(lines.size()));
      const bool total = isTotal(grid, position, row);
      const bool goesOn = open && !total && continues(bodies.back(), row);
      if (goesOn && row[0] != Kind::text && bodies.back().rows.size() > 1)
        return append(bodies.back(), position, end - position, row);
      if (!goesOn) {
        // Loggers that restart write their header again.
        if (open && haveSameLinesAbove(lines, bodies.back().rows[0], position + 1, 1)) continue;
        open = !total && (hasValues(row) || (!hasText(row) && !isDashes(lines[position], grid.dialect)));
        if (!open) continue;
        if (!bodies.empty() && bodies.back().values > bodies[largest].values) largest = bodies.size() - 1;
        // Some write all their settings again, before each segment.
        if (grid.dialect.interpret && !bodies.empty() && bodies[largest].rows.size() > 1 &&
            row[0] != Kind::text && continues(bodies[largest], row) &&
            haveSameLinesAbove(lines, bodies[largest].rows[0], position, 2)) {
          bodies.resize(largest + 1);
          if (bodies.back().resumedAt == 0) bodies.back().resumedAt = lines[position].number;
        } else {
          bodies.emplace_back();
        }
      }
      append(bodies.back(), position, 1, row);
    }
  });
  return bodies;
}

bool alike(const Body& first, const Body& second) {
  return first.values > 0 && second.values > 0 &&
         std::ranges::equal(first.columns, second.columns,
                            [](Kind one, Kind other) { return !clash(one, other); });
}

/// Throws if `other` is more of the same table as `main`, cut off by the line after the earlier of them.
void requireUnbroken(const Text& lines, const Body& main, const Body& other, Dialect dialect) {
  if (!alike(main, other)) return;
  const bool above = other.rows[0] < main.rows[0];
  std::size_t position = (above ? other : main).rows.back() + 1;
  while (lines[position].isComment()) ++position;
  const HeldLine line = lines[position];
  Row row;
  row.read(line.text, dialect);
  if (row.values() > 0 || (main.columns.size() == 1 && (!above || other.rows[0] > 0)))
    requireFit(line, main, dialect);
  if (above && other.rows.size() == 1) return;  // Settings, above the header.
  throw FileError(settledBy("skiprows"),
                  "line {}: {} interrupts the numbers; choose one table with skiprows= and max_rows=",
                  line.number, briefLiteral(std::string(line.text)));
}

/// A comment such as "#1,2.5" may be a row that has a name, or one that was struck out.
void warnOfCommentedRows(const Grid& grid, const Body& body, const Progress& progress) {
  std::size_t position = body.rows[0];
  while (position > 0 && grid.kinds(position - 1).empty()) --position;
  Row row;
  bool done = false;
  grid.forEachRun([&](std::size_t first, std::size_t end, Kinds kinds) {
    done |= !kinds.empty() && first > body.rows.back();
    for (std::size_t comment = std::max(first, position); !done && kinds.empty() && comment < end;
         ++comment) {
      const HeldLine line = grid.lines[comment];
      row.read(line.text, grid.dialect);
      done = row.cells.size() > 1 && row.cells.size() == body.columns.size() &&
             row.values() + 1 == std::ssize(row.cells) && std::ranges::any_of(row.texts[0], isDigit) &&
             (comment > body.rows[0] || row.texts[0].find(' ') == std::string_view::npos);
      if (done) {
        progress.warn(
            Code::leftOut,
            fmt::format("line {} looks like a row, but was passed over as a comment, as are any others like "
                        "it; quote its first cell to keep it",
                        line.number));
      }
    }
  });
}

}  // namespace

void Rows::add(std::size_t first, std::size_t count) {
  if (stretches_.empty() || stretches_.back().first + stretches_.back().count != first)
    stretches_.push_back({first, 0, size_});
  stretches_.back().count += count;
  size_ += count;
}

void Rows::dropFirst() {
  Rows rest;
  for (const Stretch& stretch : stretches_) {
    const std::size_t dropped = stretch.before == 0 ? 1 : 0;
    if (stretch.count > dropped) rest.add(stretch.first + dropped, stretch.count - dropped);
  }
  *this = std::move(rest);
}

std::size_t Rows::operator[](std::size_t index) const {
  const Stretch& stretch = std::ranges::upper_bound(stretches_, index, {}, &Stretch::before)[-1];
  return stretch.first + index - stretch.before;
}

std::size_t Rows::countBefore(std::size_t position) const {
  const auto after = std::ranges::upper_bound(stretches_, position, {}, &Stretch::first);
  if (after == stretches_.begin()) return 0;
  return after[-1].before + std::min(position - after[-1].first, after[-1].count);
}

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
  const Text& lines = grid.lines;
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

  if (main->resumedAt > 0) {
    progress.warn(
        Code::guessed,
        fmt::format("the heading is repeated before line {}, and the parts were joined; choose one with "
                    "skiprows= and max_rows=",
                    main->resumedAt),
        "skiprows");
  }

  std::size_t end = main->rows.back() + 1;
  while (end < lines.size() && grid.kinds(end).empty()) ++end;
  if (end < lines.size()) {
    const HeldLine below = lines[end];
    Row row;
    row.read(below.text, dialect);
    // A line that starts with a word is a total or a note. One that starts as the rows do is a damaged row.
    if (row.cells.size() == main->columns.size() && !row.texts[0].empty() && !isLetter(row.texts[0][0]) &&
        std::ranges::any_of(row.texts[0], isDigit)) {
      requireFit(below, *main, dialect);
    }
    progress.warn(Code::leftOut, fmt::format("the table ends before line {}, {}; the rest was not read",
                                             below.number, briefLiteral(std::string(below.text))));
  }
  return std::move(*main);
}

}  // namespace td::table
