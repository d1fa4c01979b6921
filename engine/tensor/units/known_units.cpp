#include "engine/tensor/units/known_units.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <sstream>

#include "engine/base/registry.h"
#include "engine/base/text.h"

namespace td {
namespace {

struct UnitEntry {
  std::string_view symbols;   ///< As they are written. The first is the usual one.
  std::string_view words;     ///< In any letter case, and in the plural too.
  std::string_view prefixes;  ///< Only those in use, so that few names pass for units.
  Dimension dimension;
  double scale = 1;
  double zero = 0;
};

std::vector<UnitEntry> unitEntries() {
  constexpr Dimension number;
  constexpr auto metre = Dimension::of(Dimension::length);
  constexpr auto kilogram = Dimension::of(Dimension::mass);
  constexpr auto second = Dimension::of(Dimension::time);
  constexpr auto ampere = Dimension::of(Dimension::current);
  constexpr auto kelvin = Dimension::of(Dimension::temperature);
  constexpr auto mole = Dimension::of(Dimension::amount);
  constexpr auto candela = Dimension::of(Dimension::luminosity);
  constexpr auto radian = Dimension::of(Dimension::angle);
  constexpr Dimension area = metre * metre;
  constexpr Dimension acceleration = metre / second / second;
  constexpr Dimension newton = kilogram * acceleration;
  constexpr Dimension joule = newton * metre;
  constexpr Dimension watt = joule / second;
  constexpr Dimension volt = watt / ampere;
  constexpr Dimension tesla = volt * second / area;
  constexpr double turn = 2 * std::numbers::pi;
  constexpr double gravity = 9.80665;
  constexpr double inch = 0.0254;
  constexpr double pound = 0.45359237;
  constexpr std::string_view all = "f p n µ m k M G T";
  constexpr std::string_view small = "f p n µ m";
  // Of two with one symbol, the likelier comes first.
  return {
      {"m", "meter metre", "f p n µ m c d k", metre},
      {"Å Å", "angstrom ångström", "", metre, 1e-10},
      {"µm", "micron", "", metre, 1e-6},
      {"in", "inch inches", "µ", metre, inch},
      {"mil", "mil thou", "", metre, inch / 1000},
      {"ft", "foot feet", "", metre, 12 * inch},
      {"mi", "mile", "", metre, 63360 * inch},
      {"L l", "liter litre", "p n µ m c d h", area * metre, 1e-3},
      {"s", "second sec", "f p n µ m k", second},
      {"ms", "msec", "", second, 1e-3},
      {"µs", "usec µsec", "", second, 1e-6},
      {"min", "minute min", "", second, 60},
      {"h", "hour hr", "", second, 3600},
      {"d", "day", "", second, 86400},
      {"week", "week", "", second, 604800},
      {"yr", "year yr", "", second, 31557600},  // The Julian one, of 365.25 days.
      {"Hz hz", "hertz", "µ m k M G T", number / second},
      {"cycles", "cycle", "", number},
      {"cpm", "cpm", "", number / second, 1.0 / 60},
      {"rpm", "rpm", "k", radian / second, turn / 60},
      {"rad", "radian", "n µ m k", radian},
      {"deg °", "deg degree degreeseast degreesnorth", "m", radian, turn / 360},
      {"rev", "rev revolution", "", radian, turn},
      {"ips", "ips", "", metre / second, inch},
      {"mph", "mph", "", metre / second, 63360 * inch / 3600},
      {"kn", "knot", "", metre / second, 1852.0 / 3600},
      {"g gn", "g's", "n µ m", acceleration, gravity},
      {"G", "", "µ m", acceleration, gravity},
      {"Gal", "", "µ m", acceleration, 0.01},
      {"g", "gram", "p n µ m", kilogram, 1e-3},
      {"kg", "kilogram", "", kilogram},
      {"lb lbs", "pound", "", kilogram, pound},
      {"N", "newton", all, newton},
      {"lbf lb lbs", "", "", newton, pound * gravity},
      {"kgf", "", "", newton, gravity},
      {"Nm", "", "m k M", joule},
      {"Pa", "pascal", "p n µ m h k M G", newton / area},
      {"bar", "bar", "µ m d k", newton / area, 1e5},
      {"psi", "psi", "µ m k", newton / area, pound * gravity / inch / inch},
      {"atm", "atmosphere", "", newton / area, 101325},
      {"Torr", "torr", "µ m", newton / area, 101325.0 / 760},
      {"mmHg", "mmhg", "", newton / area, 133.322387415},
      {"J", "joule", all, joule},
      {"eV", "electronvolt", "µ m k M G T", joule, 1.602176634e-19},
      {"Wh", "", "m k M G", joule, 3600},
      {"cal", "calorie", "k", joule, 4.184},
      {"W", "watt", all, watt},
      {"VA", "", "m k M", watt},
      {"hp", "horsepower", "", watt, 550 * 12 * inch * pound * gravity},
      {"V", "volt", all, volt},
      {"A", "ampere amp", "f p n µ m k", ampere},
      {"Ah", "", "m", ampere * second, 3600},
      {"Ω Ω ohm Ohm", "ohm", "µ m k M G", volt / ampere},
      {"S", "siemens", small, ampere / volt},
      {"H", "henry", small, volt * second / ampere},
      {"Wb", "weber", small, volt * second},
      {"T", "tesla", small, tesla},
      {"G", "gauss", "µ m k", tesla, 1e-4},
      {"K", "kelvin degk degreek degreesk", "n µ m", kelvin},
      {"°C ℃ ºC C", "°c degc degreec degreesc celsius degreecelsius degreescelsius", "", kelvin, 1, 273.15},
      {"°F ℉ ºF F", "°f degf degreef degreesf fahrenheit", "", kelvin, 5.0 / 9, 459.67 * 5 / 9},
      {"C", "coulomb", small, ampere * second},
      {"F", "farad", small, ampere * second / volt},
      {"mol", "mole", "p n µ m k", mole},
      {"M", "molar", "p n µ m", mole / area / metre, 1e3},
      {"cd", "candela", "m", candela},
      {"lm", "lumen", "m k", candela},
      {"lx", "lux", "m k", candela / area},
      {"%", "percent", "", number, 1e-2},
      {"‰", "permille", "", number, 1e-3},
      {"ppm", "ppm", "", number, 1e-6},
      {"ppb", "ppb", "", number, 1e-9},
      {"ε strain", "strain", "µ m", number},
      {"FS", "", "", number},  // Full scale.
  };
}

constexpr std::array<DecimalPrefix, 14> decimalPrefixes{{{"f", "femto", -15},
                                                         {"p", "pico", -12},
                                                         {"n", "nano", -9},
                                                         {"µ", "micro", -6},
                                                         {"m", "milli", -3},
                                                         {"c", "centi", -2},
                                                         {"d", "deci", -1},
                                                         {"", "", 0},
                                                         {"h", "hecto", 2},
                                                         {"k", "kilo", 3},
                                                         {"M", "mega", 6},
                                                         {"G", "giga", 9},
                                                         {"T", "tera", 12},
                                                         {"P", "peta", 15}}};

std::vector<std::string> spellingsIn(std::string_view text) {
  std::istringstream words{std::string(text)};
  return {std::istream_iterator<std::string>(words), {}};
}

struct Spellings {
  using Table = std::map<std::string, std::vector<Meaning>, std::less<>>;

