#pragma once

#include "plugins/formats/table/text/grid.h"

namespace td::table {

struct Margins {
  Text table;  ///< The lines without them.
  std::vector<std::string> settings = {};
};

/// Settings beside the numbers are columns at either side that begin with names, hold something only beside
/// a name, and end before the table does. Warns if there are such.
std::optional<Margins> findMargins(const Grid& grid, const Progress& progress);

}  // namespace td::table
