#include "engine/runtime/plugin.h"

#include "plugins/formats/shared/characters.h"
#include "plugins/formats/table/table.h"

namespace td {
namespace {

Parameters tableOptions() {
  using enum ParameterType;
  return {
      {"decimal", "Decimal mark", choice, "What stands before the fraction.", {}, {".", ","}},
      {"header", "Header", boolean, "Whether to look for column names above the numbers.", true},
      {"index", "Index column", any,
       "The name or position of the column that becomes the row axis, or False for none."},
      {"skiprows", "Skip lines", integer, "Lines to pass over at the top.", 0, {}, 0},
      {"max_rows", "Most lines", integer, "How many lines to read after those.", {}, {}, 1},
      {"dayfirst", "Day first", choice, "Whether 01/02/2024 is the first of February.", {}, {true, false}},
      {"interpret", "Interpret", boolean,
       "Whether to look for time in any column, counters, stated rates and units, and a spectrometer's "
       "layout.",
       true}};
}

Parameters textOptions() {
  using enum ParameterType;
  Parameters options{{"delimiter",
                      "Separator",
                      choice,
                      "What stands between cells. A space means any run of blanks.",
                      {},
                      {",", ";", "\t", "|", " "}}};
  std::ranges::copy(tableOptions(), std::back_inserter(options));
  options.push_back({"encoding", "Encoding", text, "Of a file without a byte-order mark.", "utf-8"});
  return options;
}

Likeness likenessOfText(std::string_view opening) {
  const bool hasLines = opening.find_first_of("\r\n") != std::string_view::npos;
  return hasLines && looksLikeText(opening) ? Likeness::possible : Likeness::none;
}

}  // namespace
}  // namespace td

TD_PLUGIN(registries) {
  registries.formats.add({.name = "Text table",
                          .extensions = {".csv", ".tsv", ".txt", ".dat"},
                          .options = td::textOptions(),
                          .read = td::table::readText,
                          .write = td::table::write,
                          .growth = td::Growth::byLines,
                          .likeness = td::likenessOfText,
                          .yields = true});
  registries.formats.add({.name = "Excel workbook",
                          .extensions = {".xlsx", ".xlsm"},
                          .options = td::tableOptions(),
                          .read = td::table::readWorkbook});
}
