#pragma once

#include <string>

namespace td {

/// With an apostrophe before anything that a spreadsheet would run as a formula.
inline std::string inertCell(const std::string& text) {
  return text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
}

inline std::string quotedCell(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : text) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

}  // namespace td
