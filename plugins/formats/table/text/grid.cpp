#include "plugins/formats/table/text/grid.h"

#include <algorithm>

#include "plugins/formats/table/text/scan.h"

namespace td::table {
namespace {

/// Null for anything but digits with a sign, a fraction and an exponent too small to overflow.
const char* endOfPlainNumber(const char* next, const char* end, char decimal) {
  const auto take = [&](char wanted) {
    const bool found = next < end && *next == wanted;
    next += found ? 1 : 0;
    return found;
  };
  const auto takeDigits = [&] {
    const char* first = next;
    while (next < end && isDigit(*next)) ++next;
    return next - first;
  };
  take('-');
  auto digits = takeDigits();
  if (take(decimal)) digits += takeDigits();
  if (digits == 0 || digits > 100) return nullptr;
  if (!take('e') && !take('E')) return next;
  if (!take('-')) take('+');
  digits = takeDigits();
  return digits == 1 || digits == 2 ? next : nullptr;
}

}  // namespace

Grid::Grid(const Text& lines, Dialect dialect, const Progress& progress)
    : lines(lines), dialect(dialect), blocks_(lines.pieceCount()) {
  lines.forEachPiece(progress, [&](std::size_t piece, const std::vector<Line>& some) {
    Block block{lines.startOf(piece), {}, {}};
    std::vector<Cell::Kind> row;
    const auto addRun = [&](std::size_t line) {
      block.runs.push_back(
          {static_cast<std::uint32_t>(line), static_cast<std::uint32_t>(block.kinds.size())});
    };
    for (std::size_t index = 0; index < some.size(); ++index) {
      row.clear();
      if (!some[index].isComment()) {
        scanCells(
            some[index].text, dialect,
            [&](const char* start, const char* end) { return endOfPlainNumber(start, end, dialect.decimal); },
            [&] { row.push_back(Cell::Kind::number); },
            [&](std::string_view text) { row.push_back(dialect.parse(text).kind); });
      }
      if (index > 0 && std::ranges::equal(row, Kinds(block.kinds).subspan(block.runs.back().cell))) continue;
      addRun(index);
      block.kinds.insert(block.kinds.end(), row.begin(), row.end());
    }
    addRun(some.size());
    blocks_[piece] = block;  // A copy, which has no spare capacity.
  });
}

Kinds Grid::kinds(std::size_t position) const {
  const Block& block = std::ranges::upper_bound(blocks_, position, {}, &Block::start)[-1];
  const auto after = std::ranges::upper_bound(block.runs, position - block.start, {}, &Run::line);
  return block.kindsOf(after - block.runs.begin() - 1);
}

}  // namespace td::table
