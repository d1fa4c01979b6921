#include "engine/tensor/units/conversion.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numbers>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/tensor/kind.h"
#include "engine/tensor/units/known_units.h"

namespace td {
namespace {

/// One way to read a whole unit.
struct UnitReading {
  Meaning known{{}, 1};
  std::map<std::string, double> unknown = {};
};

/// The likeliest first.
std::vector<UnitReading> readingsOf(const Unit& unit) {
  constexpr std::size_t mostReadings = 16;
  std::vector<UnitReading> readings(1);
  for (const auto& [symbol, exponent] : unit.factors()) {
    const std::span<const Meaning> meanings = meaningsOf(symbol);
    std::vector<UnitReading> longer;
    for (UnitReading& reading : readings) {
      if (meanings.empty()) reading.unknown[symbol] = exponent;
      for (const Meaning& meaning : meanings) {
        if (longer.size() == mostReadings) break;
        Meaning& known = longer.emplace_back(reading).known;
        known.dimension = known.dimension.times(meaning.dimension, exponent);
        known.scale *= std::pow(meaning.scale, exponent);
        known.countsCycles |= meaning.countsCycles;
        if (unit.factors().size() == 1 && exponent == 1) known.zero = meaning.zero;
      }
    }
    if (!meanings.empty()) readings = std::move(longer);
  }
  return readings;
}

Rescaling scalingBy(double scale) {
  const auto isWhole = [](double value) { return std::abs(value - std::round(value)) < 1e-14 * value; };
  if (isWhole(scale)) return {std::round(scale)};
  return isWhole(1 / scale) ? Rescaling{1, std::round(1 / scale)} : Rescaling{scale};
}

std::optional<Rescaling> rescalingBetween(const Meaning& from, const Meaning& to, Zero zero) {
  Dimension excess = from.dimension / to.dimension;
  const double angles = std::exchange(excess.powers[Dimension::angle], 0);
  if (std::ranges::any_of(excess.powers, [](double power) { return std::abs(power) > 1e-9; })) return {};
  // A rate counts whole turns, so that 60 rpm is 1 Hz. Elsewhere a radian is 1, so that N·m·rpm is a power.
  Dimension besideTime = from.dimension;
  besideTime.powers[Dimension::angle] = 0;
  const bool isRate = std::exchange(besideTime.powers[Dimension::time], 0) != 0 && besideTime == Dimension();
  const bool inTurns = isRate || from.countsCycles || to.countsCycles;
  Rescaling found = scalingBy(from.scale / to.scale / (inTurns ? std::pow(2 * std::numbers::pi, angles) : 1));
  // Rounded, since 0 °C is exactly 32 °F.
  if (zero == Zero::counts && from.zero != to.zero)
    found.offset = std::round((from.zero - to.zero) / to.scale * 1e12) / 1e12;
  return found;
}

}  // namespace

std::optional<Rescaling> findRescaling(const Unit& from, const Unit& to, Zero zero) {
  if (from == to) return Rescaling();
  if (from.isRms() != to.isRms()) return {};
  if (from.isRms()) return findRescaling(from.withoutRms(), to.withoutRms(), Zero::cancels);
  if (const auto level = LevelScale::of(from), other = LevelScale::of(to); level && other) {
    const auto shared = level->in(other->reference.unit);
    if (!shared) return {};
    const double shift = other->perDecade * std::log10(shared->reference.number / other->reference.number);
    return Rescaling{.offset = zero == Zero::counts ? shift : 0};
  }
  const std::vector<UnitReading> targets = readingsOf(to);
  for (const UnitReading& source : readingsOf(from)) {
    for (const UnitReading& target : targets) {
      if (source.unknown != target.unknown) continue;
      if (const auto found = rescalingBetween(source.known, target.known, zero)) return found;
    }
  }
  return {};
}

Rescaling rescaling(const Unit& from, const Unit& to, Zero zero) {
  if (const std::optional<Rescaling> found = findRescaling(from, to, zero)) return *found;
  const auto named = [](const Unit& unit) { return unit.empty() ? "a plain number" : literal(unit.text()); };
  for (const Unit& unit : {from.withoutRms(), to.withoutRms()}) {
    if (unit.text().starts_with("dB")) break;
    for (const Unit::Factor& factor : unit.factors()) {
      if (meaningsOf(factor.symbol).empty())
        throw InputError("the units {} and {} differ, and {} is no unit that can be converted", named(from),
                         named(to), literal(factor.symbol));
    }
  }
  throw InputError("the units {} and {} differ in dimension", named(from), named(to));
}

bool isTemperature(const Unit& unit) {
  if (unit.factors().size() != 1 || unit.factors()[0].exponent != 1) return false;
  const std::span<const Meaning> meanings = meaningsOf(unit.factors()[0].symbol);
  return !meanings.empty() && meanings[0].dimension == Dimension::of(Dimension::temperature);
}

Amount Amount::parse(const std::string& text) {
  std::string_view rest = trimmed(text);
  const bool negative = rest.starts_with("−");
  rest.remove_prefix(negative ? std::string_view("−").size() : (rest.starts_with('+') ? 1 : 0));
  double number = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  const std::string_view unit = trimmed({end, rest.end()});
  const bool brokenNumber = unit.starts_with(',') || unit.starts_with('.') ||
                            (!unit.empty() && isDigit(unit[0]) && !unit.starts_with("1/"));
  if (error != std::errc() || !std::isfinite(number) || brokenNumber)
    throw InputError("expected a number, or one with its unit such as \"1.5 kHz\", not {}",
                     briefLiteral(text));
  return {negative ? -number : number, Unit(unit)};
}

double Amount::in(const Unit& wanted, Zero zero) const {
  if (unit.empty()) return number;
  const Unit target = unit.isRms() ? wanted : wanted.withoutRms();
  if (const auto found = findRescaling(unit, target, zero)) return (*found)(number);
  if (const auto level = LevelScale::of(unit); level && zero == Zero::counts) {
    if (const auto scale = level->in(target))
      return scale->reference.number * std::pow(10, number / scale->perDecade);
  }
  return rescaling(unit, target, zero)(number);
}

double numberIn(const Value& value, const Unit& unit, Zero zero) {
  return value.is<std::string>() ? Amount::parse(value.text()).in(unit, zero) : value.real();
}

std::optional<LevelScale> LevelScale::of(const Unit& unit) {
  if (!unit.text().starts_with("dB")) return {};
  static const std::map<std::string, std::string, std::less<>> references{
      {"m", "1 mW"},       {"W", "1 W"},
      {"V", "1 V"},        {"mV", "1 mV"},
      {"µV", "1 µV"},      {"μV", "1 µV"},
      {"uV", "1 µV"},      {"FS", "1 FS"},
      {"SPL", "20 µPa"},   {"u", "0.7745966692414834 V"},
      {"m/Hz", "1 mW/Hz"}, {"W/Hz", "1 W/Hz"}};
  const std::string_view rest = trimmed(std::string_view(unit.text()).substr(2));
  const auto named = references.find(rest);
  if (named == references.end() && !rest.starts_with("re ")) return {};
  Amount reference{};
  if (refusalOf([&] {
        reference = Amount::parse(named == references.end() ? std::string(rest.substr(3)) : named->second);
      }) ||
      reference.number <= 0 || reference.unit.text().starts_with("dB"))
    return {};
  return LevelScale{reference, Kind::of({.unit = reference.unit}).order == 2 ? 10.0 : 20.0};
}

std::optional<LevelScale> LevelScale::in(const Unit& unit) const {
  if (const auto found = findRescaling(reference.unit, unit.withoutRms(), Zero::cancels))
    return LevelScale{{(*found)(reference.number), unit}, perDecade};
  const auto squared = findRescaling(reference.unit.power(2), unit);
  if (!squared || perDecade != 20) return {};
  return LevelScale{{(*squared)(reference.number * reference.number), unit}, 10};
}

std::pair<Unit, double> withSuitedPrefix(const Unit& unit, double largest) {
  const Unit plain = unit.withoutRms();
  const bool wanted = largest >= 1e4 || (largest < 0.05 && largest > 0);
  if (!wanted || !std::isfinite(largest) || plain.factors().empty()) return {unit, 1};
  const auto& [symbol, exponent] = plain.factors()[0];
  const std::span<const Meaning> meanings = meaningsOf(symbol);
  // In "(m/s)²" the first symbol is not where the text starts.
  const std::size_t start = unit.text().find_first_not_of('(');
  if (meanings.empty() || exponent <= 0 || unit.text().compare(start, symbol.size(), symbol) != 0)
    return {unit, 1};
  const Meaning& meaning = meanings[0];
  std::optional<std::pair<DecimalPrefix, double>> best;
  for (const DecimalPrefix& prefix : prefixesOf(meaning)) {
    const double factor = std::pow(10.0, (prefix.power - meaning.prefixPower) * exponent);
    const bool usual = prefix.power % 3 == 0 && (meaning.stem != "s" || prefix.power <= 0);
    // A square's prefixes lie a million apart, so its numbers may start lower.
    if (usual && (!best || largest / factor >= (exponent > 1 ? 0.05 : 1))) best = {prefix, factor};
  }
  if (!best || best->second == 1 || (best->second > 1) != (largest > 1)) return {unit, 1};
  const std::string_view text = unit.text();
  return {Unit(fmt::format("{}{}{}{}", text.substr(0, start), best->first.symbol, meaning.stem,
                           text.substr(start + symbol.size()))),
          best->second};
}

}  // namespace td
