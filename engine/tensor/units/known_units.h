#pragma once

// The one table of what the symbols of units stand for.

#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace td {

/// Powers of the metre, kilogram, second, ampere, kelvin, mole, candela and radian.
struct Dimension {
  enum Base : char { length, mass, time, current, temperature, amount, luminosity, angle };

  static constexpr Dimension of(Base base) {
    Dimension dimension;
    dimension.powers.at(base) = 1;
    return dimension;
  }
  constexpr Dimension times(const Dimension& other, double exponent) const {
    Dimension product = *this;
    for (std::size_t base = 0; base < powers.size(); ++base)
      product.powers[base] += exponent * other.powers[base];
    return product;
  }
  constexpr Dimension operator*(const Dimension& other) const { return times(other, 1); }
  constexpr Dimension operator/(const Dimension& other) const { return times(other, -1); }
  bool operator==(const Dimension&) const = default;

  std::array<double, 8> powers{};
};

struct DecimalPrefix {
  std::string_view symbol;
  std::string_view word;
  int power;
};

struct Meaning {
  Dimension dimension;
  double scale;                    ///< In SI units, with the prefix.
  double zero = 0;                 ///< Of a scale of temperature, in kelvin.
  bool countsCycles = false;       ///< So that a whole turn is one of them.
  std::string_view stem = {};      ///< Its usual symbol, without the prefix.
  std::string_view prefixes = {};  ///< Those that the stem takes, with spaces between them.
  int prefixPower = 0;
};

/// What `symbol` may stand for, the likelier first: `g` is standard gravity, or a gram. Empty if it is
/// unknown.
std::span<const Meaning> meaningsOf(std::string_view symbol);

/// Those that a stem takes, from the smallest, with the empty one in its place.
std::vector<DecimalPrefix> prefixesOf(const Meaning& meaning);

}  // namespace td
