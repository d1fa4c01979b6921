#include "plugins/formats/table/row_axis.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "plugins/formats/table/text/pages.h"
#include "plugins/formats/table/time/stamps.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;

/// As an FFT has it: up from zero, and then up from the most negative.
bool isWrappedFrequency(const Column& column) {
  if (column.values[0] != 0 ||
      !Axis{.name = column.heading.name, .unit = Unit(column.heading.unit)}.isFrequency())
    return false;
  std::vector<double> values = column.values;
  std::ranges::rotate(values, std::ranges::find_if(values, [](double value) { return value < 0; }));
  return risesOrFalls(values);
}

Columns::iterator indexColumn(Columns& columns, const Value& index, bool hasHeader) {
  if (index == false) return columns.end();
  if (index.isNone()) {
    const auto first =
        std::ranges::find_if(columns, [](const Column& each) { return each.kind != Kind::missing; });
    const bool coordinates = std::ranges::count_if(columns, &Column::holdsValues) > 1 &&
                             (first->kind == Kind::moment || (first->kind == Kind::number && hasHeader)) &&
                             (risesOrFalls(first->values) || isWrappedFrequency(*first));
    const bool numbersRows = first->heading.namesRows && std::ranges::all_of(first->values, [](double value) {
                               return std::isfinite(value);
                             });
    const bool marked = (first->heading.isMarkedAsIndex || numbersRows) && first->kind == Kind::number;
    return coordinates || marked || !first->labels.empty() ? first : columns.end();
  }
  const auto found = std::ranges::find_if(columns, [&](const Column& each) {
    return index == each.heading.name || index == each.heading.text() ||
           index == static_cast<std::int64_t>(each.position);
  });
  if (found == columns.end() ||
      (found->kind != Kind::number && found->kind != Kind::moment && found->labels.empty())) {
    throw InputError(concerning("index"),
                     "{} is neither a column of real numbers nor a first column of names",
                     briefLiteral(index));
  }
  return found;
}

/// How a column moves from each value that it has to the next.
struct Course {
  explicit Course(const std::vector<double>& values) {
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double value = values[row];
      if (!std::isfinite(value)) continue;
      if (present++ == 0) std::tie(first, firstRow) = std::pair(value, row);
      rises += value > last ? 1 : 0;
      falls += value < last ? 1 : 0;
      repeats += value == last ? 1 : 0;
      ones += value == last + 1 ? 1 : 0;
      whole = whole && value == std::floor(value);
      std::tie(last, lastRow) = std::pair(value, row);
    }
  }

  std::int64_t reversals() const { return std::min(rises, falls); }
  /// Whether at least `ratio` steps go one way for each that goes the other.
  bool advances(std::int64_t ratio) const {
    return rises + falls > 0 && ratio * reversals() <= std::max(rises, falls);
  }
  double meanStep() const { return (last - first) / static_cast<double>(lastRow - firstRow); }

  std::int64_t present = 0, rises = 0, falls = 0, repeats = 0, ones = 0;
  double first = notANumber, last = notANumber;
  std::size_t firstRow = 0, lastRow = 0;
  bool whole = true;
};

bool hasCounterName(const Heading& heading) {
  const std::string key = keyOf(heading.name);
  return heading.namesRows || heading.name == "#" || isAmong(heading.unit, {"RN", "Sequence"}) ||
         isAmong(key, {"index", "idx",    "no",       "nr",      "num",    "number",  "record",
                       "recno", "recnbr", "row",      "line",    "sample", "samples", "scan",
                       "seq",   "nseq",   "sequence", "counter", "frame",  "point",   "unnamed0"}) ||
         (hasAnyOf(key, {"sample", "record", "scan", "packet", "frame", "sequence", "row"}) &&
          hasAnyOf(key, {"index", "number", "count", "no", "nr", "num", "id"}));
}

/// Any name may head a count of the rows in the first column. Elsewhere it could be a measured ramp.
bool isCounter(const Column& column, bool leads) {
  const bool named = hasCounterName(column.heading);
  const bool otherwiseNamed =
      timeNameOf(column.heading) != TimeName::none || isKnownUnit(column.heading.unit);
  if (column.kind != Kind::number || (!named && (!leads || otherwiseNamed))) return false;
  const Course course(column.values);
  const bool counts = 4 * course.ones >= 3 * (course.present - 1) && course.present > 1;
  if (named)
    return course.whole && (counts || column.heading.namesRows || course.present == 1 ||
                            (course.falls == 0 && course.repeats == 0));
  return course.whole && counts && (column.heading.name.empty() || course.first == 0 || course.first == 1);
}

