#include "plugins/formats/table/header.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/tensor/units/unit.h"
#include "plugins/formats/table/columns.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;
using Names = std::vector<std::string>;

bool isDash(std::string_view text) {
  return text == "-" || text == "–";
}

bool isFilledName(const std::string& name) {
  return !name.empty();
}

bool hasRepeats(Names names) {
  std::erase(names, "");
  return std::set(names.begin(), names.end()).size() < names.size();
}

/// A logger's "Avg" and "Max", or one remark under every name.
bool areRemarks(const Names& names) {
  const auto filled = std::ranges::count_if(names, isFilledName);
  const auto statistics = std::ranges::count_if(names, [](const std::string& name) {
    return isAmong(lowerCase(name), {"smp", "avg", "min", "max", "tot", "std", "wvc", "tmn", "tmx", "smm",
                                     "med", "cov", "hst"});
  });
  return 2 * statistics > filled ||
         (names.size() > 2 && names[0].empty() && std::ranges::count(names, names[1]) == filled);
}

/// Names that hold blanks themselves: a bracket belongs to the word before it, and wider gaps may part them.
Names splitAlignedNames(std::string_view line, std::size_t width) {
  std::vector<std::string_view> words;
  splitCells(line, blanks, words);
  if (words.size() <= width) return {words.begin(), words.end()};
  for (const bool byGaps : {false, true}) {
    Names names;
    for (std::size_t index = 0; index < words.size(); ++index) {
      const bool adjacent =
          index > 0 && words[index].data() == words[index - 1].end() + 1 && *words[index - 1].end() == ' ';
      if (!names.empty() && (isBracketed(words[index]) || (byGaps && adjacent))) {
        names.back().append(" ").append(words[index]);
      } else {
        names.emplace_back(words[index]);
      }
    }
    if (names.size() == width) return names;
  }
  return {};
}

class HeaderFinder {
 public:
  HeaderFinder(const Grid& grid, const Body& body, bool interpret)
      : grid_(grid), lines_(grid.lines), body_(body), dialect_(grid.dialect), interpret_(interpret) {
    width_ = body.columns.size();
    while (body.columns[width_ - 1] == Kind::missing) --width_;
  }

  /// The cells of a line, if it has one for each column and most of them are filled.
  Names namesOn(std::size_t position) const {
    Names names = cellsOn(position);
    if (lacksCorner(position, names)) names.insert(names.begin(), "");
    if (names.size() < width_) return {};
    std::size_t wanted = 0;
    std::size_t filled = 0;
    for (std::size_t index = width_ > 1 ? 1 : 0; index < width_; ++index) {
      wanted += body_.columns[index] != Kind::missing ? 1 : 0;
      filled += names[index].empty() ? 0 : 1;
    }
    if (2 * filled < wanted) return {};
    names.resize(body_.columns.size());
    return names;
  }

  /// The nearest line above `position` that could be a header. A comment counts only if no other line does.
  std::optional<std::size_t> above(std::size_t position) const {
    std::size_t plain = position;
    while (plain > 0 && grid_.kinds(plain - 1).empty()) --plain;
    if (plain > 0 && !namesOn(plain - 1).empty()) return plain - 1;
    if (plain < position && !namesOn(position - 1).empty()) return position - 1;
    return std::nullopt;
  }

  /// As in ",240,245" above "320,5.1,5.3": only the corner is empty, and the first column is complete.
  bool startsWithNumericHeader() const {
    const std::size_t first = body_.rows[0];
    const Kinds kinds = grid_.kinds(first);
    if (body_.rows.size() < 2 || body_.columns[0] == Kind::missing || !cornerOf(first).empty() ||
        namesOn(first).empty())
      return false;
    if (static_cast<std::size_t>(std::ranges::count_if(kinds, isValue)) + 1 !=
        (interpret_ ? width_ : kinds.size()))
      return false;
    bool complete = true;
    grid_.forEachRun([&](std::size_t start, std::size_t end, Kinds row) {
      for (std::size_t position = start;
           complete && !row.empty() && row[0] == Kind::missing && position < end; ++position)
        complete = position == first || !body_.rows.contains(position) || !cornerOf(position).empty();
    });
    return complete;
  }

  /// Whether such a line belongs to the header even under names, and is no row that lacks its first value.
  bool numbersItsColumns(std::size_t namesPosition) const {
    const Names numbers = namesOn(body_.rows[0]);
    if (!interpret_ || !areCoordinates(numbers)) return false;
    const std::vector<double> values = valuesAfterCorner(numbers);
    bool even = true;
    for (std::size_t index = 2; index < values.size(); ++index)
      even &= values[index] - values[index - 1] == values[1] - values[0];
    return hasRepeats(namesOn(namesPosition)) || (even && values.size() >= 8);
  }

