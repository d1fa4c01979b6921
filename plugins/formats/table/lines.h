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

/// The filled lines after the `skipped` and up to the `last`, with any line ends. A quoted cell may span
/// several. `text` is shortened to what they and those before them take.
std::vector<Line> splitLines(std::string_view& text, std::int64_t skipped, std::int64_t last,
                             const Progress& progress);

inline constexpr char blanks = ' ';
inline constexpr char noDelimiter = '\n';

/// Trimmed, and without their enclosing quotes. The delimiter `blanks` means any run of spaces and tabs.
void splitCells(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

std::string_view firstCell(std::string_view line, char delimiter);

std::string quotedCell(std::string_view text);

/// A cell as a name: doubled quotes are single again, white space is one blank, and an apostrophe that
/// kept it from being a formula is gone.
std::string nameFrom(std::string_view cell);

}  // namespace td::table
