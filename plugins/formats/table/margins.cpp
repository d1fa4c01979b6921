#include "plugins/formats/table/margins.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;

/// The rows of the column that has the longest run of values, and what each column holds in them.
class Survey {
 public:
  explicit Survey(const Grid& grid) : grid_(grid) {
    std::vector<Run> runs;
    for (std::size_t position = 0; position < grid.lines.size(); ++position) {
      const auto kinds = grid.kinds(position);
      runs.resize(std::max(runs.size(), kinds.size()));
      for (std::size_t column = 0; column < kinds.size(); ++column) {
        Run& run = runs[column];
        if (kinds[column] == Kind::text) run.values = 0;
        if (!isValue(kinds[column])) continue;
        if (run.values++ == 0) run.first = position;
        if (run.values > longest_.values) std::tie(longest_, last_) = std::pair(run, position);
      }
    }
    columns_.resize(runs.size());
    for (std::size_t position = longest_.first; longest_.values > 0 && position <= last_; ++position) {
      const auto kinds = grid.kinds(position);
      for (std::size_t column = 0; column < kinds.size(); ++column) {
        if (kinds[column] != Kind::missing) columns_[column].end = position + 1;
        columns_[column].hasValues |= isValue(kinds[column]);
      }
    }
  }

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
    std::int64_t values = 0;
  };
  struct Column {
    std::size_t end = 0;  ///< After its last filled row; 0 if it is empty.
    bool hasValues = false;
  };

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
    for (std::size_t position = longest_.first; position <= last_; ++position) {
      const auto kinds = grid_.kinds(position);
      for (std::size_t column = names + 1; column < std::min(end, kinds.size()); ++column) {
        if (kinds[column] != Kind::missing && kinds[names] == Kind::missing) return false;
      }
    }
    return true;
  }

  const Grid& grid_;
  Run longest_;
  std::size_t last_ = 0;
  std::vector<Column> columns_;
};

}  // namespace

std::optional<std::vector<Line>> withoutMargins(const Grid& grid, const Progress& progress) {
  if (grid.dialect.delimiter == blanks) return std::nullopt;
  std::size_t width = 0;
  bool mixed = false;
  for (std::size_t position = 0; position < grid.lines.size(); ++position) {
    const auto kinds = grid.kinds(position);
    width = std::max(width, kinds.size());
    mixed =
        mixed || (std::ranges::find(kinds, Kind::text) != kinds.end() && std::ranges::any_of(kinds, isValue));
  }
  if (!mixed) return std::nullopt;
  const auto [left, right] = Survey(grid).tableColumns();
  if (left == 0 && right == width) return std::nullopt;
  for (const auto& [first, end] : {std::pair<std::size_t, std::size_t>(0, left), {right, width}}) {
    if (first < end)
      progress.warn(fmt::format("{} beside the table, from column {}, held settings and no data",
                                counted(static_cast<std::int64_t>(end - first), "column"), first + 1));
  }

  std::vector<Line> kept;
  std::vector<std::string_view> cells;
  for (Line line : grid.lines) {
    splitCells(line.text, grid.dialect.delimiter, cells);
    if (cells.size() <= left) continue;
    // A cell's text leaves out its quotes, so the cuts go at the separators after cells.
    const auto after = [&](std::size_t count) {
      return line.text.find(grid.dialect.delimiter,
                            cells[count - 1].data() + cells[count - 1].size() - line.text.data());
    };
    const std::size_t start = left == 0 ? 0 : after(left) + 1;
    line.text = line.text.substr(0, after(std::min(right, cells.size()))).substr(start);
    if (isFilled(line.text)) kept.push_back(line);
  }
  return kept;
}

}  // namespace td::table
