#include <algorithm>
#include <chrono>
#include <cmath>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/io/spreadsheet.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/table/text/text.h"
#include "plugins/formats/table/workbook.h"

namespace td::table {
namespace {

constexpr std::int64_t mostRows = 1 << 20;
constexpr std::int64_t mostColumns = 1 << 14;

/// From a count of days. Excel keeps times to the millisecond; the rest is the rounding of that count.
std::string momentText(double days, Shown shown, bool from1904) {
  using namespace std::chrono;
  constexpr double daysToYear9999 = 2'957'000;
  if (!(std::abs(days) < daysToYear9999)) return fmt::format("{}", days);
  const milliseconds time(std::llround(days * 86'400'000));
  if (shown == Shown::duration) return fmt::format("{} s", duration<double>(time).count());
  if (shown == Shown::clock && time.count() < 0) {  // A difference of two times.
    const hh_mm_ss span(time);
    return fmt::format("-{}:{:02}:{:02}.{:03}", span.hours().count(), span.minutes().count(),
                       span.seconds().count(), span.subseconds().count());
  }
  const auto whole = floor<std::chrono::days>(time);
  const hh_mm_ss clock(time - whole);
  std::string text = fmt::format("{:02}:{:02}:{:02}.{:03}", clock.hours().count(), clock.minutes().count(),
                                 clock.seconds().count(), clock.subseconds().count());
  if (shown == Shown::clock && whole.count() == 0) return text;
  // The count from 1900 includes a 29th of February that never was. No clock means that.
  const bool beforeLeap = days >= 0 && days < 60 && shown == Shown::date;
  const sys_days origin = from1904 ? 1904y / 1 / 1 : 1899y / 12 / (beforeLeap ? 31 : 30);
  if (shown == Shown::clock && whole.count() < 60)  // A clock that has run past midnight.
    return fmt::format("{}{}", duration_cast<hours>(time).count(), text.substr(2));
  const year_month_day date(origin + whole);
  return fmt::format("{}-{:02}-{:02} {}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), text);
}

/// On one line, and quoted where it must be. "#1" is a name, and only "# note" a comment.
std::string typedCell(std::string text) {
  std::ranges::replace_if(text, [](char character) { return character >= 0 && character < ' '; }, ' ');
  if (trimmed(text).empty()) return "";
  const bool likeComment = text.find_first_of("#%") == 0 && text.find(' ') != 1;
  if (!likeComment && text.find('"') == std::string::npos) return text;
  return quotedCell(text);
}

class SheetReader {
 public:
  SheetReader(const Workbook& workbook, bool zerosAreResults)
      : workbook_(workbook), zerosAreResults_(zerosAreResults) {}

  void start(std::string_view name, const XmlAttributes& attributes) {
    if (name == "c") {
      moveToColumn(attributes["r"]);
      type_ = attributes["t"];
      const auto style = static_cast<std::size_t>(integerFrom(attributes["s"]).value_or(0));
      shown_ = style < workbook_.styles.size() ? workbook_.styles[style] : Shown::number;
      value_ = {};
      formula_ = false;
    } else if (name == "row") {
      const std::int64_t next = integerFrom(attributes["r"]).value_or(row + 1);
      if (next <= row || next > mostRows)
        throw FileError("row {} is out of order or beyond {}", next, mostRows);
      row = next;
      column_ = 0;
    }
    formula_ |= name == "f";
    value_.start(name);
  }

  void end(std::string_view name, std::string_view content) {
    if (name == "v") value_.text = content;
    value_.end(name, content);
    if (name != "c" || row == 0) return;
    if (formula_ && value_.text.empty() && type_ != "str") ++uncalculated;
    const bool zero = formula_ && workbook_.awaitsCalculation && value_.text == "0" && type_ != "s";
    zeros += zero ? 1 : 0;
    results += formula_ && !zero && !value_.text.empty() ? 1 : 0;
    const std::string cell =
        zero && !zerosAreResults_ ? (shown_ == Shown::number ? "nan" : "#N/A") : cellText();
    if (cell.empty()) return;
    if (ends_.empty() || ends_.back().row != row) {
      text_.append(row - (ends_.empty() ? 1 : ends_.back().row), '\n');
      ends_.push_back({row, 1, 0});
    }
    text_.append(column_ - ends_.back().column, '\t').append(cell);
    ends_.back() = {row, column_, text_.size()};
    requireSize(std::ssize(text_));
  }

  /// Every row is as wide as the widest, as in the CSV file that a spreadsheet would save.
  std::string text() const {
    std::int64_t width = 0;
    for (const RowEnd& end : ends_) width = std::max(width, end.column);
    requireSize(std::ssize(text_) + width * std::ssize(ends_));
    std::string padded;
    std::size_t done = 0;
    for (const RowEnd& end : ends_) {
      padded.append(text_, done, end.length - done).append(width - end.column, '\t');
      done = end.length;
    }
    return padded;
  }

  std::int64_t row = 0;
  std::int64_t uncalculated = 0;
  std::int64_t zeros = 0;  ///< Formulas whose 0 may only stand in for a result.
  std::int64_t results = 0;

 private:
  struct RowEnd {
    std::int64_t row;
    std::int64_t column;
    std::size_t length;
  };

  static void requireSize(std::int64_t bytes) {
    if (bytes > largestText) throw FileError("sheets are read up to 1 GB of text; save the data as NPY");
    requireWithinMemoryLimit(16.0 * static_cast<double>(bytes));
  }

  void moveToColumn(std::string_view reference) {
    std::int64_t column = 0;
    for (std::size_t index = 0;
         index < reference.size() && isLetter(reference[index]) && column <= mostColumns; ++index)
      column = 26 * column + (reference[index] & 0x1f);
    if (column == 0) column = column_ + 1;
    if (column <= column_ || column > mostColumns)
      throw FileError("row {}: column {} is out of order or beyond {}", row, column, mostColumns);
    column_ = column;
  }

  std::string cellText() const {
    const std::string& value = value_.text;
    if (value.empty() || type_ == "e") return value.empty() ? "" : "#N/A";
    if (type_ == "s") {
      const auto index = static_cast<std::size_t>(integerFrom(value).value_or(-1));
      if (index >= workbook_.strings.size())
        throw FileError("row {}: there is no string {}", row, briefLiteral(value));
      return typedCell(workbook_.strings[index]);
    }
    const auto number = type_.empty() || type_ == "n" ? realFrom(value) : std::nullopt;
    if (!number) return typedCell(value);
    std::string text =
        shown_ == Shown::number ? value : momentText(*number, shown_, workbook_.countsFrom1904);
    std::ranges::replace(text, '.', openDecimalMark);
    return text;
  }

  const Workbook& workbook_;
  bool zerosAreResults_;
  std::string text_;
  std::vector<RowEnd> ends_;
  std::int64_t column_ = 0;
  std::string type_;
  Shown shown_ = Shown::number;
  RichText value_;
  bool formula_ = false;
};

}  // namespace

std::string sheetText(const Workbook& workbook, const Workbook::Sheet& sheet, std::int64_t lastRow,
                      const Progress& progress) {
  const auto read = [&](bool zerosAreResults) {
    SheetReader cells(workbook, zerosAreResults);
    XmlReader reader;
    reader.onStart = std::bind_front(&SheetReader::start, &cells);
    reader.onEnd = std::bind_front(&SheetReader::end, &cells);
    workbook.parse(sheet.part, reader, progress, [&] { return cells.row > lastRow; });
    return cells;
  };
  const SheetReader cells = read(false);
  // A writer that saved some results may have saved all.
  const bool doubtful = cells.zeros > 0 && cells.results > 0;
  if (const std::int64_t count = cells.uncalculated + (doubtful ? 0 : cells.zeros); count > 0) {
    progress.warn(
        Code::leftOut,
        fmt::format(
            "the sheet {} has {} without a saved result, read as empty; save it from a spreadsheet program",
            literal(sheet.name), counted(count, "formula")));
  }
  if (doubtful) {
    progress.warn(Code::guessed, fmt::format("the sheet {} has {} saved as 0, perhaps in place of a result; "
                                             "save it from a spreadsheet program",
                                             literal(sheet.name), counted(cells.zeros, "formula")));
    return read(true).text();
  }
  return cells.text();
}

}  // namespace td::table
