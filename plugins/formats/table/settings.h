#pragma once

#include "plugins/formats/table/text/dialect.h"

namespace td::table {

/// So many lines are searched at the top of a file, and again just above its table.
inline constexpr std::size_t mostLinesOfSettings = 200;

/// What the lines above and beside a table state about it.
struct Settings {
  std::optional<double> step;  ///< From row to row, in `axisUnit`, or in seconds if that is empty or a time.
  std::optional<double> start;
  bool stepsDiffer = false;  ///< Several were stated, so `step` is not set.
  std::string axisUnit;
  std::vector<std::string> units;  ///< One for all channels, or one for each.
  std::vector<std::string> names;
  std::optional<double> zone;
  std::string words;  ///< All of the text, in lower case.
};

/// A setting is a known name and its value, after it on the line or under it in the next.
Settings readSettings(const std::vector<std::string>& lines, Dialect dialect);

}  // namespace td::table
