#pragma once

#include "engine/io/file_format.h"
#include "plugins/formats/table/columns.h"
#include "plugins/formats/table/settings.h"

namespace td::table {

/// The axis down a table, and what goes with it.
struct RowAxis {
  Axis axis;
  Value::Map attributes = {};
  Value column = {};  ///< As `index` would say it; None where no value of `index` gives this axis.
};

/// Takes out of `columns` the one that `index` names. Where that is None, it takes the first if that holds
/// names or coordinates.
RowAxis takeIndexColumn(Columns& columns, std::int64_t rows, const Value& index, bool hasHeader,
                        bool interpret, const Progress& progress);

/// The time of the rows, from a column or from the settings, if the table tells it. Takes out of `columns`
/// all that only tell the time or count the rows.
std::optional<RowAxis> takeStatedAxis(Columns& columns, std::int64_t rows, const Settings& settings,
                                      bool hasHeader, const Progress& progress);

}  // namespace td::table
