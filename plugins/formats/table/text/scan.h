#pragma once

#include "engine/base/text.h"
#include "plugins/formats/table/text/dialect.h"

namespace td::table {

/// Visits the cells that splitCells gives, without first looking for the end of each number.
/// `skipNumber(start, end)` gives the end of a plain number at `start`, or null. If that number is the whole
/// cell, `onNumber()` follows, and otherwise `onOther(text)`.
template <class SkipNumber, class OnNumber, class OnOther>
void scanCells(std::string_view line, Dialect dialect, SkipNumber skipNumber, OnNumber onNumber,
               OnOther onOther) {
  const bool aligned = dialect.delimiter == blanks;
  if (aligned) line = trimmed(line);
  const char* const end = line.data() + line.size();
  for (std::size_t position = 0; position <= line.size();) {
    const char* start = line.data() + position;
    while (start < end && (*start == ' ' || (aligned && *start == '\t'))) ++start;
    const bool quoted = start < end && *start == '"';
    if (quoted) ++start;
    if (start < end && *start == '+') ++start;
    const char* stop = dialect.decimal == dialect.delimiter ? nullptr : skipNumber(start, end);
    if (stop && quoted) stop = stop < end && *stop == '"' ? stop + 1 : nullptr;
    if (stop && (stop == end || *stop == dialect.delimiter || (aligned && *stop == '\t'))) {
      onNumber();
      position = stop + 1 - line.data();
    } else {
      onOther(nextCell(line, dialect.delimiter, position));
    }
  }
}

}  // namespace td::table
