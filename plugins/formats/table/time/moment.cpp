#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "engine/base/text.h"
#include "plugins/formats/table/heading.h"
#include "plugins/formats/table/text/cell.h"

namespace td::table {
namespace {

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

  void skipOne() { rest_.remove_prefix(1); }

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
  if (year.count != 2 && year.count != 4) return notANumber;
  // Two-digit years follow POSIX: 69 is 1969 and 68 is 2068.
  return secondsAtDate(year.count == 4 ? year.value : year.value + (year.value >= 69 ? 1900 : 2000), month,
                       day);
}

Moment certain(double seconds, bool hasDate = true) {
  return {{seconds, seconds, seconds, seconds}, hasDate, false};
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
  if (month != 0 && count == 2) {
    const std::size_t year = numbers[0].count == 4 ? 0 : 1;
    return certain(secondsAt(numbers[year], month, numbers[1 - year].value));
  }
  // One mark throughout, so that "1,5 2.25" and the like are no dates.
  const auto twice = [&](char mark) { return std::ranges::count(text, mark) == 2; };
  if (month != 0 || count != 3 || !(twice('-') || twice('/') || twice('.'))) return std::nullopt;
  if (numbers[0].count == 4) return certain(secondsAt(numbers[0], numbers[1].value, numbers[2].value));
  const double byDay = secondsAt(numbers[2], numbers[1].value, numbers[0].value);
  const double byMonth = secondsAt(numbers[2], numbers[0].value, numbers[1].value);
  // No country puts the month first with dots.
  return Moment{
      {byDay, twice('.') ? byDay : byMonth, secondsAt(numbers[0], numbers[1].value, numbers[2].value),
       twice('.') ? byMonth : notANumber},
      true,
      false};
}

/// Seconds east of UTC, for "+01", "+0100" or "+01:00".
std::optional<double> takeOffset(Scanner& scanner) {
  const bool east = scanner.take("+");
  if (!east && !scanner.take("-")) return std::nullopt;
  const Digits offset = scanner.digits();
  const int minutes = offset.count == 4
                          ? offset.value / 100 * 60 + offset.value % 100
                          : offset.value % 100 * 60 + (scanner.take(":") ? scanner.digits().value % 100 : 0);
  return (east ? 60 : -60) * minutes;
}

std::optional<int> hoursEastOf(std::string_view zone) {
  static const std::map<std::string_view, int> zones{
      {"UTC", 0},  {"GMT", 0},   {"BST", 1},   {"CET", 1},   {"MEZ", 1},   {"CEST", 2},  {"MESZ", 2},
      {"EET", 2},  {"EEST", 3},  {"JST", 9},   {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13},
      {"EDT", -4}, {"EST", -5},  {"CDT", -5},  {"CST", -6},  {"MDT", -6},  {"MST", -7},  {"PDT", -7},
      {"PST", -8}, {"AKDT", -8}, {"AKST", -9}, {"HST", -10}};
  const auto found = zones.find(zone);
  return found == zones.end() ? std::nullopt : std::optional(found->second);
}

bool isWeekday(const std::string& word) {
  constexpr std::array<std::string_view, 7> days{"monday", "tuesday",  "wednesday", "thursday",
                                                 "friday", "saturday", "sunday"};
  return word.size() >= 3 &&
         std::ranges::any_of(days, [&](std::string_view day) { return day.starts_with(word); });
}

/// "12:00:00:250" as "12:00:00.250", and no more of a fraction than nanoseconds.
std::string plainClock(std::string clock) {
  if (std::ranges::count(clock, ':') == 3 && clock.size() - clock.rfind(':') == 4)
    clock[clock.rfind(':')] = '.';
  if (const auto mark = clock.find_last_of(".,"); mark != std::string::npos) {
    const auto end = std::min(clock.find_first_not_of("0123456789", mark + 1), clock.size());
    if (end > mark + 10) clock.erase(mark + 10, end - mark - 10);
  }
  return clock;
}

/// Seconds since midnight, in UTC where a zone is given.
double parseClock(std::string_view text, bool& hasZone) {
  Scanner scanner(text);
  int hours = scanner.digits().value;
  scanner.take(":");
  const Digits minutes = scanner.digits();
  const bool threeFields = scanner.take(":");
  const Digits whole = threeFields ? scanner.digits() : Digits{0, 2};
  if (minutes.count != 2 || whole.count != 2 || minutes.value > 59 || whole.value > 60) return notANumber;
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
  hasZone = !scanner.done();
  for (const auto* zone : {"z", "utc", "gmt"}) scanner.take(zone);
  seconds -= takeOffset(scanner).value_or(0);
  return scanner.done() ? 3600.0 * hours + seconds : notANumber;
}

}  // namespace

