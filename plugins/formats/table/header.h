#pragma once

#include "plugins/formats/table/body.h"

namespace td::table {

/// Before the first name of a header, it makes that column the row axis whatever its values are.
inline constexpr std::string_view indexMark = "index: ";

struct Heading {
  std::string name;
  std::string unit;
  bool isMarkedAsIndex = false;

  /// "name (unit)".
  std::string text() const;
};

/// The name and unit of each column of `body`, from the lines above it; none if it has no header. A header
/// that is all numbers but for an empty first cell is taken out of the body.
std::vector<Heading> findHeader(const std::vector<Line>& lines, Body& body, Dialect dialect,
                                const Progress& progress);

}  // namespace td::table
