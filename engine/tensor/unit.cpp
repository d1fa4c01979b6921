#include "engine/tensor/unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <numbers>
#include <tuple>

#include "engine/base/text.h"

namespace td {
namespace {

using Factors = std::vector<Unit::Factor>;
constexpr std::array<std::string_view, 10> raisedDigits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};

constexpr std::string_view rootSign = "√";

/// Reads products, quotients and powers. A slash divides by the next factor alone.
class UnitParser {
 public:
  explicit UnitParser(std::string_view text) {
    for (std::string_view rest = text; !rest.empty();) plain_ += nextInPlainSpelling(rest);
    // "m s^-2" is a product, but "arb. units" is one name.
    if (plain_.find('^') != std::string::npos) stops_ += ' ';
  }

  std::optional<Factors> parse() {
    constexpr std::size_t longestUnit = 100;
    if (plain_.size() > longestUnit) return std::nullopt;
    Factors factors = product();
    if (failed_ || position_ < plain_.size()) return std::nullopt;
    return factors;
  }

 private:
  std::string nextInPlainSpelling(std::string_view& rest) {
    const auto skip = [&](std::string_view prefix) {
      const bool found = rest.starts_with(prefix);
      if (found) rest.remove_prefix(prefix.size());
      return found;
    };
    const std::string caret = raised_ ? "" : "^";
    raised_ = true;
    if (skip("⁻")) return caret + '-';
    for (int digit = 0; digit < 10; ++digit) {
      if (skip(raisedDigits[digit])) return caret + std::to_string(digit);
    }
    raised_ = false;
    if (skip("**")) return "^";
    if (skip("·") || skip("⋅")) return "*";
    std::string character(1, rest[0]);
    rest.remove_prefix(1);
    return character;
  }

  bool take(char character) {
    while (plain_[position_] == ' ') ++position_;
    if (plain_[position_] != character) return false;
    ++position_;
    return true;
  }

  Factors product() {
    Factors factors;
    do {
      const int sign = take('/') ? -1 : 1;
      if (sign > 0) take('*');
      const bool root = plain_.compare(position_, rootSign.size(), rootSign) == 0;
      if (root) position_ += rootSign.size();
      const Factors base = take('(') ? bracketed() : symbol();
      const double power = (root ? 0.5 : 1) * sign * exponent();
      for (const auto& factor : base) {
        failed_ |= std::abs(factor.exponent * power) > 99;
        factors.push_back({factor.symbol, factor.exponent * power});
      }
    } while (!failed_ && position_ < plain_.size() && plain_[position_] != ')');
    return failed_ ? Factors{} : factors;
  }

  Factors bracketed() {
    Factors inner = product();
    failed_ |= !take(')');
    return inner;
  }

  Factors symbol() {
    const auto end = std::min(plain_.find_first_of(stops_, position_), plain_.size());
    const std::string name(trimmed(std::string_view(plain_).substr(position_, end - position_)));
    position_ = end;
    failed_ |= name.empty() || name[0] == '.' || plain_[end] == '(';
    return name == "1" ? Factors{} : Factors{{name, 1}};
  }

  double exponent() {
    if (!take('^')) return 1;
    double power = 0;
    const char* end =
        std::from_chars(&plain_[position_], plain_.data() + plain_.size(), power, std::chars_format::fixed)
            .ptr;
    position_ = end - plain_.data();
    failed_ |= !std::isnormal(power);
    return power;
  }

