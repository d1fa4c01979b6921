#include "engine/runtime/plugin.h"

#include "plugins/formats/table/table.h"

TD_PLUGIN(registries) {
  using enum td::ParameterType;
  registries.formats.add({
      .name = "Text table",
      .extensions = {".csv", ".tsv", ".txt", ".dat"},
      .options = {{"delimiter",
                   "Separator",
                   choice,
                   "What stands between cells. A space means any run of blanks.",
                   {},
                   {",", ";", "\t", "|", " "}},
                  {"decimal", "Decimal mark", choice, "What stands before the fraction.", {}, {".", ","}},
                  {"header", "Header", boolean, "Whether to look for column names above the numbers.", true},
                  {"index", "Index column", any,
                   "The name or position of the column that becomes the row axis, or False for none."},
                  {"skiprows", "Skip lines", integer, "Lines to pass over at the top.", 0, {}, 0},
                  {"max_rows", "Most lines", integer, "How many lines to read after those.", {}, {}, 1},
                  {"dayfirst",
                   "Day first",
                   choice,
                   "Whether 01/02/2024 is the first of February.",
                   {},
                   {true, false}},
                  {"encoding", "Encoding", text, "Of a file without a byte-order mark.", "utf-8"}},
      .read = td::table::read,
      .write = td::table::write,
  });
}
