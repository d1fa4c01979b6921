#pragma once

#include "plugins/formats/table/grid.h"

namespace td::table {

/// Consecutive rows in which no column changes between text and values.
struct Body {
  std::vector<std::size_t> rows;    ///< Positions among the lines.
  std::vector<Cell::Kind> columns;  ///< `missing` for one that is empty throughout.
  std::int64_t values = 0;
};

/// The one rule for finding the table: it is the body with the most values. What lies above it is titles and
/// settings. Throws FileError if there is none, or if a damaged row or a second table would be lost, and
/// warns of anything below it.
Body findBody(const Grid& grid, const Progress& progress);

/// Throws FileError, naming the first cell of `line` that is not what its column holds.
void requireFit(const Line& line, const Body& body, Dialect dialect);

}  // namespace td::table
