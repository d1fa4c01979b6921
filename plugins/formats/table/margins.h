#pragma once

#include "plugins/formats/table/grid.h"

namespace td::table {

/// Settings beside the numbers are columns at either side that begin with names, hold something only beside
/// a name, and end before the table does. If there are such, warns and returns the lines without them.
std::optional<std::vector<Line>> withoutMargins(const Grid& grid, const Progress& progress);

}  // namespace td::table
