#pragma once

#include "plugins/formats/table/header.h"

namespace td::table {

struct Column {
  std::size_t position;
  Cell::Kind kind;
  Heading heading;
  std::vector<double> values = {};  ///< NaN where a cell is empty. Dates and clock times are in seconds.
  std::vector<double> imaginary = {};
  std::vector<std::string> labels = {};  ///< For a first column of text.
  std::optional<bool> dayFirst = {};     ///< The reading that was taken, of dates that might have had two.
  bool clockOnly = false;

  std::string title() const;
};

/// Throws FileError for a row whose cells cannot be placed, and for dates that have two readings.
std::vector<Column> readColumns(const Grid& grid, const Body& body, const std::vector<Heading>& header,
                                const Value& dayFirst, const Progress& progress);

}  // namespace td::table
