#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace td {

/// A product of symbols with powers, such as V²/Hz, V/√Hz or m s-1. Text that is no such product counts as
/// one symbol. Units are equal if their symbols are; conversion.h knows what those mean.
class Unit {
 public:
  Unit() = default;
  explicit Unit(std::string_view text);

  /// As the user wrote it, or in standard form for a computed unit.
  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }

  Unit operator*(const Unit& other) const;
  Unit operator/(const Unit& other) const { return *this * other.power(-1); }
  Unit power(double exponent) const;
  bool operator==(const Unit& other) const;

  /// As in "V rms".
  bool isRms() const;
  Unit withoutRms() const;
  Unit withRms() const { return empty() || isRms() ? *this : Unit(text_ + " rms"); }

  /// The size of this unit, if it is one of time, of frequency or of angle.
  std::optional<double> inSeconds() const;
  std::optional<double> inHertz() const;
  std::optional<double> inRadians() const;

  struct Factor {
    std::string symbol;
    double exponent;
    bool operator==(const Factor&) const = default;
  };
  const std::vector<Factor>& factors() const { return factors_; }

 private:
  static Unit product(const std::vector<Factor>& factors);

  std::vector<Factor> factors_;
  std::string text_;
};

/// "2.5 V", "2.5/Hz" or "2.5".
std::string quantityText(double value, const Unit& unit);

}  // namespace td
