#include "plugins/formats/table/time/stamps.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "engine/base/text.h"
#include "engine/tensor/units/unit.h"
#include "plugins/formats/table/text/pages.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;
constexpr double secondsPerHour = 3600;

bool allPresent(const std::vector<double>& values, auto test) {
  return std::ranges::all_of(values, [&](double value) { return std::isnan(value) || test(value); });
}

bool isWithin(double value, double lowest, double highest) {
  return value >= lowest && value <= highest;
}

double dateOfNumbers(double year, double month, double day) {
  if (!isWithin(year, 1000, 9999) || !isWithin(month, 1, 12) || !isWithin(day, 1, 31)) return notANumber;
  return secondsAtDate(static_cast<int>(year), static_cast<int>(month), static_cast<int>(day));
}

/// 20240131, 202401311230 or 20240131123000.
double dateOfDigits(double value) {
  const double full = value * (value < 1e8 ? 1e6 : (value > 1e11 && value < 1e12 ? 100 : 1));
  const auto pair = [&](double place) { return std::fmod(std::floor(full / place), 100); };
  if (!isWithin(full, 19e12, 21e12) || value != std::floor(value) || pair(1e4) > 24 || pair(100) > 59 ||
      pair(1) > 59)
    return notANumber;
  return dateOfNumbers(std::floor(full / 1e10), pair(1e8), pair(1e6)) + secondsPerHour * pair(1e4) +
         60 * pair(100) + pair(1);
}

/// How many decimals the numbers were written with, up to the 9 that matter in a count of days.
int decimalsOf(const std::vector<double>& days) {
  int decimals = 0;
  double scale = 1;
  const auto isRound = [&](double value) { return std::round(value * scale) / scale == value; };
  for (; decimals < 9 && !allPresent(days, isRound); ++decimals) scale *= 10;
  return decimals;
}