/// Whether two columns tell the same time, in whatever units and with whatever rounding.
bool keepsStep(const Column& column, const Column& time) {
  const Course ours(column.values);
  if (!ours.advances(10)) return false;
  const double span = time.values[ours.lastRow] - time.values[ours.firstRow];
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    const double share = (column.values[row] - ours.first) / (ours.last - ours.first);
    if (std::abs(share - (time.values[row] - time.values[ours.firstRow]) / span) > 0.02) return false;
  }
  return span != 0;
}

void removeColumns(Columns& columns, const std::set<std::size_t>& positions) {
  for (Column& column : columns) {
    if (positions.contains(column.position)) release(column.values);
  }
  std::erase_if(columns, [&](const Column& column) { return positions.contains(column.position); });
}

void recordStart(const Column& column, double start, const Settings& settings, bool interpret,
                 Value::Map& attributes, const Progress& progress) {
  if (!column.doubtAboutDay.empty())
    return progress.warn(Code::leftOut, "the start time is not known, since " + column.doubtAboutDay,
                         "dayfirst");
  const auto zone = zoneIn(column.heading.name + " " + column.heading.title);
  attributes["start_time"] =
      column.origin + start - (column.hasZone || !interpret ? 0 : zone.value_or(settings.zone.value_or(0)));
}

RowAxis axisOf(Column& column, const Settings& settings, bool interpret, const Progress& progress) {
  const bool dated = column.kind == Kind::moment;
  const bool timed = dated || (interpret && Unit(column.heading.unit).inSeconds());
  const std::string name = column.heading.name.empty() ? (timed ? "time" : "row") : column.heading.name;
  RowAxis rows{.axis = {}, .column = static_cast<std::int64_t>(column.position)};
  if (column.kind == Kind::text) {
    rows.axis = Axis::withLabels(name, std::move(column.labels));
    return rows;
  }
  if (dated) {
    const double start = column.values[0];
    recordStart(column, start, settings, interpret, rows.attributes, progress);
    for (double& value : column.values) value -= start;
  }
  rows.axis = withParameter("index", [&] {
    return Axis::withCoordinates(name, std::move(column.values), Unit(column.heading.unit));
  });
  return rows;
}

/// Finds what the columns of one table stand for.
class Roles {
 public:
  Roles(Columns& columns, std::int64_t rows, const Settings& settings, bool hasHeader,
        const Progress& progress)
      : columns_(columns), rows_(rows), settings_(settings), hasHeader_(hasHeader), progress_(progress) {
    for (Column& column : columns) {
      if (column.kind == Kind::missing || lead_) continue;
      if (counters_.empty() && isCounter(column, true)) {
        counters_.insert(column.position);
      } else {
        lead_ = &column;
      }
    }
    for (const Column& column : columns) {
      if (isCounter(column, false)) counters_.insert(column.position);
    }
    // Values that rise through a few rows may do so by chance.
    constexpr std::int64_t fewestRows = 8;
    leadIsCoordinate_ = lead_ && lead_->kind == Kind::number && !counters_.contains(lead_->position) &&
                        channelsBeside(lead_) > 0 &&
                        (rows >= fewestRows || hasAnyOf(keyOf(lead_->heading.name), {"freq", "wave"})) &&
                        risesOrFalls(lead_->values);
  }

  std::optional<RowAxis> takeAxis() {
    nameLeadAsStated();
    if (Column* time = timeColumn()) return takeTime(*time);
    if (leadIsCoordinate_ && leadIsNamedBySettings_)
      return take(axisOf(*lead_, settings_, true, progress_), lead_);
    if (leadIsCoordinate_ && counters_.empty()) return std::nullopt;
    if (settings_.stepsDiffer)
      progress_.warn(Code::guessed, "it states several rates, so none was used; give fs=", "fs");
    if (!settings_.step || (lead_ && !lead_->labels.empty())) return std::nullopt;
    if (channelsBeside(nullptr) == 0) counters_.clear();
    return take({statedAxis(startByCounter())}, nullptr);
  }

 private:
  bool isOfTime() const { return settings_.axisUnit.empty() || Unit(settings_.axisUnit).inSeconds(); }

  std::ptrdiff_t channelsBeside(const Column* axis) const {
    return std::ranges::count_if(columns_, [&](const Column& each) {
      return each.holdsValues() && &each != axis && !counters_.contains(each.position) &&
             (each.kind != Kind::moment || each.clockOnly);
    });
  }

  Axis statedAxis(double start) const {
    const Unit unit(isOfTime() ? "s" : settings_.axisUnit);
    return {.name = isOfTime() ? "time" : (unit.inHertz() ? "frequency" : "row"),
            .size = rows_,
            .unit = unit,
            .base = start,
            .spacing = settings_.step.value_or(1)};
  }

