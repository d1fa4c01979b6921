#include "plugins/formats/table/lines.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"

namespace td::table {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view cellEdges = ",;\t| \r\n";

/// The quote that closes the cell opened at `opening`, or npos if that is only a stray quote.
std::size_t closingQuote(std::string_view text, std::size_t opening) {
  constexpr std::size_t longestQuotedCell = 4096;
  const std::string_view near = text.substr(0, opening + longestQuotedCell);
  for (auto quote = near.find('"', opening + 1); quote != npos; quote = near.find('"', quote + 2)) {
    if (quote + 1 == text.size() || cellEdges.find(text[quote + 1]) != npos) return quote;
    if (text[quote + 1] != '"') break;
  }
  return npos;
}

}  // namespace

bool isSpreadsheetError(std::string_view cell) {
  constexpr std::array<std::string_view, 7> errors{"#N/A",  "#DIV/0!", "#VALUE!", "#NUM!",
                                                   "#REF!", "#NAME?",  "#NULL!"};
  return std::ranges::count(errors, cell) > 0;
}

bool Line::isComment() const {
  const std::string_view content = trimmed(text);
  if (isSpreadsheetError(content.substr(0, content.find_first_of(cellEdges)))) return false;
  return content.starts_with('#') || content.starts_with('%') || content.starts_with("//");
}

std::vector<Line> splitLines(std::string_view text, std::int64_t skipped, std::int64_t most) {
  std::vector<Line> lines;
  std::int64_t number = 1;
  for (std::size_t start = 0; start < text.size() && number - skipped <= most; ++number) {
    const std::int64_t first = number;
    std::size_t end = start;
    for (; end < text.size() && text[end] != '\n' && text[end] != '\r'; ++end) {
      if (text[end] != '"' || (end > start && cellEdges.find(text[end - 1]) == npos)) continue;
      if (const auto closing = closingQuote(text, end); closing != npos) {
        number += std::count(text.begin() + end, text.begin() + closing, '\n');
        end = closing;
      }
    }
    const std::string_view line = text.substr(start, end - start);
    // A lone pair of quotes is how a table of one column holds an empty cell. Some old programs end with
    // 0x1a.
    const bool filled = line == R"("")" || trimmed(line).find_first_not_of(",;\t| \"\x1a") != npos;
    if (first > skipped && filled) lines.push_back({line, first});
    start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return lines;
}

void splitCells(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  cells.clear();
  if (delimiter == blanks) line = trimmed(line);
  for (std::size_t start = 0; start <= line.size();) {
    while (start < line.size() && (line[start] == ' ' || (delimiter == blanks && line[start] == '\t')))
      ++start;
    const auto closing = start < line.size() && line[start] == '"' ? closingQuote(line, start) : npos;
    const auto from = closing == npos ? start : closing;
    const auto end = std::min(
        delimiter == blanks ? line.find_first_of(" \t", from) : line.find(delimiter, from), line.size());
    std::string_view cell = trimmed(line.substr(start, end - start));
    if (closing != npos && cell.size() == closing + 1 - start)
      cell = trimmed(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    start = end + 1;
  }
}

std::string nameFrom(std::string_view cell) {
  std::string name;
  for (std::size_t index = 0; index < cell.size(); ++index) {
    const bool blank = static_cast<unsigned char>(cell[index]) <= ' ';
    if (!blank || !name.ends_with(' ')) name += blank ? ' ' : cell[index];
    if (cell.substr(index, 2) == "\"\"") ++index;
  }
  return name;
}

}  // namespace td::table
