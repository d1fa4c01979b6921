#pragma once

// From one unit to another.

#include "engine/base/value.h"
#include "engine/tensor/units/unit.h"

namespace td {

/// value·multiplier/divisor + offset. Dividing by 1000 is exact in cases where multiplying by 0.001 is not.
struct Rescaling {
  double multiplier = 1;
  double divisor = 1;
  double offset = 0;

  double scale() const { return multiplier / divisor; }
  double operator()(double value) const { return value * multiplier / divisor + offset; }
  bool operator==(const Rescaling&) const = default;
};

/// A temperature has its scale's zero, and a difference of temperatures has none.
enum class Zero { counts, cancels };

/// Nothing for unlike dimensions, or between a level and what is none. Text that is unknown is a dimension of
/// its own. No unit is a pure number.
std::optional<Rescaling> findRescaling(const Unit& from, const Unit& to, Zero zero = Zero::counts);
/// The same, or an InputError that names both.
Rescaling rescaling(const Unit& from, const Unit& to, Zero zero = Zero::counts);

bool isTemperature(const Unit& unit);

/// A number with its unit, as people type it.
struct Amount {
  double number;
  Unit unit;

  /// "12 kHz" or "50ms". Throws InputError.
  static Amount parse(const std::string& text);
  /// Throws InputError for another dimension. A number without a unit is in any.
  double in(const Unit& wanted, Zero zero = Zero::counts) const;
};

/// `value`, which is a number in `unit` already, or the text of an Amount.
double numberIn(const Value& value, const Unit& unit, Zero zero = Zero::counts);

/// What 0 dB stands for in a unit such as dBm or "dB re 20 µPa".
struct LevelScale {
  Amount reference;
  double perDecade;

  static std::optional<LevelScale> of(const Unit& unit);
  /// With the reference in `unit`, which may measure its square. Nothing if it has another dimension.
  std::optional<LevelScale> in(const Unit& unit) const;
};

/// `unit` with the SI prefix that suits numbers up to `largest`, and what they are then divided by.
std::pair<Unit, double> withSuitedPrefix(const Unit& unit, double largest);

}  // namespace td
