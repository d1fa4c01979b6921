#pragma once

#include <string>

#include "engine/base/value.h"
#include "plugins/formats/table/text/cell.h"

namespace td::table {

/// What the dates of a column show about the order of their parts, gathered as its rows go by.
class DateEvidence {
 public:
  void add(const Moment& moment, std::string_view text, std::int64_t line);
  /// Takes in the rows that follow.
  void add(const DateEvidence& later);

  struct Verdict {
    DateOrder order;
    /// Empty unless all the rows are of one day that has two readings, so that only their steps are known.
    std::string doubt = {};
  };
  /// Throws FileError if the order stays open, or the one that was given does not fit.
  Verdict verdict(const Value& givenDayFirst, bool interpret, const std::string& columnTitle) const;
  bool isSameIn(DateOrder order) const { return !differs_[order]; }

  bool hasDate = false;
  bool hasZone = false;

 private:
  using Readings = std::array<double, dateOrderCount>;
  void stepTo(const Readings& next);

  std::optional<Readings> first_;
  Readings last_{};
  Readings longestStep_{};
  std::array<bool, dateOrderCount> fails_{};
  std::array<bool, dateOrderCount> differs_{};  ///< From the reading with the day first.
  std::string example_;                         ///< The first that has two readings.
};

}  // namespace td::table