  /// A stated start is that of sample 0, which an excerpt may not begin with.
  double startByCounter() const {
    for (const Column& column : columns_) {
      if (!counters_.contains(column.position)) continue;
      const Course course(column.values);
      if (course.rises > course.ones)
        progress_.warn(
            Code::guessed,
            fmt::format("the count in column {} skips {}, so samples may be missing; index=False keeps it",
                        column.title(), counted(course.rises - course.ones, "time")),
            "index");
      if (settings_.start && course.first > 1)
        return *settings_.start + course.first * settings_.step.value_or(0);
    }
    return settings_.start.value_or(0);
  }

  /// The unit in which the steps of a column are those that were stated.
  std::string unitByStep(const Column& column) const {
    const double step = std::abs(Course(column.values).meanStep());
    for (const char* unit : {"s", "ms", "µs", "ns"}) {
      if (settings_.step && isOfTime() &&
          std::abs(step * Unit(unit).inSeconds().value_or(1) / *settings_.step - 1) < 0.01)
        return unit;
    }
    return "";
  }

  /// A first column without a telling name is the axis that the settings speak of.
  void nameLeadAsStated() {
    if (!lead_ || lead_->kind != Kind::number || channelsBeside(lead_) == 0) return;
    Heading& heading = lead_->heading;
    const bool nameless = heading.name.empty() && (!hasHeader_ || counters_.empty());
    if (!heading.unit.empty() || !(nameless || isAmong(keyOf(heading.name), {"x", "xvalue", "xaxis"})) ||
        !Course(lead_->values).advances(20))
      return;
    const auto [lowest, highest] = std::ranges::minmax(lead_->values);
    if (!settings_.axisUnit.empty() || !unitByStep(*lead_).empty()) {
      heading.unit = unitByStep(*lead_).empty() ? settings_.axisUnit : unitByStep(*lead_);
      heading.name = statedAxis(0).name;
    } else if (!hasHeader_ && hasAnyOf(settings_.words, {"spectrometer", "wavelength"}) &&
               !hasAnyOf(settings_.words, {"raman", "wavenumber", "cm-1"}) && lowest >= 150 &&
               highest <= 2600) {
      heading = {"wavelength", "nm"};
    } else {
      return;
    }
    leadIsNamedBySettings_ = true;
  }

  bool tellsTime(const Column& column) const {
    const TimeName name = column.kind == Kind::number ? timeNameOf(column.heading) : TimeName::none;
    if ((column.kind != Kind::moment && name == TimeName::none) || counters_.contains(column.position))
      return false;
    const Course course(column.values);
    const bool leads = &column == lead_;
    if (course.present < std::min<std::int64_t>(rows_, 2)) return false;
    // "Delay (ns)" beside a frequency is a result, and a clock time out of order is a duration.
    if (name == TimeName::possible)
      return course.advances(20) && (leads || (!leadIsCoordinate_ && rows_ >= 8 &&
                                               hasAnyOf(keyOf(column.heading.name), {"time", "elapsed"}) &&
                                               2 * course.repeats < rows_));
    if (!leads && lead_ && !lead_->labels.empty() && rows_ < 8)
      return column.kind == Kind::moment && !column.clockOnly && course.advances(4);
    return course.advances(4) || (leads && (rows_ == 1 || course.rises + course.falls > 0) &&
                                  (!column.clockOnly || timeNameOf(column.heading) == TimeName::certain));
  }

  /// Of several, the first of those that best tell their rows apart, and one with a unit before one without.
  Column* timeColumn() {
    Column* best = nullptr;
    std::tuple<bool, std::int64_t, bool> highest;
    for (Column& column : columns_) {
      if (!tellsTime(column) || channelsBeside(&column) == 0) continue;
      const Course course(column.values);
      const bool sure =
          &column == lead_ || column.kind == Kind::moment || timeNameOf(column.heading) == TimeName::certain;
      const std::tuple merit(sure,
                             std::llround(10.0 * static_cast<double>(std::abs(course.rises - course.falls)) /
                                          static_cast<double>(rows_)),
                             !column.heading.unit.empty());
      if (!best || merit > highest) std::tie(best, highest) = std::pair(&column, merit);
    }
    return best;
  }

  /// Stamps that are coarser than the stated rate, as those of packets are, only confirm it.
  bool confirmsRate(const Column& time) const {
    const auto unit = Unit(time.heading.unit).inSeconds();
    if (!settings_.step || !isOfTime() || !unit) return false;
    const double allowed =
        std::max(time.kind == Kind::moment ? 1.0 : 0.0, 0.005 * *settings_.step * static_cast<double>(rows_));
    for (std::int64_t row = 0; row < rows_; ++row) {
      if (std::abs((time.values[row] - time.values[0]) * *unit - *settings_.step * static_cast<double>(row)) >
          allowed)
        return false;
    }
    return true;
  }

