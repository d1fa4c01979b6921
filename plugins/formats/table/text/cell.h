#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string_view>

namespace td::table {

/// The order of a date's parts. The last two are so rare that only the flow of a log can show them.
enum DateOrder : std::size_t { dayFirst, monthFirst, yearFirst, monthFirstWithDots, dateOrderCount };

/// A date or a clock time, in seconds since 1970 or since midnight.
struct Moment {
  std::array<double, dateOrderCount> readings;  ///< NaN for an order in which it is no date.
  bool hasDate;
  bool hasZone;
};
std::optional<Moment> parseMoment(std::string_view text);
/// Also with a weekday, a zone's name, the year last, a minus, or a long fraction.
std::optional<Moment> parseWordyMoment(std::string_view text);
/// Seconds east of UTC, where `text` holds "GMT+02:00", "UTC" or "PDT".
std::optional<double> zoneIn(std::string_view text);
/// Seconds since 1970, or NaN if there is no such day.
double secondsAtDate(int year, int month, int day);

inline constexpr double secondsPerDay = 86400;
inline constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

struct Cell {
  enum class Kind : char { missing, number, complex, moment, text };
  Kind kind = Kind::missing;
  double real = 0;
  double imaginary = 0;
  Moment moment = {};
  std::string_view unit = {};  ///< As in "1.5 V".

  bool isValue() const;
};

inline bool isValue(Cell::Kind kind) {
  return kind != Cell::Kind::missing && kind != Cell::Kind::text;
}

inline bool Cell::isValue() const {
  return table::isValue(kind);
}

bool isCommonUnit(std::string_view text);

/// `decimal` is '.' or ','. The other may group thousands, as may a space or an apostrophe. With
/// `interpret`, an instrument's signs and wordy dates are values too.
Cell parseCell(std::string_view text, char decimal, bool interpret = true);

}  // namespace td::table
