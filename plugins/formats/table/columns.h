#pragma once

#include "plugins/formats/table/body.h"
#include "plugins/formats/table/heading.h"

namespace td::table {

struct Column {
  std::size_t position;
  Cell::Kind kind;
  Heading heading;
  /// NaN where a cell is empty, and none for text or an empty column. Dates and clock times are in seconds.
  std::vector<double> values = {};
  std::vector<double> imaginary = {};
  std::vector<std::string> labels = {};  ///< For a first column of text.
  std::optional<bool> dayFirst = {};     ///< The reading that was taken, of dates that might have had two.
  std::string doubtAboutDay = {};        ///< Set where that reading is a guess which changes no step.
  double origin = 0;                     ///< Seconds since 1970 that its dates count from.
  bool clockOnly = false;
  bool hasZone = false;

  std::string title() const;
  bool holdsValues() const { return isValue(kind); }
};

using Columns = std::vector<Column>;

/// Throws FileError for a row whose cells cannot be placed, and for dates that have two readings.
Columns readColumns(const Grid& grid, const Body& body, const std::vector<Heading>& header,
                    const Value& givenDayFirst, const Progress& progress);

/// Whether no value is missing or repeated, and all go one way.
bool risesOrFalls(const std::vector<double>& values);

}  // namespace td::table
