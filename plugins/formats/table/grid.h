#pragma once

#include <span>

#include "engine/base/memory.h"
#include "plugins/formats/table/dialect.h"

namespace td::table {

/// All the lines of a table with their cells parsed, once and on every thread, in nine bytes a cell.
class Grid {
 public:
  Grid(const std::vector<Line>& lines, Dialect dialect, const Progress& progress);

  /// Empty for a comment.
  std::span<const Cell::Kind> kinds(std::size_t position) const {
    return {rows_[position].kinds, rows_[position].count};
  }
  std::span<const double> reals(std::size_t position) const {
    return {rows_[position].reals, rows_[position].count};
  }
  /// Whether kinds and reals tell all: the line has no unit, imaginary part or date with two readings.
  bool isPlain(std::size_t position) const { return rows_[position].plain; }
  /// Whether the moments of a plain line have dates.
  bool isDated(std::size_t position) const { return rows_[position].dated; }

  const std::vector<Line>& lines;
  const Dialect dialect;

 private:
  struct Parsed {
    const Cell::Kind* kinds = nullptr;
    const double* reals = nullptr;
    std::uint32_t count = 0;
    bool plain = true;
    bool dated = false;
    bool undated = false;
  };
  struct Block {
    std::vector<Cell::Kind> kinds;
    std::vector<double> reals;
    std::unique_ptr<Reservation> memory;

    void add(const Cell& cell, Parsed& row);
    bool addQuickly(std::string_view line, Dialect dialect, Parsed& row);
  };
  void parse(std::size_t first, std::size_t end, Block& block);

  Reservation memory_;
  std::vector<Parsed> rows_;
  std::vector<Block> blocks_;
};

}  // namespace td::table