  RowAxis takeTime(Column& time) {
    if (time.heading.unit.empty()) time.heading.unit = unitByStep(time);
    // An oscilloscope gives its waveforms in seconds.
    if (time.heading.unit.empty())
      time.heading.unit = settings_.axisUnit.empty() && hasAnyOf(settings_.words, {"waveform"})
                              ? "s"
                              : (isOfTime() ? settings_.axisUnit : "");
    fillMissingStamps(time, progress_);
    undoClockChanges(time, progress_);
    const Course course(time.values);
    const bool even = course.repeats > 0 && confirmsRate(time);
    if (!even && course.repeats + course.reversals() > 0) {
      progress_.warn(
          Code::guessed,
          fmt::format("the time in column {} stands still or goes back in {}, so its axis is uneven; "
                      "index=False keeps it as a column",
                      time.title(), counted(course.repeats + course.reversals(), "row")),
          "index");
    }
    Value::Map start;
    const double offset = time.values[0] * Unit(time.heading.unit).inSeconds().value_or(notANumber);
    for (const Column& other : columns_) {
      if (&other == &time || (other.kind != Kind::number && other.kind != Kind::moment) ||
          channelsBeside(&time) == (other.kind == Kind::moment && !other.clockOnly ? 0 : 1))
        continue;
      const bool named = other.kind == Kind::moment || timeNameOf(other.heading) != TimeName::none;
      if (!(named || (!hasHeader_ && unixTimeUnit(other.values[0]))) ||
          (!keepsStep(other, time) && !(other.kind == Kind::moment && tellsTime(other))))
        continue;
      counters_.insert(other.position);
      if (other.kind == Kind::moment && time.kind != Kind::moment && std::isfinite(other.values[0] - offset))
        recordStart(other, other.values[0] - offset, settings_, true, start, progress_);
    }
    RowAxis rows = axisOf(time, settings_, true, progress_);
    rows.attributes.merge(start);
    if (even) rows.axis = statedAxis(time.kind == Kind::moment ? 0 : offset);
    return take(std::move(rows), &time);
  }

  RowAxis take(RowAxis rows, const Column* source) {
    if (!counters_.empty()) rows.column = {};
    if (source) counters_.insert(source->position);
    removeColumns(columns_, counters_);
    return rows;
  }

  Columns& columns_;
  std::int64_t rows_;
  const Settings& settings_;
  bool hasHeader_;
  const Progress& progress_;
  std::set<std::size_t> counters_;  ///< The positions of columns that say nothing beside the axis.
  Column* lead_ = nullptr;          ///< The first that holds anything but a count.
  bool leadIsCoordinate_ = false;
  bool leadIsNamedBySettings_ = false;
};

}  // namespace

RowAxis takeIndexColumn(Columns& columns, std::int64_t rows, const Value& index, bool hasHeader,
                        bool interpret, const Progress& progress) {
  const bool joined = index.isNone() && joinDateAndClock(columns, false);
  const auto found = indexColumn(columns, index, hasHeader);
  if (found == columns.end()) return {{.name = "row", .size = rows}, {}, false};
  if (interpret && !index.isNone()) {
    readNumbersAsDates(*found);
    if (found->kind == Kind::moment || timeNameOf(found->heading) != TimeName::none)
      fillMissingStamps(*found, progress);
    undoClockChanges(*found, progress);
  }
  RowAxis axis = axisOf(*found, {}, interpret, progress);
  if (joined) axis.column = {};
  columns.erase(found);
  return axis;
}

std::optional<RowAxis> takeStatedAxis(Columns& columns, std::int64_t rows, const Settings& settings,
                                      bool hasHeader, const Progress& progress) {
  // An empty column that is named as the axis only keeps its place.
  if (columns[0].kind == Kind::missing && (settings.step || timeNameOf(columns[0].heading) != TimeName::none))
    columns.erase(columns.begin());
  if (std::ranges::count_if(columns, &Column::holdsValues) > 1)
    std::ranges::for_each(columns, readNumbersAsDates);
  const bool joined = joinDateAndClock(columns, true) || joinCalendarColumns(columns);
  auto axis = Roles(columns, rows, settings, hasHeader, progress).takeAxis();
  if (axis && joined) axis->column = {};
  // Dates that give no axis are no measurements either.
  const auto isDate = [](const Column& column) { return column.kind == Kind::moment && !column.clockOnly; };
  if (std::ranges::count_if(columns, &Column::holdsValues) == std::ranges::count_if(columns, isDate))
    return axis;
  std::erase_if(columns, [&](const Column& column) {
    if (isDate(column))
      progress.warn(
          Code::leftOut,
          fmt::format("column {} holds dates that are not the axis, and was left out; index=False keeps it",
                      column.title()),
          "index");
    return isDate(column);
  });
  return axis;
}

}  // namespace td::table
