#include "plugins/formats/table/header.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/tensor/unit.h"
#include "plugins/formats/table/lines.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;
using Names = std::vector<std::string>;

bool isBracketed(std::string_view text) {
  return (text.starts_with('(') && text.ends_with(')')) || (text.starts_with('[') && text.ends_with(']'));
}

std::string withoutBrackets(std::string_view text) {
  return std::string(isBracketed(text) ? trimmed(text.substr(1, text.size() - 2)) : text);
}

bool isDash(std::string_view text) {
  return text == "-" || text == "–";
}

bool isTimeName(const std::string& name) {
  return lowerCase(name) == "t" || lowerCase(name).ends_with("time");
}

bool looksLikeUnit(const std::string& text) {
  return isDash(text) || isBracketed(text) || isCommonUnit(text);
}

/// "time (s)", "time [s]", and for time and frequency also "time/s" and "time_s".
Heading headingFrom(const std::string& text) {
  const auto opening = text.ends_with(']') ? text.rfind('[') : text.find('(');
  if (opening != npos && opening > 0 && isBracketed(std::string_view(text).substr(opening))) {
    return {std::string(trimmed(std::string_view(text).substr(0, opening))),
            withoutBrackets(text.substr(opening))};
  }
  if (const auto mark = text.find_last_of("/_"); mark != npos) {
    const std::string name(trimmed(std::string_view(text).substr(0, mark)));

    const Unit unit(std::string_view(text).substr(mark + 1));
    if ((unit.inSeconds() && isTimeName(name)) || (unit.inHertz() && lowerCase(name).starts_with('f'))) {
      return {name, unit.text()};
    }
  }
  return {text, ""};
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
  HeaderFinder(const std::vector<Line>& lines, const Body& body, Dialect dialect)
      : lines_(lines), body_(body), dialect_(dialect) {
    width_ = body.columns.size();
    while (body.columns[width_ - 1] == Kind::missing) --width_;
  }

  /// The cells of a line, if it has one for each column and most of them are filled.
  Names namesOn(std::size_t position) const {
    std::string_view text = lines_[position].text;
    if (lines_[position].isComment())
      text.remove_prefix(std::min(text.find_first_not_of("#%/ "), text.size()));
    Names names;
    if (dialect_.delimiter == blanks && body_.columns.size() > 1) {
      names = splitAlignedNames(text, width_);
    } else {
      std::vector<std::string_view> cells;
      splitCells(text, dialect_.delimiter == blanks ? noDelimiter : dialect_.delimiter, cells);
      names.assign(cells.begin(), cells.end());
    }
    // R leaves the corner out above row names.
    if (names.size() + 1 == width_ && body_.columns[0] == Kind::text) names.insert(names.begin(), "");
    if (names.size() < width_) return {};
    std::size_t wanted = 0;
    std::size_t filled = 0;
    for (std::size_t index = width_ > 1 ? 1 : 0; index < width_; ++index) {
      wanted += body_.columns[index] != Kind::missing ? 1 : 0;
      filled += names[index].empty() ? 0 : 1;
    }
    if (2 * filled < wanted) return {};
    names.resize(body_.columns.size());
    for (std::string& name : names) name = nameFrom(name);
    return names;
  }

  /// The nearest line above `position` that could be a header. A comment counts only if no other line does.
  std::optional<std::size_t> above(std::size_t position) const {
    std::size_t plain = position;
    while (plain > 0 && lines_[plain - 1].isComment()) --plain;
    if (plain > 0 && !namesOn(plain - 1).empty()) return plain - 1;
    if (plain < position && !namesOn(position - 1).empty()) return position - 1;
    return std::nullopt;
  }

  bool hasValues(const Names& names, std::size_t count) const {
    return std::any_of(names.begin(),
                       names.begin() + static_cast<std::ptrdiff_t>(std::min({count, width_, names.size()})),
                       [&](const std::string& name) { return parseCell(name, dialect_.decimal).isValue(); });
  }

  /// Several rising numbers after the corner, which a row of data would seldom be.
  bool areCoordinates(const Names& names) const {
    std::vector<double> values;
    for (std::size_t index = 1; index < width_; ++index)
      values.push_back(parseCell(names[index], dialect_.decimal).real);
    return values.size() >= 4 && std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
  }

  bool areUnits(const Names& names) const {
    const auto end = names.begin() + static_cast<std::ptrdiff_t>(width_);
    const auto filled =
        std::count_if(names.begin(), end, [](const std::string& name) { return !name.empty(); });
    return 2 * std::count_if(names.begin(), end, looksLikeUnit) >= filled + (width_ > 2 ? 0 : 1) ||
           (width_ > 1 && Unit(withoutBrackets(names[0])).inSeconds());
  }

  std::vector<Heading> headings(std::size_t position, const Progress& progress) const {
    Names names = namesOn(position);
    Names units(names.size());
    const auto upper = above(position);
    // Numbers may name columns, but not the first, nor under a row of names: that is a damaged first row.
    if (hasValues(names, 1) || (upper && hasValues(names, width_) && !hasValues(namesOn(*upper), width_) &&
                                !lines_[*upper].isComment())) {
      if (!lines_[position].isComment()) requireFit(lines_[position], body_, dialect_);
    }
    if (upper && areUnits(names)) {
      units = std::exchange(names, namesOn(*upper));
    } else if (hasValues(names, width_) && !areCoordinates(names)) {
      progress.warn(
          fmt::format("line {} holds numbers, and was read as the header; header=False turns that off",
                      lines_[position].number));
    }
    std::vector<Heading> all;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const bool marked = index == 0 && names[0].starts_with(indexMark);
      Heading& heading = all.emplace_back(headingFrom(names[index].substr(marked ? indexMark.size() : 0)));
      heading.isMarkedAsIndex = marked;
      if (!units[index].empty() && !isDash(withoutBrackets(units[index])))
        heading.unit = withoutBrackets(units[index]);
      // In capitals, "TIME (S)" still means seconds.
      if (isTimeName(heading.name) && Unit(lowerCase(heading.unit)).inSeconds())
        heading.unit = lowerCase(heading.unit);
    }
    return all;
  }

 private:
  const std::vector<Line>& lines_;
  const Body& body_;
  Dialect dialect_;
  std::size_t width_;
};

/// As in ",240,245" above "320,5.1,5.3": only the corner is empty, and the first column is complete.
bool startsWithNumericHeader(const std::vector<Line>& lines, const Body& body, Dialect dialect) {
  Row row;
  row.read(lines[body.rows[0]].text, dialect);
  if (body.rows.size() < 2 || body.columns[0] == Kind::missing || !row.texts[0].empty() ||
      row.values() + 1 != std::ssize(row.cells)) {
    return false;
  }
  return std::all_of(body.rows.begin() + 1, body.rows.end(), [&](std::size_t position) {
    splitCells(lines[position].text, dialect.delimiter, row.texts);
    return !row.texts[0].empty();
  });
}

}  // namespace

std::string Heading::text() const {
  return unit.empty() ? name : name + " (" + unit + ")";
}

std::vector<Heading> findHeader(const std::vector<Line>& lines, Body& body, Dialect dialect,
                                const Progress& progress) {
  const HeaderFinder finder(lines, body, dialect);
  auto position = finder.above(body.rows[0]);
  if (!position && !finder.namesOn(body.rows[0]).empty() && startsWithNumericHeader(lines, body, dialect)) {
    position = body.rows[0];
    body.rows.erase(body.rows.begin());
  }
  return position ? finder.headings(*position, progress) : std::vector<Heading>();
}

}  // namespace td::table