  Spellings() {
    for (const UnitEntry& entry : unitEntries()) {
      const std::string_view stem = entry.symbols.substr(0, entry.symbols.find(' '));
      Meaning meaning{entry.dimension, 1, entry.zero, stem == "Hz" || stem == "cycles" || stem == "cpm", stem,
                      entry.prefixes};
      for (const auto& [symbol, word, power] : prefixesOf(meaning)) {
        meaning.scale = entry.scale * std::pow(10.0, power);
        meaning.prefixPower = power;
        // The micro sign is also typed as Greek's mu, and as u.
        for (const std::string& prefix :
             power == -6 ? spellingsIn("µ μ u") : std::vector{std::string(symbol)}) {
          for (const std::string& each : spellingsIn(entry.symbols)) add(symbols[prefix + each], meaning);
        }
        for (const std::string& each : spellingsIn(entry.words))
          add(words[std::string(word) + each], meaning);
      }
    }
  }

  static void add(std::vector<Meaning>& meanings, const Meaning& meaning) {
    if (std::ranges::count(meanings, meaning.dimension, &Meaning::dimension) == 0)
      meanings.push_back(meaning);
  }

  Table symbols;
  Table words;
};

}  // namespace

std::vector<DecimalPrefix> prefixesOf(const Meaning& meaning) {
  const std::vector<std::string> taken = spellingsIn(meaning.prefixes);
  std::vector<DecimalPrefix> found;
  std::ranges::copy_if(decimalPrefixes, std::back_inserter(found), [&](const DecimalPrefix& prefix) {
    return prefix.power == 0 || std::ranges::count(taken, prefix.symbol) > 0;
  });
  return found;
}

std::span<const Meaning> meaningsOf(std::string_view symbol) {
  const auto& [symbols, words] = immortal<Spellings>();
  if (const auto found = symbols.find(symbol); found != symbols.end()) return found->second;
  std::string word = lowerCase(symbol);
  std::erase_if(word,
                [](char character) { return character == ' ' || character == '_' || character == '.'; });
  auto found = words.find(word);
  if (found == words.end() && word.ends_with('s')) found = words.find(word.substr(0, word.size() - 1));
  return found == words.end() ? std::span<const Meaning>() : found->second;
}

}  // namespace td
