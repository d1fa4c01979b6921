#pragma once

// Columns of time: how they are spelled, and what a logger's clock does to them.

#include "plugins/formats/table/columns.h"

namespace td::table {

/// How surely the heading of a column of numbers says that it holds the time of each row.
enum class TimeName { none, possible, certain };
TimeName timeNameOf(const Heading& heading);

/// Makes one column of a date and the clock time beside it. Unless `anywhere`, they must lead the table, and
/// together rise or fall. Returns whether there were such.
bool joinDateAndClock(Columns& columns, bool anywhere);
/// Makes one column of those named year, month and day, and of the hour, minute and second after them.
bool joinCalendarColumns(Columns& columns);
/// Turns a column that is named as time into dates, if it holds Unix time, a spreadsheet's days or 20240131.
void readNumbersAsDates(Column& column);
/// The seconds in one count, for numbers of the size that Unix time has in seconds down to nanoseconds.
std::optional<double> unixTimeUnit(double value);

/// Puts each missing stamp on the line through its neighbours, with a warning. Some stamp must be there.
void fillMissingStamps(Column& column, const Progress& progress);
/// Takes the hour out where a local clock changed to or from daylight saving time, with a warning.
void undoClockChanges(Column& column, const Progress& progress);

}  // namespace td::table
