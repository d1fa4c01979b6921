#pragma once

#include <optional>
#include <string_view>

namespace td::table {

/// A date or a clock time, in seconds since 1970 or since midnight. 01/02/2024 has two readings; one that is
/// impossible is NaN.
struct Moment {
  double dayFirst;
  double monthFirst;
  bool hasDate;
};
std::optional<Moment> parseMoment(std::string_view text);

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

/// `decimal` is '.' or ','. The other may group thousands, as may a space or an apostrophe.
Cell parseCell(std::string_view text, char decimal);

}  // namespace td::table
