#include "plugins/formats/table/text/dialect.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td::table {
namespace {

// Where two fit a line equally, the one less likely to stand inside a cell wins.
constexpr std::array delimiters{'\t', ';', '|', ',', blanks};

/// The digits in cells that begin as a number does and are none: the sign of a wrong dialect.
std::int64_t brokenDigits(const Row& row) {
  std::int64_t broken = 0;
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    const std::string_view text = row.texts[index];
    if (row.cells[index].kind == Cell::Kind::text && !isLetter(text[0]))
      broken += std::ranges::count_if(text, isDigit);
  }
  return broken;
}

char detectDelimiter(const std::vector<Line>& sample, std::string_view decimals, bool interpret) {
  std::array<std::int64_t, delimiters.size()> votes{};
  Row row;
  for (const Line& line : sample) {
    std::int64_t fewestBroken = std::numeric_limits<std::int64_t>::max();
    std::size_t best = 0;
    std::int64_t weight = 0;
    for (std::size_t index = 0; index < delimiters.size(); ++index) {
      if (delimiters[index] != blanks && line.text.find(delimiters[index]) == npos) continue;
      for (const char decimal : decimals) {
        if (decimal == delimiters[index] && line.text.find('"') == npos) continue;
        row.read(line.text, {delimiters[index], decimal, interpret});
        if (row.values() == 0 || brokenDigits(row) >= fewestBroken) continue;
        fewestBroken = brokenDigits(row);
        best = index;
        // A row of numbers outweighs many lines of prose.
        weight = row.values() * (row.count(Cell::Kind::text) == 0 ? 100 : 1);
      }
    }
    votes[best] += weight;
  }
  return delimiters[std::ranges::max_element(votes) - votes.begin()];
}

char detectDecimal(const std::vector<Line>& sample, char delimiter) {
  std::int64_t leadOfPoint = 0;
  std::optional<std::pair<std::int64_t, std::string>> twoReadings;
  // Beside semicolons, 1.200 in a column that otherwise has whole numbers may well be twelve hundred.
  std::map<std::size_t, std::pair<std::int64_t, std::string>> pointed;
  std::set<std::size_t> withWholeNumbers;
  Row withPoint;
  Row withComma;
  for (const Line& line : sample) {
    withPoint.read(line.text, {delimiter, '.', false});
    withComma.read(line.text, {delimiter, ',', false});
    leadOfPoint += withPoint.values() - withComma.values();
    for (std::size_t index = 0; index < withPoint.cells.size(); ++index) {
      if (withPoint.cells[index].kind != Cell::Kind::number ||
          withComma.cells[index].kind != Cell::Kind::number)
        continue;
      const std::string_view text = withPoint.texts[index];
      if (text.find(',') != npos && !twoReadings) twoReadings.emplace(line.number, text);
      if (text.find('.') != npos) pointed.try_emplace(index, line.number, text);
      if (text.find_first_of(".,") == npos && withPoint.cells[index].real != 0)
        withWholeNumbers.insert(index);
    }
  }
  if (leadOfPoint != 0) return leadOfPoint < 0 ? ',' : '.';
  if (delimiter == ';' && twoReadings) return ',';  // That is why a file has semicolons.
  for (const auto& [column, example] : pointed) {
    if (delimiter == ';' && withWholeNumbers.contains(column)) twoReadings = example;
  }
  if (!twoReadings) return '.';
  throw FileError(settledBy("decimal"),
                  R"(line {}: {} may be a fraction or grouped thousands; give decimal="," or decimal=".")",
                  twoReadings->first, literal(twoReadings->second));
}

/// Whether lines such as "1,5" are one column with a decimal comma, and not two of whole numbers.
bool isOneColumn(const Text& lines, const std::vector<Line>& sample, const Progress& progress) {
  const auto fits = [](const Line& line) {
    const std::string_view text = trimmed(line.text);
    return parseCell(text, ',').kind == Cell::Kind::number && text.find_first_of(". ") == npos;
  };
  if (sample.empty() || !fits(sample.back())) return false;  // Spares a pass over every line.
  std::size_t first = 0;
  while (first + 1 < lines.size() && !fits(lines[first])) ++first;
  const std::int64_t firstNumber = lines[first].number;
  if (!std::ranges::all_of(sample, [&](const Line& line) { return line.number < firstNumber || fits(line); }))
    return false;
  if (first > 0 && lines[first - 1].text.find(',') != npos) return false;  // A header with two names.
  const bool hasHeader = first > 0 && !lines[first - 1].isComment();
  const bool unlikeWholeNumbers = std::ranges::any_of(sample, [&](const Line& line) {
    const std::string_view text = trimmed(line.text);
    const auto comma = text.find(',');
    return fits(line) &&
           (comma == npos || text.starts_with("-0,") || (text.size() > comma + 2 && text[comma + 1] == '0'));
  });
  if (unlikeWholeNumbers) return true;
  progress.warn(
      Code::guessed,
      hasHeader
          ? R"(read as one column with decimal commas, as the header has one name; delimiter="," gives two)"
          : R"(read as two columns of whole numbers; decimal="," gives one with decimal commas)",
      "delimiter");
  return hasHeader;
}

}  // namespace

void Row::read(std::string_view line, Dialect dialect) {
  splitCells(line, dialect.delimiter, texts);
  cells.resize(texts.size());
  std::ranges::transform(texts, cells.begin(), [&](std::string_view text) { return dialect.parse(text); });
}

std::int64_t Row::count(Cell::Kind kind) const {
  return std::ranges::count(cells, kind, &Cell::kind);
}

std::int64_t Row::values() const {
  return std::ranges::count_if(cells, &Cell::isValue);
}

Dialect detectDialect(const Text& text, const Arguments& options, const Progress& progress) {
  const Value& givenDelimiter = options.at("delimiter");
  const Value& givenDecimal = options.at("decimal");
  const std::vector<Line> sample = text.sample();
  const bool interpret = options.at("interpret").boolean();
  const char delimiter =
      givenDelimiter.isNone()
          ? detectDelimiter(sample, givenDecimal.isNone() ? ".," : givenDecimal.text(), interpret)
          : givenDelimiter.text()[0];
  if (!givenDecimal.isNone()) return {delimiter, givenDecimal.text()[0], interpret};
  if (givenDelimiter.isNone() && delimiter == ',' && isOneColumn(text, sample, progress))
    return {noDelimiter, ',', interpret};
  return {delimiter, detectDecimal(sample, delimiter), interpret};
}

}  // namespace td::table