  /// Rows of names, units and remarks, upwards from the table, where a plain header's two do not tell all.
  std::optional<std::vector<Heading>> stackedHeadings(const Progress& progress) const {
    constexpr std::size_t mostRemarks = 3;
    std::size_t position = body_.rows[0];
    Names units;
    bool statistics = false;
    for (std::size_t passed = 0; interpret_ && passed <= mostRemarks && position-- > 0; ++passed) {
      Names cells = cellsOn(position);
      if (grid_.kinds(position).empty() || width_ < 2) break;
      const bool whole = cells.size() >= width_;
      cells.resize(body_.columns.size());
      const bool sparse = namesOn(position).empty();
      const auto hasNamesAbove = [&](std::size_t rows) {
        return position >= rows && !namesOn(position - rows).empty() &&
               !hasValues(namesOn(position - rows), 1);
      };
      const bool underNames = hasNamesAbove(1);
      // The row of units between them may be nearly empty.
      if (passed == 0 && whole && position > 1 && areRemarks(cells) &&
          (underNames ? cells[0].empty() || areUnits(namesOn(position - 1))
                      : cells[0].empty() && hasNamesAbove(2) && cellsOn(position - 1).size() >= width_)) {
        statistics = true;
      } else if (units.empty() && whole && underNames && !hasValues(cells, width_) &&
                 (areUnits(cells) || (statistics && cornerOf(position) == "TS"))) {
        if (!sparse && passed == 0) break;
        units = std::move(cells);
      } else if (!sparse) {
        const bool fits = !hasValues(cells, width_) || areCoordinates(cells);
        return passed > 0 && fits ? std::optional(headingsOf(position, units, progress)) : std::nullopt;
      } else if (width_ <= 2 || !whole) {
        break;
      }
    }
    return std::nullopt;
  }

  std::vector<Heading> headings(std::size_t position, const Progress& progress) const {
    const Names names = namesOn(position);
    const auto upper = above(position);
    // Numbers may name columns, but not the first, nor under a row of names: that is a damaged first row.
    if (hasValues(names, 1) || (upper && hasValues(names, width_) && !hasValues(namesOn(*upper), width_) &&
                                !lines_[*upper].isComment())) {
      if (!lines_[position].isComment()) requireFit(lines_[position], body_, dialect_);
    }
    if (!upper || !areUnits(names)) return headingsOf(position, {}, progress);
    return headingsOf(*upper, names, Progress());
  }

 private:
  Names cellsOn(std::size_t position) const {
    const HeldLine line = lines_[position];
    std::string_view text = line.text;
    if (line.isComment()) text.remove_prefix(std::min(text.find_first_not_of("#%/ "), text.size()));
    Names names;
    if (dialect_.delimiter == blanks && body_.columns.size() > 1) {
      names = splitAlignedNames(text, width_);
    } else {
      std::vector<std::string_view> cells;
      splitCells(text, dialect_.delimiter == blanks ? noDelimiter : dialect_.delimiter, cells);
      names.assign(cells.begin(), cells.end());
    }
    for (std::string& name : names) name = nameFrom(name);
    return names;
  }

  std::string cornerOf(std::size_t position) const {
    return std::string(firstCell(lines_[position].text, dialect_.delimiter));
  }

  /// R leaves the corner out above row names. Where those are numbers, more must show that it is no title.
  bool lacksCorner(std::size_t position, const Names& names) const {
    if (names.size() + 1 != width_) return false;
    if (body_.columns[0] == Kind::text) return true;
    if (!interpret_ || body_.columns[0] != Kind::number || position + 1 != body_.rows[0] ||
        grid_.kinds(position).empty() || grid_.kinds(position + 1).size() < width_ ||
        hasValues(names, width_))
      return false;
    const auto isQuoted = [&](std::size_t line) { return lines_[line].text.starts_with('"'); };
    const bool counts =
        body_.rows.size() > 1 && cornerOf(body_.rows[0]) == "1" && cornerOf(body_.rows[1]) == "2";
    const bool whole = std::ranges::all_of(cornerOf(body_.rows[0]), isDigit);
    return whole && ((isQuoted(position) && isQuoted(body_.rows[0])) ||
                     (width_ > 2 && (counts || (position == 0 && dialect_.delimiter != blanks))));
  }

