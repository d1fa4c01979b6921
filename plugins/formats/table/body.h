#pragma once

#include "plugins/formats/table/text/grid.h"

namespace td::table {

/// Rising positions among the lines, most of which follow one another.
class Rows {
 public:
  void add(std::size_t first, std::size_t count);
  void dropFirst();

  std::size_t size() const { return size_; }
  std::size_t operator[](std::size_t index) const;
  std::size_t back() const { return (*this)[size_ - 1]; }
  std::size_t countBefore(std::size_t position) const;
  bool contains(std::size_t position) const { return countBefore(position + 1) > countBefore(position); }

 private:
  struct Stretch {
    std::size_t first;
    std::size_t count;
    std::size_t before;
  };
  std::vector<Stretch> stretches_;
  std::size_t size_ = 0;
};

/// Consecutive rows in which no column changes between text and values.
struct Body {
  Rows rows;
  std::vector<Cell::Kind> columns;  ///< `missing` for one that is empty throughout.
  std::int64_t values = 0;
  std::int64_t resumedAt = 0;  ///< The first line at which it goes on after a repeat of its whole heading.
};

/// The one rule for finding the table: it is the body with the most values. What lies above it is titles and
/// settings. Throws FileError if there is none, or if a damaged row or a second table would be lost, and
/// warns of anything below it.
Body findBody(const Grid& grid, const Progress& progress);

/// Throws FileError, naming the first cell of `line` that is not what its column holds.
void requireFit(const Line& line, const Body& body, Dialect dialect);

}  // namespace td::table
