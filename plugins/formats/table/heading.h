#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace td::table {

/// Before the first name of a header, it makes that column the row axis whatever its values are, and has the
/// table taken as it stands.
inline constexpr std::string_view indexMark = "index: ";

/// What the header says of one column.
struct Heading {
  std::string name;
  std::string unit;
  bool isMarkedAsIndex = false;
  bool namesRows = false;   ///< The header leaves this column out, as R's does.
  std::string title = {};   ///< What stands above the name.
  std::string serial = {};  ///< A number of the sensor, which was taken off the name.

  /// "name (unit)".
  std::string text() const;
  /// Takes a unit that is stated elsewhere, which shows that brackets with no known unit belong to the name.
  void adopt(const std::string& statedUnit);
};

/// "time (s)", "time [s]", and for time and frequency also "time/s" and "time_s". With `interpret`, also
/// "Temp, °C", "Mass/%" and "Volt", and a serial number is no unit.
Heading headingFrom(const std::string& text, bool interpret);

/// Whether `text` is made of units that are in wide use, with their prefixes and powers.
bool isKnownUnit(std::string_view text);

bool isBracketed(std::string_view text);
std::string withoutBrackets(std::string_view text);
/// Only its letters and digits, in lower case, so that "Sample_Rate" and "sample rate" compare equal.
std::string keyOf(std::string_view name);
bool isAmong(std::string_view word, std::initializer_list<std::string_view> words);
bool hasAnyOf(std::string_view text, std::initializer_list<std::string_view> parts);
bool endsInTime(const std::string& name);

}  // namespace td::table