void readSerialDates(Column& column) {
  constexpr double daysTo1970 = 25569;
  const std::string key = keyOf(column.heading.name);
  const bool named = hasAnyOf(key, {"date", "datum", "serial", "excel"});
  // Julian dates count from elsewhere, and begin above these.
  if (hasAnyOf(key, {"julian", "mjd"}) || !allPresent(column.values, [&](double days) {
        return isWithin(days, named ? 10'000 : 32'874, 55'000);
      }))
    return;
  const int decimals = decimalsOf(column.values);
  const double rounding = std::max(0.51 * secondsPerDay * std::pow(10, -decimals), 1e-3);
  const auto areMultiplesOf = [&](double step) {
    return allPresent(column.values, [&](double days) {
      return std::abs(std::remainder(days * secondsPerDay, step)) <= rounding;
    });
  };
  // Under a plain "time" they could be seconds, unless their long fractions all come to whole seconds.
  if (!named && (decimals < 5 || !areMultiplesOf(decimals == 5 ? 60 : (decimals < 9 ? 1 : 0.01)))) return;
  const double perSecond = areMultiplesOf(60) && rounding < 5 ? 1.0 / 60 : (areMultiplesOf(1) ? 1 : 1000);
  for (double& value : column.values) {
    const double seconds = (value - daysTo1970) * secondsPerDay;
    value = perSecond < 1 ? 60 * std::round(seconds / 60) : std::round(seconds * perSecond) / perSecond;
  }
  column.kind = Kind::moment;
}

/// The median of some of the steps.
double usualStep(const std::vector<double>& stamps) {
  std::vector<double> steps;
  for (std::size_t row = 1; row < stamps.size(); row += stamps.size() / 1000 + 1)
    steps.push_back(stamps[row] - stamps[row - 1]);
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

/// Clocks change in the small hours of a Sunday in spring or autumn.
bool isWhenClocksChange(double seconds) {
  using namespace std::chrono;
  const double wholeDays = std::floor(seconds / secondsPerDay);
  if (!isWithin(wholeDays, 0, 100'000)) return false;
  const sys_days day{days(static_cast<int>(wholeDays))};
  const month when = year_month_day(day).month();
  return weekday(day) == Sunday && seconds - wholeDays * secondsPerDay <= 4 * secondsPerHour &&
         (when == March || when == April || (when >= September && when <= November));
}

}  // namespace

TimeName timeNameOf(const Heading& heading) {
  const Unit unit(heading.unit);
  if (!unit.inSeconds() && isKnownUnit(heading.unit)) return TimeName::none;
  std::string key = keyOf(heading.name);
  for (const std::string_view word :
       {"elapsed", "relative", "absolute", "unix", "epoch", "local", "utc", "gmt", "excel", "serial"}) {
    if (const auto place = key.find(word); place != npos && key.size() > word.size())
      key.erase(place, word.size());
  }
  // A capital T is a temperature.
  if (isAmong(key, {"time", "timestamp", "datetime", "date", "elapsed", "zeit", "datum", "temps", "tiempo",
                    "tempo", "tijd"}) ||
      (unit.inSeconds() && (key == "t" || heading.name == heading.unit)) || heading.name == "t")
    return TimeName::certain;
  return unit.inSeconds() || key.starts_with("time") || key.ends_with("time") ||
                 hasAnyOf(key, {"timestamp", "elapsed"})
             ? TimeName::possible
             : TimeName::none;
}

bool joinDateAndClock(Columns& columns, bool anywhere) {
  for (std::size_t first = 0; columns.size() > 2 && first + 1 < (anywhere ? columns.size() : 2); ++first) {
    const bool clockLeads = anywhere && columns[first].clockOnly;
    Column& date = columns[clockLeads ? first + 1 : first];
    Column& clock = columns[clockLeads ? first : first + 1];
    if (date.kind != Kind::moment || date.clockOnly || !clock.clockOnly) continue;
    if (!std::ranges::all_of(date.values, [&](double value) {
          return (anywhere && std::isnan(value)) || std::fmod(value, secondsPerDay) == 0;
        }))
      continue;
    // Some give the date only where it changes, and end a day with 24:00.
    const auto join = [&](auto put) {
      double day = notANumber;
      for (std::size_t row = 0; row < date.values.size(); ++row) {
        const double time = std::fmod(clock.values[row], secondsPerDay);
        const bool endsDay = anywhere && time == 0 && row > 0 && date.values[row] == day &&
                             clock.values[row] > clock.values[row - 1];
        if (!std::isnan(date.values[row])) day = date.values[row];
        put(row, day + (endsDay ? secondsPerDay : time));
      }
    };
    if (!anywhere) {
      std::vector<double> joined;
      join([&](std::size_t, double stamp) { joined.push_back(stamp); });
      if (!risesOrFalls(joined)) return false;
    }
    join([&](std::size_t row, double stamp) { date.values[row] = stamp; });
    date.heading = clock.heading;
    date.hasZone = clock.hasZone;
    release(clock.values);
    columns.erase(columns.begin() + (&clock - columns.data()));
    return true;
  }
  return false;
}

bool joinCalendarColumns(Columns& columns) {
  const std::array<std::initializer_list<std::string_view>, 6> names{{{"year", "yr", "yyyy", "yy"},
                                                                      {"month", "mon", "mo", "mm"},
                                                                      {"day", "dy", "dd"},
                                                                      {"hour", "hr", "hh"},
                                                                      {"minute", "min", "mn", "mm"},
                                                                      {"second", "sec", "ss"}}};
  for (auto first = columns.begin(); first != columns.end(); ++first) {
    std::ptrdiff_t count = 0;
    while (count < 6 && first + count != columns.end() && first[count].kind == Kind::number &&
           isAmong(keyOf(first[count].heading.name), names[count]))
      ++count;
    if (count < 3 || std::ranges::count_if(columns, &Column::holdsValues) == count) continue;
    const auto stampAt = [&](std::size_t row) {
      double seconds = dateOfNumbers(first[0].values[row], first[1].values[row], first[2].values[row]);
      for (std::ptrdiff_t part = 3; part < count; ++part)
        seconds += first[part].values[row] * std::pow(60, 5 - part);
      return seconds;
    };
    for (std::size_t row = 0; row < first->values.size(); ++row) {
      if (!std::isfinite(stampAt(row))) return false;
    }
    for (std::size_t row = 0; row < first->values.size(); ++row) first->values[row] = stampAt(row);
    first->kind = Kind::moment;
    first->heading = {"time", "s"};
    columns.erase(first + 1, first + count);
    return true;
  }
  return false;
}

std::optional<double> unixTimeUnit(double value) {
  for (const double unit : {1.0, 1e-3, 1e-6, 1e-9}) {
    if (isWithin(value * unit, 9e8, 2.5e9)) return unit;
  }
  return std::nullopt;
}

void readNumbersAsDates(Column& column) {
  const auto first = std::ranges::find_if(column.values, [](double value) { return !std::isnan(value); });
  if (column.kind != Kind::number || first == column.values.end() ||
      timeNameOf(column.heading) == TimeName::none)
    return;
  const auto stated = Unit(column.heading.unit).inSeconds();
  const auto unit = unixTimeUnit(*first);
  // A count of milliseconds may look like a date, but does not begin with one of these names.
  const bool mayBeDigits =
      !stated && (*first > 1e11 || hasAnyOf(keyOf(column.heading.name), {"date", "datum"}));
  if (mayBeDigits &&
      allPresent(column.values, [](double value) { return !std::isnan(dateOfDigits(value)); })) {
    for (double& value : column.values) value = dateOfDigits(value);
    column.kind = Kind::moment;
  } else if (unit && stated.value_or(*unit) == *unit &&
             allPresent(column.values, [&](double value) { return unixTimeUnit(value) == unit; })) {
    // Whole seconds are set aside, since a sum as large as Unix time would round the steps.
    const double perSecond = std::round(1 / *unit);
    column.origin = std::floor(*first / perSecond);
    for (double& value : column.values) value = (value - column.origin * perSecond) / perSecond;
    column.kind = Kind::moment;
    column.hasZone = true;
  } else if (!stated ||
             (stated == secondsPerDay && hasAnyOf(keyOf(column.heading.name), {"date", "serial", "excel"}))) {
    readSerialDates(column);
  }
  if (column.kind != Kind::moment) return;
  if (zoneIn(column.heading.unit)) column.heading.name = column.heading.text();
  column.heading.unit = "s";
}

void fillMissingStamps(Column& column, const Progress& progress) {
  std::vector<double>& stamps = column.values;
  const auto isThere = [](double value) { return std::isfinite(value); };
  const auto missing = std::ssize(stamps) - std::ranges::count_if(stamps, isThere);
  const auto firstMissing = std::ranges::find_if_not(stamps, isThere) - stamps.begin();
  if (missing == 0 || missing == std::ssize(stamps)) return;
  const auto nextFrom = [&](std::ptrdiff_t row) {
    return std::find_if(stamps.begin() + row, stamps.end(), isThere) - stamps.begin();
  };
  const auto size = std::ssize(stamps);
  std::ptrdiff_t before = nextFrom(0);
  for (std::ptrdiff_t row = 0; row < size;) {
    const std::ptrdiff_t after = std::min(nextFrom(before + 1), size);
    const bool isLast = after == size || nextFrom(after + 1) == size;
    const double step =
        after == size ? 0 : (stamps[after] - stamps[before]) / static_cast<double>(after - before);
    for (; row < (isLast ? size : after); ++row) {
      if (!isThere(stamps[row])) stamps[row] = stamps[before] + step * static_cast<double>(row - before);
    }
    before = after;
  }
  progress.warn(
      Code::approximated,
      fmt::format("column {} has no time in {}, first in row {}; it was estimated from the rows around",
                  column.title(), counted(missing, "row"), firstMissing + 1));
}

void undoClockChanges(Column& column, const Progress& progress) {
  std::vector<double>& stamps = column.values;
  if (column.kind != Kind::moment || column.hasZone || stamps.size() < 3) return;
  const double usual = usualStep(stamps);
  if (usual < 0 || usual > secondsPerDay / 2) return;
  const double tolerance = std::max(std::min(usual / 2, 300.0), 1.0);
  const bool fixedZone = zoneIn(column.heading.text()).has_value();
  double shift = 0;
  double before = stamps[0];
  for (std::size_t row = 1; row < stamps.size(); ++row) {
    const double step = stamps[row] - before;
    const bool anHourOff = std::abs(std::abs(step - usual) - secondsPerHour) <= tolerance;
    // Only a change of the clock makes time go back by an hour. Any other such step could be a gap or a
    // repeat.
    const bool onTheDay =
        (anHourOff || step < 0) && !column.clockOnly && !fixedZone &&
        isWhenClocksChange(step < 0 ? before : stamps[row] - std::max(usual - secondsPerHour, 0.0));
    const bool changed = step < 0 ? anHourOff || (onTheDay && step > -secondsPerHour && step < -2 * usual)
                                  : anHourOff && onTheDay;
    before = stamps[row];
    if (changed) {
      shift += step < usual ? secondsPerHour : -secondsPerHour;
      progress.warn(
          Code::guessed,
          fmt::format("the clock of column {} goes {} an hour in row {}, which was taken for daylight saving "
                      "time; interpret=False keeps it as written",
                      column.title(), step < usual ? "back" : "forward", row + 1),
          "interpret");
    }
    stamps[row] += shift;
  }
}

}  // namespace td::table
