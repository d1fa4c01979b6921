#include "plugins/formats/table/text/lines.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "plugins/formats/table/text/cell.h"

namespace td::table {
namespace {

constexpr std::string_view cellEdges = ",;\t| \r\n";

/// The quote that closes the cell opened at `opening`, or npos if that is only a stray quote.
std::size_t closingQuote(std::string_view text, std::size_t opening) {
  const std::string_view near = text.substr(0, opening + longestQuotedCell);
  // Cells are short, so a plain loop beats a search.
  for (std::size_t quote = opening + 1; quote < near.size(); ++quote) {
    if (text[quote] != '"') continue;
    if (quote + 1 == text.size() || isEdge(text[quote + 1])) return quote;
    if (text[++quote] != '"') break;
  }
  return npos;
}

/// Where a row of numbers ends in "# remark", the row alone. `mark` is the place of its first "#".
std::string_view withoutRemark(std::string_view line, std::size_t mark) {
  const std::string_view row = trimmed(line.substr(0, mark));
  const bool spaced = !row.empty() && row.end() < line.begin() + mark;
  const bool remark = spaced && isDigit(row.back()) && !isLetter(row[0]) && row.find('"') == npos &&
                      line.substr(mark, 2) == "# " && line.find('\t', mark) == npos;
  return remark ? line.substr(0, row.end() - line.begin()) : line;
}

/// Finds each next place of one character. It looks at no byte twice, and at many at a time.
class Finder {
 public:
  Finder(std::string_view text, char wanted) : text_(text), wanted_(wanted), found_(text.find(wanted)) {}

  std::size_t from(std::size_t position) {
    if (found_ >= position) return found_;
    const bool close =
        position + 1 < text_.size() && text_[position + 1] == wanted_ && text_[position] != wanted_;
    found_ = close ? position + 1 : text_.find(wanted_, position);  // As between two quoted cells.
    return found_;
  }

 private:
  std::string_view text_;
  char wanted_;
  std::size_t found_;
};

}  // namespace

bool isEdge(char character) {
  return std::ranges::any_of(cellEdges, [&](char edge) { return edge == character; });
}

bool isSpreadsheetError(std::string_view cell) {
  constexpr std::array<std::string_view, 7> errors{"#N/A",  "#DIV/0!", "#VALUE!", "#NUM!",
                                                   "#REF!", "#NAME?",  "#NULL!"};
  return std::ranges::count(errors, cell) > 0;
}

bool Line::isComment() const {
  if (!text.empty() && (isDigit(text[0]) || text[0] == '-')) return false;
  const std::string_view content = trimmed(text);
  if (isSpreadsheetError(content.substr(0, content.find_first_of(cellEdges)))) return false;
  return content.starts_with('#') || content.starts_with('%') || content.starts_with("//");
}

bool isFilled(std::string_view line) {
  if (!line.empty() && isDigit(line.back())) return true;
  // A lone pair of quotes is how a table of one column holds an empty cell. Some old programs end with 0x1a.
  return line == R"("")" || trimmed(line).find_first_not_of(",;\t| \"\x1a") != npos;
}

Split splitLines(std::string_view text, std::int64_t firstNumber, LineRange wanted, bool isWhole,
                 std::vector<Line>& lines) {
  lines.clear();
  Finder feeds(text, '\n');
  Finder returns(text, '\r');
  Finder quotes(text, '"');
  Finder marks(text, '#');
  const auto lineEnd = [&](std::size_t from) {
    return std::min({feeds.from(from), returns.from(from), text.size()});
  };
  std::size_t start = 0;
  std::int64_t number = firstNumber;
  for (; start < text.size() && number <= wanted.last; ++number) {
    const std::int64_t first = number;
    std::size_t end = lineEnd(start);
    for (std::size_t quote = quotes.from(start); quote < end; quote = quotes.from(quote + 1)) {
      if (quote > start && !isEdge(text[quote - 1])) continue;
      if (const auto closing = closingQuote(text, quote); closing != npos) {
        if (closing > end) {
          number += std::count(text.begin() + quote, text.begin() + closing, '\n');
          end = lineEnd(closing);
        }
        quote = closing;
      }
    }
    // The margin lets a quoted cell close.
    if (!isWhole && end + longestQuotedCell >= text.size()) return {start, first};
    std::string_view line = text.substr(start, end - start);
    if (marks.from(start) < end) line = withoutRemark(line, marks.from(start) - start);
    if (first > wanted.skipped && isFilled(line)) lines.push_back({line, first});
    start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return {std::min(start, text.size()), number};
}

std::string_view nextCell(std::string_view line, char delimiter, std::size_t& start) {
  while (start < line.size() && (line[start] == ' ' || (delimiter == blanks && line[start] == '\t'))) ++start;
  const auto closing = start < line.size() && line[start] == '"' ? closingQuote(line, start) : npos;
  const auto from = closing == npos ? start : closing;
  const auto end = std::min(
      delimiter == blanks ? line.find_first_of(" \t", from) : line.find(delimiter, from), line.size());
  std::string_view cell = trimmed(line.substr(start, end - start));
  if (closing != npos && cell.size() == closing + 1 - start) cell = trimmed(cell.substr(1, cell.size() - 2));
  start = end + 1;
  return cell;
}

void splitCells(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  cells.clear();
  if (delimiter == blanks) line = trimmed(line);
  for (std::size_t start = 0; start <= line.size();) cells.push_back(nextCell(line, delimiter, start));
}

std::string_view firstCell(std::string_view line, char delimiter) {
  std::size_t start = 0;
  return nextCell(delimiter == blanks ? trimmed(line) : line, delimiter, start);
}

std::string nameFrom(std::string_view cell) {
  std::string name;
  for (std::size_t index = 0; index < cell.size(); ++index) {
    const bool blank = static_cast<unsigned char>(cell[index]) <= ' ';
    if (!blank || !name.ends_with(' ')) name += blank ? ' ' : cell[index];
    if (cell.substr(index, 2) == "\"\"") ++index;
  }
  // As in a spreadsheet, an apostrophe keeps as text what would be taken for a formula or a value.
  if (name.starts_with('\'') && (name.find_first_of("=+-@") == 1 ||
                                 parseCell(std::string_view(name).substr(1), '.').kind != Cell::Kind::text))
    name.erase(0, 1);
  return name;
}

}  // namespace td::table
