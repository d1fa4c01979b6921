#include "plugins/formats/table/grid.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <atomic>

#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "plugins/formats/table/reserve.h"

namespace td::table {

void Grid::Block::add(const Cell& cell, Parsed& row) {
  const bool moment = cell.kind == Cell::Kind::moment;
  kinds.push_back(cell.kind);
  reals.push_back(moment ? cell.moment.dayFirst : cell.real);
  if (moment) (cell.moment.hasDate ? row.dated : row.undated) = true;
  row.plain &= cell.unit.empty() && cell.kind != Cell::Kind::complex &&
               cell.moment.dayFirst == cell.moment.monthFirst && !(row.dated && row.undated);
}

/// What Row::read gives, without first looking for the end of each number. Gives up at a quoted cell
/// that is no plain number.
bool Grid::Block::addQuickly(std::string_view line, Dialect dialect, Parsed& row) {
  const bool aligned = dialect.delimiter == blanks;
  if (aligned) line = trimmed(line);
  const auto parts = [&](char character) {
    return character == dialect.delimiter || (aligned && character == '\t');
  };
  const fast_float::parse_options options(fast_float::chars_format::general, dialect.decimal);
  for (const char *start = line.data(), *end = start + line.size();;) {
    while (start < end && (*start == ' ' || (aligned && *start == '\t'))) ++start;
    const bool quoted = start < end && *start == '"';
    double value = 0;
    auto [stop, error] = fast_float::from_chars_advanced(start + (quoted ? 1 : 0), end, value, options);
    if (quoted && (error != std::errc() || stop == end || *stop != '"')) return false;
    if (quoted) ++stop;
    if (error == std::errc() && (stop == end || parts(*stop))) {
      kinds.push_back(Cell::Kind::number);
      reals.push_back(value);
    } else if (quoted) {
      return false;
    } else {
      stop = std::find_if(start, end, parts);
      add(parseCell(trimmed({start, stop}), dialect.decimal), row);
    }
    if (stop == end) return true;
    start = stop + 1;
  }
}

void Grid::parse(std::size_t first, std::size_t end, Block& block) {
  const std::size_t bytes = first == end ? 0 : lines[end - 1].text.end() - lines[first].text.begin();
  block.kinds.reserve(bytes / 4);
  block.reals.reserve(bytes / 4);
  Row row;
  for (std::size_t position = first; position < end; ++position) {
    if (lines[position].isComment()) continue;
    const std::size_t before = block.kinds.size();
    if (dialect.decimal == dialect.delimiter ||
        !block.addQuickly(lines[position].text, dialect, rows_[position])) {
      block.kinds.resize(before);
      block.reals.resize(before);
      row.read(lines[position].text, dialect);
      for (const Cell& cell : row.cells) block.add(cell, rows_[position]);
    }
    rows_[position].count = static_cast<std::uint32_t>(block.kinds.size() - before);
  }
  block.memory =
      std::make_unique<Reservation>(std::ssize(block.kinds) + bytesFor<double>(std::ssize(block.reals)));
  for (std::size_t position = first, cell = 0; position < end; cell += rows_[position++].count) {
    rows_[position].kinds = block.kinds.data() + cell;
    rows_[position].reals = block.reals.data() + cell;
  }
}

Grid::Grid(const std::vector<Line>& lines, Dialect dialect, const Progress& progress)
    : lines(lines),
      dialect(dialect),
      memory_(bytesFor<Parsed>(std::ssize(lines)) + bytesFor<Line>(std::ssize(lines))) {
  reserveMany(rows_, lines.size());
  rows_.resize(lines.size());
  constexpr std::ptrdiff_t bytesPerBlock = 1 << 18;
  std::vector<std::size_t> starts{0};
  for (std::size_t position = 1; position < lines.size(); ++position) {
    if (lines[position].text.data() - lines[starts.back()].text.data() > bytesPerBlock)
      starts.push_back(position);
  }
  blocks_.resize(starts.size());
  starts.push_back(lines.size());
  std::atomic<double> done = 0;
  parallelFor(std::ssize(blocks_), [&](std::int64_t index) {
    parse(starts[index], starts[index + 1], blocks_[index]);
    progress.report((done += 1) / static_cast<double>(blocks_.size()));
  });
}

}  // namespace td::table
