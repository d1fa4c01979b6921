#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/progress.h"

namespace td::table {

inline constexpr auto npos = std::string_view::npos;

struct Line {
  std::string_view text;
  std::int64_t number;  ///< From 1, as an editor counts.

  bool isComment() const;
};

/// "#DIV/0!" and its kin, which are missing values and not comments.
bool isSpreadsheetError(std::string_view cell);

inline constexpr std::size_t longestQuotedCell = 4096;

/// Whether a line holds more than blanks and separators.
bool isFilled(std::string_view line);

/// Whether a character may stand between cells or lines.
bool isEdge(char character);

struct LineRange {
  std::int64_t skipped;
  std::int64_t last;
};

struct Split {
  std::size_t length;  ///< Of the text that was used up.
  std::int64_t nextNumber;
};

/// Sets `lines` to the filled ones that are `wanted`, with any line ends. A quoted cell may span several.
/// Unless the text `isWhole`, it stops before a line that may go on beyond it.
Split splitLines(std::string_view text, std::int64_t firstNumber, LineRange wanted, bool isWhole,
                 std::vector<Line>& lines);

inline constexpr char blanks = ' ';
inline constexpr char noDelimiter = '\n';

/// Trimmed, and without their enclosing quotes. The delimiter `blanks` means any run of spaces and tabs.
void splitCells(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

/// The cell at `start`, which moves past it and its separator.
std::string_view nextCell(std::string_view line, char delimiter, std::size_t& start);

std::string_view firstCell(std::string_view line, char delimiter);

/// A cell as a name: doubled quotes are single again, white space is one blank, and an apostrophe that
/// kept it from being a formula is gone.
std::string nameFrom(std::string_view cell);

}  // namespace td::table
