#pragma once

#include <span>

#include "plugins/formats/table/text/dialect.h"

namespace td::table {

using Kinds = std::span<const Cell::Kind>;

/// What kind of cell stands where. It takes little memory, since lines that are alike share one entry.
class Grid {
 public:
  Grid(const Text& lines, Dialect dialect, const Progress& progress);

  /// Empty for a comment.
  Kinds kinds(std::size_t position) const;

  /// Calls `visit(first, end, kinds)` for each stretch of lines that are alike, in order.
  template <class Visit>
  void forEachRun(Visit visit) const {
    for (const Block& block : blocks_) {
      for (std::size_t run = 0; run + 1 < block.runs.size(); ++run)
        visit(block.start + block.runs[run].line, block.start + block.runs[run + 1].line, block.kindsOf(run));
    }
  }

  const Text& lines;
  const Dialect dialect;

 private:
  struct Run {
    std::uint32_t line;
    std::uint32_t cell;
  };
  struct Block {
    std::size_t start = 0;
    std::vector<Run> runs;  ///< And one more, where the last ends.
    std::vector<Cell::Kind> kinds;

    Kinds kindsOf(std::size_t run) const {
      return Kinds(kinds).subspan(runs[run].cell, runs[run + 1].cell - runs[run].cell);
    }
  };

  std::vector<Block> blocks_;
};

}  // namespace td::table
