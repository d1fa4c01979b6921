#include "plugins/formats/table/margins.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "plugins/formats/table/settings.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;

/// The rows of the column that has the longest run of values, and what each column holds in them.
class Survey {
 public:
  explicit Survey(const Grid& grid) : grid_(grid) {
    std::vector<Run> runs;
    grid.forEachRun([&](std::size_t first, std::size_t end, Kinds kinds) {
      runs.resize(std::max(runs.size(), kinds.size()));
      for (std::size_t column = 0; column < kinds.size(); ++column) {
        Run& run = runs[column];
        if (kinds[column] == Kind::text) run.values = 0;
        if (!isValue(kinds[column])) continue;
        if (run.values == 0) run.first = first;
        run.values += end - first;
        if (run.values > longest_.values) std::tie(longest_, last_) = std::pair(run, end - 1);
      }
    });
    columns_.resize(runs.size());
    grid.forEachRun([&](std::size_t first, std::size_t end, Kinds kinds) {
      for (std::size_t column = 0; isBesideLongest(first) && column < kinds.size(); ++column) {
        if (kinds[column] != Kind::missing) columns_[column].end = end;
        columns_[column].hasValues |= isValue(kinds[column]);
      }
    });
  }

  std::size_t width() const { return columns_.size(); }

  /// The first column of the table, and the one after its last.
  std::pair<std::size_t, std::size_t> tableColumns() const {
    std::size_t left = 0;
    std::size_t right = columns_.size();
    if (longest_.values < 2) return {left, right};
    while (columns_[left].end <= last_) ++left;
    while (columns_[right - 1].end <= last_) --right;
    // Columns of values that only end early belong to the table.
    while (right < columns_.size() && columns_[right].hasValues) ++right;
    for (std::size_t gap = left; gap > 0; --gap) {
      if (columns_[gap - 1].end != 0) continue;
      left = gap;
      break;
    }
    return {holdsSettings(0, left) ? left : 0,
            holdsSettings(right, columns_.size()) ? right : columns_.size()};
  }

 private:
  struct Run {
    std::size_t first = 0;
    std::size_t values = 0;
  };
  struct Column {
    std::size_t end = 0;  ///< After its last filled row; 0 if it is empty.
    bool hasValues = false;
  };

  bool isBesideLongest(std::size_t position) const { return position >= longest_.first && position <= last_; }

  bool holdsSettings(std::size_t first, std::size_t end) const {
    const std::span margin(columns_.data() + first, end - first);
    const auto empty = static_cast<std::size_t>(std::ranges::count(margin, 0, &Column::end));
    // A lone column of text at the right is left out anyway; at the left, it would name the rows.
    if (margin.size() - empty < (first == 0 ? 1 : 2)) return false;
    std::size_t names = first;
    while (columns_[names].end == 0) ++names;
    const bool setApart = (empty > 0 && margin.size() - empty > 1) ||
                          2 * (columns_[names].end - longest_.first) <= last_ + 1 - longest_.first;
    if (columns_[names].hasValues || !setApart) return false;
    bool named = true;
    grid_.forEachRun([&](std::size_t position, std::size_t, Kinds kinds) {
      for (std::size_t column = names + 1; isBesideLongest(position) && column < std::min(end, kinds.size());
           ++column)
        named &= kinds[column] == Kind::missing || kinds[names] != Kind::missing;
    });
    return named;
  }

  const Grid& grid_;
  Run longest_;
  std::size_t last_ = 0;
  std::vector<Column> columns_;
};

/// The cells of `line` from `first` to before `end`, with their quotes.
std::string_view cellsBetween(std::string_view line, char delimiter, std::size_t first, std::size_t end) {
  std::size_t from = 0;
  for (std::size_t cell = 0; cell < first && from <= line.size(); ++cell) nextCell(line, delimiter, from);
  if (from > line.size() || first >= end) return {};
  std::size_t to = from;
  for (std::size_t cell = first; cell < end && to <= line.size(); ++cell) nextCell(line, delimiter, to);
  return line.substr(from, to - 1 - from);
}

}  // namespace

std::optional<Margins> findMargins(const Grid& grid, const Progress& progress) {
  const char delimiter = grid.dialect.delimiter;
  bool mixed = false;
  grid.forEachRun([&](std::size_t, std::size_t, Kinds kinds) {
    mixed =
        mixed || (std::ranges::find(kinds, Kind::text) != kinds.end() && std::ranges::any_of(kinds, isValue));
  });
  if (delimiter == blanks || !mixed) return std::nullopt;
  const Survey survey(grid);
  const auto columns = survey.tableColumns();
  if (columns.first == 0 && columns.second == survey.width()) return std::nullopt;
  Margins margins{grid.lines.narrowed(
      [=](std::string_view line) { return cellsBetween(line, delimiter, columns.first, columns.second); },
      progress)};
  for (const auto& [first, end] :
       {std::pair<std::size_t, std::size_t>(0, columns.first), {columns.second, survey.width()}}) {
    if (first == end) continue;
    progress.warn(Code::guessed,
                  fmt::format("{} beside the table, from column {}, held settings and no data",
                              counted(static_cast<std::int64_t>(end - first), "column"), first + 1));
    for (std::size_t position = 0; position < std::min(grid.lines.size(), mostLinesOfSettings); ++position)
      margins.settings.emplace_back(cellsBetween(grid.lines[position].text, delimiter, first, end));
  }
  return margins;
}

}  // namespace td::table
