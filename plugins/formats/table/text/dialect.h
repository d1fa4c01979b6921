#pragma once

#include "engine/base/parameter.h"
#include "engine/base/progress.h"
#include "plugins/formats/table/text/cell.h"
#include "plugins/formats/table/text/text.h"

namespace td::table {

struct Dialect {
  char delimiter;
  char decimal;
  bool interpret;

  Cell parse(std::string_view text) const { return parseCell(text, decimal, interpret); }
};

/// A line cut into cells. Reusing one saves allocations.
struct Row {
  std::vector<std::string_view> texts;
  std::vector<Cell> cells;

  void read(std::string_view line, Dialect dialect);
  std::int64_t count(Cell::Kind kind) const;
  std::int64_t values() const;
};

/// The separator and decimal mark that leave the fewest numbers broken, where `options` do not say.
/// Throws FileError if two marks fit equally and give different numbers.
Dialect detectDialect(const Text& text, const Arguments& options, const Progress& progress);

}  // namespace td::table