  bool hasValues(const Names& names, std::size_t count) const {
    return std::any_of(names.begin(),
                       names.begin() + static_cast<std::ptrdiff_t>(std::min({count, width_, names.size()})),
                       [&](const std::string& name) { return dialect_.parse(name).isValue(); });
  }

  std::vector<double> valuesAfterCorner(const Names& names) const {
    std::vector<double> values;
    for (std::size_t index = 1; index < std::min(width_, names.size()); ++index)
      values.push_back(dialect_.parse(names[index]).real);
    return values;
  }

  /// Several numbers in order after the corner, which a row of data would seldom be.
  bool areCoordinates(const Names& names) const {
    const std::vector<double> values = valuesAfterCorner(names);
    return values.size() >= 4 && risesOrFalls(values);
  }

  bool areUnits(const Names& names) const {
    const auto end = names.begin() + static_cast<std::ptrdiff_t>(width_);
    const auto units = std::count_if(names.begin(), end, [&](const std::string& text) {
      return isDash(text) || isBracketed(text) || isCommonUnit(text) ||
             (interpret_ && (isKnownUnit(text) || isAmong(text, {"TS", "RN", "Sequence"})));
    });
    return 2 * units >= std::count_if(names.begin(), end, isFilledName) + (width_ > 2 ? 0 : 1) ||
           (width_ > 1 && Unit(withoutBrackets(names[0])).inSeconds());
  }

  std::vector<Heading> headingsOf(std::size_t position, const Names& units, const Progress& progress) const {
    const Names names = namesOn(position);
    if (hasValues(names, width_) && !areCoordinates(names)) {
      progress.warn(
          Code::guessed,
          fmt::format("line {} holds numbers, and was read as the header; header=False turns that off",
                      lines_[position].number),
          "header");
    }
    const Names titles = position > 0 ? cellsOn(position - 1) : Names();
    std::vector<Heading> all;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const bool marked = index == 0 && names[0].starts_with(indexMark);
      Heading& heading =
          all.emplace_back(headingFrom(names[index].substr(marked ? indexMark.size() : 0), interpret_));
      heading.isMarkedAsIndex = marked;
      if (index < titles.size()) heading.title = titles[index];
      if (const std::string unit = units.empty() ? "" : withoutBrackets(units[index]);
          !unit.empty() && !isDash(unit)) {
        if (interpret_ && heading.unit != unit && !isKnownUnit(heading.unit)) heading.name = heading.text();
        heading.unit = unit;
      }
      // In capitals, "TIME (S)" still means seconds.
      if (endsInTime(heading.name) && Unit(lowerCase(heading.unit)).inSeconds())
        heading.unit = lowerCase(heading.unit);
    }
    all[0].namesRows = interpret_ && lacksCorner(position, cellsOn(position));
    return all;
  }

  const Grid& grid_;
  const Text& lines_;
  const Body& body_;
  Dialect dialect_;
  bool interpret_;
  std::size_t width_;
};

/// Sensors of one kind differ only in their numbers.
void restoreSerialsOfTwins(std::vector<Heading>& header) {
  std::map<std::string, int> counts;
  for (const Heading& heading : header) ++counts[heading.name];
  for (Heading& heading : header) {
    if (!heading.serial.empty() && counts[heading.name] > 1) heading.name += " " + heading.serial;
  }
}

}  // namespace

std::vector<Heading> findHeader(const Grid& grid, Body& body, const Progress& progress) {
  const bool marked =
      body.rows[0] > 0 &&
      firstCell(grid.lines[body.rows[0] - 1].text, grid.dialect.delimiter).starts_with(indexMark);
  const HeaderFinder finder(grid, body, grid.dialect.interpret && !marked);
  const std::size_t first = body.rows[0];
  const auto position = finder.above(first);
  auto header = finder.stackedHeadings(progress);
  if (!header && position) header = finder.headings(*position, progress);
  if ((!position || finder.numbersItsColumns(*position)) && finder.startsWithNumericHeader()) {
    std::vector<Heading> numbers = finder.headings(first, progress);
    body.rows.dropFirst();
    if (!header || !position) return numbers;
    // The numbers tell the columns apart where the names do not.
    if (header->at(1).name == header->at(2).name) {
      for (std::size_t index = 1; index < numbers.size(); ++index)
        header->at(index).name = numbers[index].name;
    }
  }
  if (header) restoreSerialsOfTwins(*header);
  return header.value_or(std::vector<Heading>());
}

}  // namespace td::table
