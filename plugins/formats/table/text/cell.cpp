#include "plugins/formats/table/text/cell.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <string>

#include "engine/base/text.h"
#include "engine/tensor/units/unit.h"
#include "plugins/formats/table/text/lines.h"

namespace td::table {
namespace {

std::optional<double> plainNumber(std::string_view text, char decimal) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto [end, error] = fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

void replaceAll(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

/// Removes marks that group the whole part in threes, and leaves any that do not.
void removeGrouping(std::string& text, char decimal) {
  const std::size_t first = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  std::size_t at = text.find_first_not_of("0123456789", first);
  if (at == npos || at == first || at > first + 3 || text[first] == '0') return;
  const char mark = text[at];
  if (mark != (decimal == '.' ? ',' : '.') && mark != ' ' && mark != '\'') return;
  while (at < text.size() && text[at] == mark &&
         std::min(text.find_first_not_of("0123456789", at + 1), text.size()) == at + 4) {
    text.erase(at, 1);
    at += 3;
  }
}

std::optional<double> respelledNumber(std::string_view given, char decimal) {
  std::string text(given);
  if (text.size() > 2 && text.front() == '(' && text.back() == ')' && isDigit(text[1]))  // Accountants' minus
    text = "-" + text.substr(1, text.size() - 2);
  if (text.size() > 1 && text.back() == '-' && isDigit(text[0]))  // And that of old ledgers
    text = "-" + text.substr(0, text.size() - 1);
  replaceAll(text, "\u2212", "-");
  replaceAll(text, "\u2019", "'");
  for (const std::string_view space : {"\u00a0", "\u202f", "\u2009"}) replaceAll(text, space, " ");
  std::ranges::replace_if(
      text, [](char character) { return character == 'D' || character == 'd'; }, 'e');  // Fortran
  // Fortran leaves the letter out before an exponent of three digits.
  if (text.size() > 6 && text.find_last_of("+-") == text.size() - 4 && isDigit(text.end()[-5]) &&
      text.find(decimal) <= 2)
    text.insert(text.size() - 4, "e");
  removeGrouping(text, decimal);
  return plainNumber(text, decimal);
}

/// 1+2i as MATLAB writes it, or (1+2j) as NumPy does.
std::optional<Cell> complexNumber(std::string_view text, char decimal) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (!text.ends_with('i') && !text.ends_with('j')) return std::nullopt;
  std::string packed(text.substr(0, text.size() - 1));
  std::erase(packed, ' ');
  replaceAll(packed, "+-", "-");
  auto sign = packed.find_last_of("+-");
  if (sign != npos && sign > 1 && (packed[sign - 1] == 'e' || packed[sign - 1] == 'E'))
    sign = packed.find_last_of("+-", sign - 1);
  if (sign == npos) sign = 0;
  const auto real = sign == 0 ? 0.0 : plainNumber(std::string_view(packed).substr(0, sign), decimal);
  const auto imaginary = plainNumber(std::string_view(packed).substr(sign), decimal);
  if (!real || !imaginary) return std::nullopt;
  return Cell{Cell::Kind::complex, *real, *imaginary};
}

/// What instruments and older C libraries write for a reading beyond their range, or for none.
std::optional<Cell> instrumentSign(std::string_view text) {
  const double sign = text.starts_with('-') || text.starts_with("\u2212") ? -1 : 1;
  const std::string word =
      lowerCase(text.substr(text.starts_with("\u2212") ? 3 : (text[0] == '-' || text[0] == '+')));
  // Without its sign, "over" could be a name.
  const bool over =
      word.size() < text.size() && (word == "over" || word == "ol" || word == "ovld" || word == "overflow");
  if (over || word == "∞" || word.starts_with("1.#inf") ||
      (word.size() > 2 && text.find_first_not_of('+') == npos))
    return Cell{Cell::Kind::number, sign * std::numeric_limits<double>::infinity()};
  if (text == "NaT" || word.starts_with("1.#ind") || word.starts_with("1.#qnan")) return Cell{};
  return std::nullopt;
}

}  // namespace

bool isCommonUnit(std::string_view text) {
  constexpr std::array<std::string_view, 30> common{
      "v", "mv", "kv",  "volt", "volts", "a", "ma", "m", "mm", "cm",  "nm",  "µm",  "um",  "g",   "kg",
      "n", "pa", "kpa", "w",    "mw",    "k", "°c", "%", "db", "dbm", "deg", "rpm", "bar", "m/s", "counts"};
  const Unit unit(text);
  return unit.inSeconds() || unit.inHertz() || std::ranges::count(common, lowerCase(text)) > 0;
}

Cell parseCell(std::string_view text, char decimal, bool interpret) {
  using Kind = Cell::Kind;
  if (text.empty()) return {};
  if (const auto value = plainNumber(text, decimal)) return {Kind::number, *value};
  constexpr std::size_t longestValue = 80;
  if (text.size() > longestValue) return {Kind::text};
  // No number has a colon or begins as 2024-01 does, and a long log has a million such cells.
  const bool iso = text.size() >= 10 && isDigit(text[0]) && text[4] == '-' && text[7] == '-';
  if (iso || text.find(':') != npos) {
    if (const auto parsed = parseMoment(text)) return {.kind = Kind::moment, .moment = *parsed};
  }

  constexpr std::array<std::string_view, 9> missingWords{"na", "n/a", "<na>", "null", "none",
                                                         "-",  "--",  "–",    "—"};
  const std::string word = lowerCase(text);
  if (std::ranges::count(missingWords, word) > 0 || isSpreadsheetError(text)) return {};
  if (word == "true" || word == "false") return {Kind::number, word == "true" ? 1.0 : 0.0};
  if (const auto cell = interpret ? instrumentSign(text) : std::nullopt) return *cell;
  const bool notFinite = word.ends_with("nanj") || word.ends_with("infj");
  if (isLetter(text[0]) && !notFinite && std::ranges::none_of(text, isDigit)) return {Kind::text};
  if (const auto value = respelledNumber(text, decimal)) return {Kind::number, *value};
  if (const auto cell = complexNumber(text, decimal)) return *cell;
  if (const auto parsed = parseMoment(text)) return {.kind = Kind::moment, .moment = *parsed};
  const auto unitStart = text.ends_with('%') ? text.size() - 1 : text.rfind(' ');
  if (unitStart != npos && isCommonUnit(trimmed(text.substr(unitStart)))) {
    if (const auto value = respelledNumber(trimmed(text.substr(0, unitStart)), decimal)) {
      return {.kind = Kind::number, .real = *value, .unit = trimmed(text.substr(unitStart))};
    }
  }
  if (const auto parsed = interpret ? parseWordyMoment(text) : std::nullopt)
    return {.kind = Kind::moment, .moment = *parsed};
  return {Kind::text};
}

}  // namespace td::table
