#pragma once

#include "plugins/formats/table/body.h"
#include "plugins/formats/table/heading.h"

namespace td::table {

/// The name and unit of each column of `body`, from the lines above it; none if it has no header. A header
/// that is all numbers but for an empty first cell is taken out of the body.
std::vector<Heading> findHeader(const Grid& grid, Body& body, const Progress& progress);

}  // namespace td::table
