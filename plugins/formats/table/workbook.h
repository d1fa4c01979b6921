#pragma once

#include <map>

#include "engine/base/progress.h"
#include "engine/io/zip_reader.h"
#include "plugins/formats/shared/xml_reader.h"

namespace td::table {

/// How a cell shows its number.
enum class Shown : char { number, date, clock, duration };

/// What all the sheets of an XLSX file share.
class Workbook {
 public:
  Workbook(const std::vector<ZipMember>& members, const Progress& progress);

  /// Feeds a part to `reader`, until its end or until `enough`.
  void parse(const std::string& part, XmlReader& reader, const Progress& progress,
             const std::function<bool()>& enough = {}) const;

  struct Sheet {
    std::string name;
    std::string part;
  };
  std::vector<Sheet> sheets;  ///< Those that hold cells, and not a chart.
  std::vector<std::string> strings;
  std::vector<Shown> styles;
  bool countsFrom1904 = false;
  /// Its writer asks for all formulas to be calculated, as libraries do that save 0 in place of a result.
  bool awaitsCalculation = false;

 private:
  struct Relation {
    std::string kind;
    std::string part;
  };
  std::map<std::string, Relation> relationsOf(const std::string& part, const Progress& progress) const;
  void readStrings(const std::string& part, const Progress& progress);
  void readStyles(const std::string& part, const Progress& progress);

  std::map<std::string, ZipMember> parts_;
};

/// Gathers the runs of a string, without the pronunciation that Japanese text carries beside them.
struct RichText {
  void start(std::string_view element) { phonetic |= element == "rPh"; }
  void end(std::string_view element, std::string_view content);

  std::string text;
  bool phonetic = false;
};

/// Stands for the decimal mark in the numbers of a sheet, until those typed as text have shown which it is.
inline constexpr char openDecimalMark = '\1';

/// The rows of a sheet up to `lastRow` as lines of tab-separated text, with dates in ISO form.
std::string sheetText(const Workbook& workbook, const Workbook::Sheet& sheet, std::int64_t lastRow,
                      const Progress& progress);

}  // namespace td::table
