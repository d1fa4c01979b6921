#include "plugins/formats/table/heading.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/tensor/units/unit.h"
#include "plugins/formats/table/text/cell.h"
#include "plugins/formats/table/text/lines.h"

namespace td::table {
namespace {

bool isKnownSymbol(std::string_view symbol) {
  if (symbol.size() > 1 && (symbol.ends_with('2') || symbol.ends_with('3'))) symbol.remove_suffix(1);
  if (symbol.ends_with('-')) symbol.remove_suffix(1);
  const std::string word = lowerCase(symbol);
  if (isCommonUnit(symbol) || symbol.starts_with("°") || symbol.starts_with("\ufffd") ||
      word.starts_with("db") ||
      isAmong(keyOf(word), {"degc",   "degf",       "degk",       "degree", "degrees", "degreesc", "celsius",
                            "kelvin", "rh",         "ppm",        "ppb",    "psi",     "psu",      "ntu",
                            "lux",    "cps",        "mph",        "au",     "torr",    "mmhg",     "amp",
                            "amps",   "ampere",     "watt",       "watts",  "newton",  "newtons",  "meter",
                            "meters", "microvolts", "millivolts", "strain", "unitless"}))
    return true;
  const auto isBase = [](std::string_view base) {
    return isAmong(base,
                   {"V", "A", "W", "N", "Nm",  "Pa",  "bar", "g",   "m",  "l",  "L",  "S",  "J",    "C",
                    "F", "K", "T", "Ω", "Ohm", "ohm", "mol", "rad", "eV", "lx", "Wh", "Ah", "Vrms", "Vpp"});
  };
  // Alone, these letters are more often names.
  if (isAmong(symbol, {"T", "F", "S", "L", "l", "J"})) return false;
  return isBase(symbol) ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{"p", "n", "u", "µ", "μ", "m", "c", "h", "k", "M", "G"},
             [&](std::string_view prefix) {
               return symbol.starts_with(prefix) && isBase(symbol.substr(prefix.size()));
             });
}

bool isSerialNumber(std::string_view text) {
  const auto digits = std::ranges::count_if(text, isDigit);
  const bool oneWord = text.find_first_of(" /^") == npos && !text.ends_with("000");
  return (digits >= 4 && oneWord) ||
         (digits > 0 && hasAnyOf(lowerCase(text), {"s/n", "sn:", "sn ", "serial", "#"}));
}

Heading parted(std::string_view name, std::string_view unit) {
  return {std::string(trimmed(name)), std::string(trimmed(unit))};
}

Heading plainHeadingFrom(std::string_view text) {
  const auto opening = text.ends_with(']') ? text.rfind('[') : text.find('(');
  if (opening != npos && opening > 0 && isBracketed(text.substr(opening)))
    return parted(text.substr(0, opening), withoutBrackets(text.substr(opening)));
  if (const auto mark = text.find_last_of("/_"); mark != npos) {
    Heading heading = parted(text.substr(0, mark), text.substr(mark + 1));
    const Unit unit(heading.unit);
    if ((unit.inSeconds() && endsInTime(heading.name)) ||
        (unit.inHertz() && lowerCase(heading.name).starts_with('f')))
      return heading;
  }
  return {std::string(text), ""};
}

/// For a name that does not end in a bracketed unit.
Heading withLooseUnit(std::string_view text) {
  if (isKnownUnit(text) && text.find(',') == npos) {
    // Shorter ones, and "day" or "year", are as often names.
    const auto seconds = Unit(text).inSeconds();
    const bool spelledOut = seconds ? text.size() > 1 && (*seconds <= 1 || text.ends_with('s'))
                                    : lowerCase(text).starts_with("volt");
    return parted(text, spelledOut ? text : "");
  }
  for (const std::string_view mark : {",", "/", " in "}) {
    const auto place = text.find(mark);
    if (place != npos && place > 0 && isKnownUnit(trimmed(text.substr(place + mark.size()))))
      return parted(text.substr(0, place), text.substr(place + mark.size()));
  }
  const auto opening = text.find_first_of("([");
  const auto closing = text.find_first_of(")]", opening);
  if (closing == npos || opening == 0 || !isKnownUnit(text.substr(opening + 1, closing - opening - 1)))
    return parted(text, "");
  Heading heading = parted(text.substr(0, opening), text.substr(opening + 1, closing - opening - 1));
  const std::string_view rest = trimmed(text.substr(closing + 1));
  if (isSerialNumber(rest)) {
    heading.serial = rest;
  } else if (!rest.empty()) {
    heading.name.append(" ").append(rest);
  }
  return heading;
}

}  // namespace

bool isBracketed(std::string_view text) {
  return (text.starts_with('(') && text.ends_with(')')) || (text.starts_with('[') && text.ends_with(']'));
}

std::string withoutBrackets(std::string_view text) {
  return std::string(isBracketed(text) ? trimmed(text.substr(1, text.size() - 2)) : text);
}

std::string keyOf(std::string_view name) {
  std::string key = lowerCase(name);
  std::erase_if(key, [](char character) { return !isLetter(character) && !isDigit(character); });
  return key;
}

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool hasAnyOf(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != npos; });
}

bool endsInTime(const std::string& name) {
  return lowerCase(name) == "t" || lowerCase(name).ends_with("time");
}

bool isKnownUnit(std::string_view text) {
  const Unit unit(text);
  return !unit.factors().empty() && std::ranges::all_of(unit.factors(), isKnownSymbol, &Unit::Factor::symbol);
}

std::string Heading::text() const {
  return unit.empty() ? name : name + " (" + unit + ")";
}

void Heading::adopt(const std::string& statedUnit) {
  if (statedUnit.empty() || unit == statedUnit || isKnownUnit(unit)) return;
  name = text();
  unit = statedUnit;
}

Heading headingFrom(const std::string& text, bool interpret) {
  Heading heading = plainHeadingFrom(text);
  if (!interpret) return heading;
  if (heading.unit.empty()) return withLooseUnit(text);
  // Of "Temp (°C) (S/N 1234)", the last bracket alone is the number.
  const auto opening = std::min(text.rfind(text.back() == ']' ? '[' : '('), text.size());
  const std::string last = withoutBrackets(std::string_view(text).substr(opening));
  if (opening == 0 || !isSerialNumber(last)) return heading;
  heading = withLooseUnit(trimmed(std::string_view(text).substr(0, opening)));
  if (heading.unit.empty()) return {text, ""};
  heading.serial = last;
  return heading;
}

}  // namespace td::table
