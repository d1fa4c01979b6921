#include "plugins/formats/hdf5/helper/dates.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>

#include "engine/base/text.h"

namespace td::hdf5 {
namespace {

/// Takes `prefix` and the blanks before it off `text`, if it is there.
bool takeMark(std::string_view& text, std::string_view prefix) {
  text = trimmed(text);
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

double takeNumber(std::string_view& text, double fallback) {
  text = trimmed(text);
  if (text.empty() || !isDigit(text[0])) return fallback;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), fallback, std::chars_format::fixed).ptr -
                     text.begin());
  return fallback;
}

/// In seconds, from hours with or without minutes and seconds.
double takeClock(std::string_view& text) {
  double hours = takeNumber(text, 0);
  double minutes = takeMark(text, ":") ? takeNumber(text, 0) : 0;
  if (hours >= 100) std::tie(hours, minutes) = std::pair(std::floor(hours / 100), std::fmod(hours, 100));
  return 3600 * hours + 60 * minutes + (takeMark(text, ":") ? takeNumber(text, 0) : 0);
}

int daysSince1970(int year, int month, int day, bool julian) {
  // By the Julian day number. With years that begin in March, a leap day comes last.
  const int years = year + 4800 - (month < 3 ? 1 : 0);
  const int days = day + (153 * ((month + 9) % 12) + 2) / 5 + 365 * years + years / 4;
  return days - (julian ? 32083 : 32045 + years / 100 - years / 400) - 2440588;
}

}  // namespace

std::optional<double> secondsAtDate(std::string_view date, std::string_view calendar) {
  const std::string lower = lowerCase(date);
  std::string_view rest = lower;
  const double year = takeNumber(rest, -1);
  const double month = takeMark(rest, "-") ? takeNumber(rest, 0) : 1;
  const double day = takeMark(rest, "-") ? takeNumber(rest, 0) : 1;
  takeMark(rest, "t");
  double seconds = takeClock(rest);
  for (const char* zone : {"z", "utc", "gmt"}) takeMark(rest, zone);
  const bool west = takeMark(rest, "-");
  takeMark(rest, "+");
  seconds += (west ? 1 : -1) * takeClock(rest);
  if (!rest.empty() || year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31 ||
      !std::isfinite(seconds))
    return std::nullopt;

  const std::string name = lowerCase(calendar);
  const bool mixed = name.empty() || name == "standard" || name == "gregorian";
  if (!mixed && name != "julian" && name != "proleptic_gregorian") return std::nullopt;
  const bool julian = mixed ? std::tuple(year, month, day) < std::tuple(1582, 10, 15) : name == "julian";
  return 86400.0 *
             daysSince1970(static_cast<int>(year), static_cast<int>(month), static_cast<int>(day), julian) +
         seconds;
}

}  // namespace td::hdf5
