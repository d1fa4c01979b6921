#include "plugins/formats/table/time/dates.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/base/literal.h"

namespace td::table {

void DateEvidence::stepTo(const Readings& next) {
  for (std::size_t order = 0; first_ && order < dateOrderCount; ++order)
    longestStep_[order] = std::max(longestStep_[order], std::abs(next[order] - last_[order]));
  if (!first_) first_ = next;
  last_ = next;
}

void DateEvidence::add(const Moment& moment, std::string_view text, std::int64_t line) {
  stepTo(moment.readings);
  for (std::size_t order = 0; order < dateOrderCount; ++order) {
    fails_[order] |= std::isnan(moment.readings[order]);
    differs_[order] |= moment.readings[order] != moment.readings[dayFirst];
  }
  hasDate |= moment.hasDate;
  hasZone |= moment.hasZone;
  if (differs_[monthFirst] && example_.empty())
    example_ = fmt::format("line {}: {}", line, literal(std::string(text)));
}

void DateEvidence::add(const DateEvidence& later) {
  if (!later.first_) return;
  stepTo(*later.first_);
  last_ = later.last_;
  for (std::size_t order = 0; order < dateOrderCount; ++order) {
    longestStep_[order] = std::max(longestStep_[order], later.longestStep_[order]);
    fails_[order] |= later.fails_[order];
    differs_[order] |= later.differs_[order];
  }
  hasDate |= later.hasDate;
  hasZone |= later.hasZone;
  if (example_.empty()) example_ = later.example_;
}

DateEvidence::Verdict DateEvidence::verdict(const Value& givenDayFirst, bool interpret,
                                            const std::string& columnTitle) const {
  // A log that passes midnight runs on in the right order, and leaps by a month or a year in any other.
  const auto flows = [&](DateOrder order) {
    return !fails_[order] && longestStep_[order] <= secondsPerDay / 2;
  };
  const auto leaps = [&](DateOrder order) {
    return fails_[order] || longestStep_[order] >= 27 * secondsPerDay;
  };
  if (interpret && givenDayFirst.isNone()) {
    if (flows(dayFirst) && leaps(monthFirst)) return {dayFirst};
    for (const DateOrder order : {monthFirst, yearFirst, monthFirstWithDots}) {
      if (flows(order) && leaps(dayFirst) && (order == monthFirst || leaps(monthFirst))) return {order};
    }
  }
  if (givenDayFirst.isNone() && !fails_[dayFirst] && !fails_[monthFirst] && differs_[monthFirst]) {
    std::string doubt =
        fmt::format("{} may have the day or the month first; give dayfirst=True or dayfirst=False", example_);
    if (interpret && flows(dayFirst) && flows(monthFirst)) return {dayFirst, std::move(doubt)};
    throw FileError(settledBy("dayfirst"), "{}", doubt);
  }
  const bool byDay = givenDayFirst.isNone() ? !fails_[dayFirst] : givenDayFirst.boolean();
  if (interpret && !byDay && !fails_[monthFirstWithDots]) return {monthFirstWithDots};
  if (fails_[byDay ? dayFirst : monthFirst])
    throw FileError("the dates of column {} do not all have the {} first", columnTitle,
                    byDay ? "day" : "month");
  return {byDay ? dayFirst : monthFirst};
}

}  // namespace td::table