double secondsAtDate(int year, int month, int day) {
  using namespace std::chrono;
  if (month > 12 || day > 31) return notANumber;
  const year_month_day date{std::chrono::year(year) / month / day};
  return date.ok() ? secondsPerDay * static_cast<double>(sys_days(date).time_since_epoch().count())
                   : notANumber;
}

std::optional<Moment> parseMoment(std::string_view given) {
  std::array<char, 80> lower;
  if (given.size() > lower.size()) return std::nullopt;
  std::ranges::transform(given, lower.begin(), [](char character) {
    return isLetter(character) ? static_cast<char>(character | 0x20) : character;
  });
  std::string_view date(lower.data(), given.size());
  double clock = 0;
  bool hasZone = false;
  if (const auto colon = date.find(':'); colon != std::string::npos) {
    std::size_t start = colon;
    while (start > 0 && isDigit(lower[start - 1])) --start;
    if (start == colon) return std::nullopt;
    clock = parseClock(date.substr(start), hasZone);
    date = date.substr(0, start);
    if (date.size() > 1 && date.back() == 't' && isDigit(date[date.size() - 2])) date.remove_suffix(1);
  }
  auto moment = date.empty() ? certain(0, false) : parseDate(date);
  if (!moment) return std::nullopt;
  for (double& reading : moment->readings) reading += clock;
  moment->hasZone = hasZone;
  return std::isnan(moment->readings[dayFirst]) && std::isnan(moment->readings[monthFirst]) ? std::nullopt
                                                                                            : moment;
}

std::optional<Moment> parseWordyMoment(std::string_view text) {
  if (text.find(':') == std::string::npos) return std::nullopt;
  if (const auto clock = text.starts_with('-') ? parseMoment(text.substr(1)) : std::nullopt)
    return clock->hasDate ? std::nullopt : std::optional(certain(-clock->readings[dayFirst], false));
  std::string date;
  std::string clock;
  std::string zone;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(" _", start), text.size());
    std::string word(text.substr(start, end - start));
    if (word.ends_with(',')) word.pop_back();
    std::string letters = lowerCase(word);
    std::erase(letters, '.');
    if (const auto hours = hoursEastOf(word)) {
      if (zone.empty()) zone = fmt::format("{:+03}", *hours);
    } else if (!clock.empty() && word.size() > 2 && (word[0] == '+' || word[0] == '-')) {
      zone = word;
    } else if (isAmong(letters, {"am", "vorm", "dop"})) {
      clock += "am";
    } else if (isAmong(letters, {"pm", "nachm", "odp"})) {
      clock += "pm";
    } else if (word.find(':') != std::string::npos) {
      clock += plainClock(word);
    } else if (!word.empty() && !isWeekday(letters)) {
      date += word + " ";
    }
  }
  return parseMoment(date + clock + zone);
}

std::optional<double> zoneIn(std::string_view text) {
  for (Scanner scanner(text); !scanner.done();) {
    const std::string_view word = scanner.word();
    if (word.empty()) scanner.skipOne();
    if (const auto hours = hoursEastOf(word)) {
      scanner.skip(" ");
      return takeOffset(scanner).value_or(3600.0 * *hours);
    }
  }
  return std::nullopt;
}

}  // namespace td::table
