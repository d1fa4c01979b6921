#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace td::table {

struct Line {
  std::string_view text;
  std::int64_t number;  ///< From 1, as an editor counts.

  bool isComment() const;
};

/// "#DIV/0!" and its kin, which are missing values and not comments.
bool isSpreadsheetError(std::string_view cell);

/// The lines that hold more than blanks and separators, with any line ends. A quoted cell may span several.
std::vector<Line> splitLines(std::string_view text, std::int64_t skipped, std::int64_t most);

inline constexpr char blanks = ' ';
inline constexpr char noDelimiter = '\n';

/// Trimmed, and without their enclosing quotes. The delimiter `blanks` means any run of spaces and tabs.
void splitCells(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

/// A cell as a name: doubled quotes are single again, and white space is one blank.
std::string nameFrom(std::string_view cell);

}  // namespace td::table
