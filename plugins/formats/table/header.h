#pragma once

#include "plugins/formats/table/body.h"

namespace td::table {

struct Heading {
  std::string name;
  std::string unit;

  /// "name (unit)".
  std::string text() const;
};

/// The name and unit of each column of `body`, from the lines above it; none if it has no header. A header
/// that is all numbers but for an empty first cell is taken out of the body.
std::vector<Heading> findHeader(const std::vector<Line>& lines, Body& body, Dialect dialect,
                                const Progress& progress);

}  // namespace td::table
