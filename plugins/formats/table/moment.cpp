#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/base/text.h"
#include "plugins/formats/table/cell.h"

namespace td::table {
namespace {

constexpr double impossible = std::numeric_limits<double>::quiet_NaN();

struct Digits {
  int value = 0;
  int count = 0;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool take(std::string_view prefix) {
    const bool found = rest_.starts_with(prefix);
    if (found) rest_.remove_prefix(prefix.size());
    return found;
  }
  void skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  Digits digits() {
    Digits found;
    for (; !done() && isDigit(rest_[0]) && found.count < 9; rest_.remove_prefix(1)) {
      found = {10 * found.value + (rest_[0] - '0'), found.count + 1};
    }
    return found;
  }

  std::string_view word() {
    const std::string_view found = rest_.substr(0, std::ranges::find_if_not(rest_, isLetter) - rest_.begin());
    rest_.remove_prefix(found.size());
    return found;
  }

 private:
  std::string_view rest_;
};

/// From 1, for a name or its first three or more letters; otherwise 0.
int monthNamed(std::string_view word) {
  constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                    "may",       "june",     "july",     "august",
                                                    "september", "october",  "november", "december"};
  const auto* found =
      std::ranges::find_if(months, [&](std::string_view month) { return month.starts_with(word); });
  return word.size() < 3 || found == months.end() ? 0 : static_cast<int>(found - months.begin()) + 1;
}

double secondsAt(Digits year, int month, int day) {
  using namespace std::chrono;
  // Two-digit years follow POSIX: 69 is 1969 and 68 is 2068.
  const int fullYear = year.count == 4 ? year.value : year.value + (year.value >= 69 ? 1900 : 2000);
  if ((year.count != 2 && year.count != 4) || month > 12 || day > 31) return impossible;
  const year_month_day date{std::chrono::year(fullYear) / month / day};
  return date.ok() ? 86400.0 * static_cast<double>(sys_days(date).time_since_epoch().count()) : impossible;
}

std::optional<Moment> parseDate(std::string_view text) {
  std::array<Digits, 3> numbers;
  std::size_t count = 0;
  int month = 0;
  for (Scanner scanner(text); !scanner.done(); scanner.skip(" ,./-")) {
    if (const Digits number = scanner.digits(); number.count > 0) {
      if (count == numbers.size()) return std::nullopt;
      numbers[count++] = number;
      for (const auto* ordinal : {"st", "nd", "rd", "th"}) scanner.take(ordinal);
    } else {
      if (month != 0) return std::nullopt;
      month = monthNamed(scanner.word());
      if (month == 0) return std::nullopt;
    }
  }
  const auto certain = [](double seconds) { return Moment{seconds, seconds, true}; };
  if (month != 0 && count == 2) {
    const bool yearFirst = numbers[0].count == 4;
    return certain(secondsAt(numbers[yearFirst ? 0 : 1], month, numbers[yearFirst ? 1 : 0].value));
  }
  // One mark throughout, so that "1,5 2.25" and the like are no dates.
  const auto twice = [&](char mark) { return std::ranges::count(text, mark) == 2; };
  if (month != 0 || count != 3 || !(twice('-') || twice('/') || twice('.'))) return std::nullopt;
  if (numbers[0].count == 4) return certain(secondsAt(numbers[0], numbers[1].value, numbers[2].value));
  const double dayFirst = secondsAt(numbers[2], numbers[1].value, numbers[0].value);
  if (twice('.')) return certain(dayFirst);  // No country puts the month first with dots.
  return Moment{dayFirst, secondsAt(numbers[2], numbers[0].value, numbers[1].value), true};
}

/// Seconds since midnight, in UTC where a zone is given.
double parseClock(std::string_view text) {
  Scanner scanner(text);
  int hours = scanner.digits().value;
  scanner.take(":");
  const Digits minutes = scanner.digits();
  const bool threeFields = scanner.take(":");
  const Digits whole = threeFields ? scanner.digits() : Digits{0, 2};
  if (minutes.count != 2 || whole.count != 2 || minutes.value > 59 || whole.value > 60) return impossible;
  double seconds = 60 * minutes.value + whole.value;
  if (scanner.take(".") || scanner.take(",")) {
    const Digits fraction = scanner.digits();
    // Only seconds have a fraction, so 12:30.5 is minutes and seconds, as spreadsheets and stopwatches show
    // them.
    if (!threeFields) seconds = 60.0 * std::exchange(hours, 0) + minutes.value;
    seconds += fraction.value / std::pow(10, fraction.count);
  }
  scanner.skip(" ");
  if (const bool afternoon = scanner.take("pm"); afternoon || scanner.take("am"))
    hours = hours % 12 + (afternoon ? 12 : 0);
  scanner.skip(" ");
  for (const auto* zone : {"z", "utc", "gmt"}) scanner.take(zone);
  if (const bool east = scanner.take("+"); east || scanner.take("-")) {
    const Digits offset = scanner.digits();
    const int offsetMinutes =
        offset.count == 4 ? offset.value / 100 * 60 + offset.value % 100
                          : offset.value % 100 * 60 + (scanner.take(":") ? scanner.digits().value % 100 : 0);
    seconds += (east ? -60 : 60) * offsetMinutes;
  }
  return scanner.done() ? 3600.0 * hours + seconds : impossible;
}

}  // namespace

std::optional<Moment> parseMoment(std::string_view given) {
  const std::string lower = lowerCase(given);
  std::string_view date = lower;
  double clock = 0;
  if (const auto colon = lower.find(':'); colon != std::string::npos) {
    std::size_t start = colon;
    while (start > 0 && isDigit(lower[start - 1])) --start;
    if (start == colon) return std::nullopt;
    clock = parseClock(date.substr(start));
    date = date.substr(0, start);
    if (date.size() > 1 && date.back() == 't' && isDigit(date[date.size() - 2])) date.remove_suffix(1);
  }
  const auto day = date.empty() ? Moment{0, 0, false} : parseDate(date);
  if (!day || std::isnan(clock) || (std::isnan(day->dayFirst) && std::isnan(day->monthFirst)))
    return std::nullopt;
  return Moment{day->dayFirst + clock, day->monthFirst + clock, day->hasDate};
}

}  // namespace td::table