  std::string plain_;
  std::string stops_ = "*/^()";
  std::size_t position_ = 0;
  bool raised_ = false;
  bool failed_ = false;
};

std::string spell(const std::string& symbol, double exponent, bool alone) {
  const bool compound = symbol.find_first_of(" */^(") != std::string::npos && !(alone && exponent == 1);
  std::string text = compound ? "(" + symbol + ")" : symbol;
  if (exponent == 1) return text;
  if (exponent == 0.5) return std::string(rootSign) + text;
  if (exponent != std::floor(exponent) || exponent > 99) return fmt::format("{}^{:.6g}", text, exponent);
  for (const char digit : std::to_string(static_cast<int>(exponent))) text += raisedDigits[digit - '0'];
  return text;
}

/// A product is spelled alike in whichever order it was made, and as is usual: V·A, N·m, and V²·mm with
/// the squared quantity first.
std::tuple<bool, std::ptrdiff_t, std::string_view> placeOf(const Unit::Factor& factor) {
  const std::string_view symbol = factor.symbol;
  constexpr std::array<std::string_view, 9> usual{"V", "W", "N", "Pa", "g", "m", "s", "A", "Hz"};
  const auto* found = std::ranges::find_if(usual, [&](std::string_view base) {
    return symbol.ends_with(base) && symbol.size() <= base.size() + std::string_view("µ").size();
  });
  return {std::abs(factor.exponent) <= 1, found == usual.end() ? -1 : found - usual.begin(), symbol};
}

std::optional<double> secondsIn(const std::string& symbol) {
  static const std::map<std::string, double> symbols{
      {"fs", 1e-15}, {"ps", 1e-12}, {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"μs", 1e-6},
      {"ms", 1e-3},  {"s", 1},      {"ks", 1e3},  {"h", 3600},  {"d", 86400},
  };
  // A year is the Julian one of 365.25 days.
  static const std::map<std::string, double> words{
      {"nanosecond", 1e-9}, {"microsecond", 1e-6}, {"usec", 1e-6},   {"millisecond", 1e-3},
      {"msec", 1e-3},       {"second", 1},         {"sec", 1},       {"minute", 60},
      {"min", 60},          {"hour", 3600},        {"hr", 3600},     {"day", 86400},
      {"week", 604800},     {"year", 31557600},    {"yr", 31557600},
  };
  if (symbols.contains(symbol)) return symbols.at(symbol);
  std::string word = lowerCase(symbol);
  if (word.ends_with('s')) word.pop_back();
  return words.contains(word) ? std::optional(words.at(word)) : std::nullopt;
}

}  // namespace

Unit::Unit(std::string_view text) : text_(trimmed(text)) {
  if (!text_.empty()) factors_ = product(UnitParser(text_).parse().value_or(Factors{{text_, 1}})).factors_;
}

Unit Unit::product(const Factors& factors) {
  Unit unit;
  for (const Factor& factor : factors) {
    const auto known = std::ranges::find(unit.factors_, factor.symbol, &Factor::symbol);
    if (known == unit.factors_.end()) {
      unit.factors_.push_back(factor);
    } else {
      known->exponent += factor.exponent;
    }
  }
  std::erase_if(unit.factors_, [](const Factor& factor) { return std::abs(factor.exponent) < 1e-9; });

  std::vector<std::string> above;
  std::vector<std::string> below;
  for (const auto& [symbol, exponent] : unit.factors_) {
    (exponent > 0 ? above : below).push_back(spell(symbol, std::abs(exponent), unit.factors_.size() == 1));
  }
  unit.text_ = above.empty() && !below.empty() ? "1" : join(above, "·");
  if (!below.empty()) unit.text_ += below.size() == 1 ? "/" + below[0] : "/(" + join(below, "·") + ")";
  return unit;
}

Unit Unit::operator*(const Unit& other) const {
  Factors factors = factors_;
  factors.insert(factors.end(), other.factors_.begin(), other.factors_.end());
  if (factors_.empty() || other.factors_.empty()) return product(factors);
  factors = product(factors).factors_;
  std::ranges::sort(factors, {}, placeOf);
  return product(factors);
}

Unit Unit::power(double exponent) const {
  Factors factors = factors_;
  for (Factor& factor : factors) factor.exponent *= exponent;
  return product(factors);
}

bool Unit::operator==(const Unit& other) const {
  return std::ranges::is_permutation(factors_, other.factors_);
}

std::optional<double> Unit::inSeconds() const {
  return factors_.size() == 1 && factors_[0].exponent == 1 ? secondsIn(factors_[0].symbol) : std::nullopt;
}

std::optional<double> Unit::inRadians() const {
  constexpr std::array radians{"rad", "radian", "radians"};
  constexpr std::array degrees{"deg", "degree", "degrees", "°", "degrees_east", "degrees_north"};
  const std::string symbol = lowerCase(text_);
  if (std::ranges::count(radians, symbol) > 0) return 1;
  if (std::ranges::count(degrees, symbol) > 0) return std::numbers::pi / 180;
  return std::nullopt;
}

std::optional<double> Unit::inHertz() const {
  static const std::map<std::string, double> symbols{
      {"mHz", 1e-3}, {"Hz", 1},    {"hz", 1},    {"hertz", 1},
      {"kHz", 1e3},  {"MHz", 1e6}, {"GHz", 1e9}, {"THz", 1e12},
  };
  if (empty()) return std::nullopt;
  if (symbols.contains(text_)) return symbols.at(text_);
  const auto period = power(-1).inSeconds();
  return period ? std::optional(1 / *period) : std::nullopt;
}

std::string quantityText(double value, const Unit& unit) {
  if (unit.text().starts_with("1/")) return fmt::format("{:g}{}", value, unit.text().substr(1));
  return fmt::format("{:g}{}{}", value, unit.empty() ? "" : " ", unit.text());
}

}  // namespace td
