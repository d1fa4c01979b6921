#include <algorithm>
#include <cmath>
#include <set>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/io/input_file.h"
#include "plugins/formats/shared/entries.h"
#include "plugins/formats/table/columns.h"
#include "plugins/formats/table/footer.h"
#include "plugins/formats/table/margins.h"
#include "plugins/formats/table/table.h"
#include "plugins/formats/table/text_file.h"
#include "plugins/formats/table/workbook.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;
using Columns = std::vector<Column>;

bool risesOrFalls(const std::vector<double>& values) {
  const auto strictly = [&](auto order) {
    return std::ranges::adjacent_find(values, std::not_fn(order)) == values.end();
  };
  return values.size() > 1 && std::isfinite(values.front() - values.back()) &&
         (strictly(std::less()) || strictly(std::greater()));
}

/// As an FFT has it: up from zero, and then up from the most negative.
bool isWrappedFrequency(const Column& column) {
  std::vector<double> values = column.values;
  const bool fromZero = values[0] == 0;
  std::ranges::rotate(values, std::ranges::find_if(values, [](double value) { return value < 0; }));
  return fromZero && Axis{.name = column.heading.name, .unit = Unit(column.heading.unit)}.isFrequency() &&
         risesOrFalls(values);
}

/// Removes the columns that hold no values, and says so where something is lost.
void keepValueColumns(Columns& columns, const Progress& progress) {
  const std::size_t lastFilled = std::find_if(columns.rbegin(), columns.rend(), [](const Column& each) {
                                   return each.kind != Kind::missing;
                                 })->position;
  std::erase_if(columns, [&](const Column& column) {
    const bool named = !column.heading.name.empty();
    const bool spare = column.kind == Kind::missing && (!named || column.position > lastFilled);
    if (spare && named) progress.warn(fmt::format("column {} is empty, and was left out", column.title()));
    if (column.kind == Kind::text)
      progress.warn(fmt::format("column {} holds text, and was left out", column.title()));
    return spare || column.kind == Kind::text;
  });
}

/// Makes one column of a leading date and the clock time beside it, if together they rise or fall.
bool joinDateAndClock(Columns& columns) {
  if (columns.size() < 3 || columns[0].kind != Kind::moment || columns[1].kind != Kind::moment ||
      !columns[1].clockOnly)
    return false;
  constexpr double day = 86400;
  std::vector<double> joined = columns[0].values;
  for (std::size_t row = 0; row < joined.size(); ++row) {
    if (columns[0].clockOnly || std::fmod(joined[row], day) != 0) return false;
    joined[row] += std::fmod(columns[1].values[row], day);
  }
  if (!risesOrFalls(joined)) return false;
  columns[1].values = std::move(joined);
  columns.erase(columns.begin());
  return true;
}

Columns::iterator indexColumn(Columns& columns, const Value& index, bool hasHeader) {
  if (index == false) return columns.end();
  if (index.isNone()) {
    const auto first =
        std::ranges::find_if(columns, [](const Column& each) { return each.kind != Kind::missing; });
    const auto withValues = std::ranges::count_if(
        columns, [](const Column& each) { return each.kind != Kind::missing && each.kind != Kind::text; });
    const bool coordinates = withValues > 1 &&
                             (first->kind == Kind::moment || (first->kind == Kind::number && hasHeader)) &&
                             (risesOrFalls(first->values) || isWrappedFrequency(*first));
    const bool marked = first->heading.isMarkedAsIndex && first->kind == Kind::number;
    return coordinates || marked || !first->labels.empty() ? first : columns.end();
  }
  const auto found = std::ranges::find_if(columns, [&](const Column& each) {
    return index == each.heading.name || index == each.heading.text() ||
           index == static_cast<std::int64_t>(each.position);
  });
  if (found == columns.end() || found->kind == Kind::complex ||
      (found->kind == Kind::text && found->labels.empty())) {
    throw InputError("index: {} is neither a column of real numbers nor a first column of names",
                     briefLiteral(index));
  }
  return found;
}

Axis rowAxis(Column column, Value::Map& attributes) {
  const std::string name =
      column.heading.name.empty() ? (column.kind == Kind::moment ? "time" : "row") : column.heading.name;
  if (column.kind == Kind::text) return Axis::withLabels(name, std::move(column.labels));
  if (column.kind == Kind::moment) {
    const double start = column.values[0];
    attributes["start_time"] = start;
    for (double& value : column.values) value -= start;
  }
  return withContext("index", [&] {
    return Axis::withCoordinates(name, std::move(column.values), Unit(column.heading.unit));
  });
}

Axis columnAxis(const Columns& columns, const std::string& name, bool sharedUnit, char decimal) {
  std::vector<std::string> labels;
  std::vector<double> coordinates;
  std::set<std::string> units;
  for (const Column& column : columns) {
    labels.push_back(sharedUnit ? column.heading.name : column.heading.text());
    if (const Cell cell = parseCell(column.heading.name, decimal);
        cell.kind == Kind::number && std::isfinite(cell.real)) {
      coordinates.push_back(cell.real);
      units.emplace(cell.unit);
    }
  }
  if (std::ranges::all_of(labels, &std::string::empty)) return {.name = name, .size = std::ssize(columns)};
  Axis axis = Axis::withLabels(name, labels);
  // "500 nm" and "1 µm" are labels, since their numbers are not on one scale.
  if (coordinates.size() < columns.size() || units.size() > 1) return axis;
  Axis numeric = Axis::withCoordinates(name, coordinates, Unit(*units.begin()));
  numeric.labels = axis.labels;
  return numeric;
}

Array packedColumns(const Columns& columns, const Description& description) {
  const MutableArray array = allocateOnHost(description.shape(), description.type);
  auto* next = array.data<double>();
  for (std::int64_t row = 0; row < array.extent(0); ++row) {
    for (const Column& column : columns) {
      *next++ = column.values[row];
      if (description.type == DType::complex128)
        *next++ = column.imaginary.empty() ? 0 : column.imaginary[row];
    }
  }
  return array;
}

FileEntry tableOfGrid(const Grid& grid, const Arguments& options, const Progress& progress) {
  Body body = findBody(grid, progress.part(0, 0.3));
  const std::vector<Heading> header = options.at("header") == false
                                          ? std::vector<Heading>()
                                          : findHeader(grid.lines, body, grid.dialect, progress);
  // One very long row among many short ones would otherwise fill memory with NaN.
  const std::int64_t cells = elementCount({std::ssize(body.rows), std::ssize(body.columns)});
  if (cells > 16 * (grid.lines.back().text.end() - grid.lines.front().text.begin()))
    throw FileError("its rows differ too much in length to be one table");
  const Reservation memory(bytesFor<double>(cells) + bytesFor<Column>(2 * std::ssize(body.columns)));
  Columns columns = readColumns(grid, body, header, options.at("dayfirst"), progress.part(0.3, 1));

  Arguments guessed{{"index", false}};
  for (const Column& column : columns) {
    if (column.dayFirst) guessed["dayfirst"] = *column.dayFirst;
  }
  const bool joined = options.at("index").isNone() && joinDateAndClock(columns);
  Description description{.axes = {{.name = "row", .size = std::ssize(body.rows)}}};
  if (const auto index = indexColumn(columns, options.at("index"), !header.empty()); index != columns.end()) {
    guessed["index"] = static_cast<std::int64_t>(index->position);
    description.axes[0] = rowAxis(std::move(*index), description.attributes);
    columns.erase(index);
    if (joined) guessed.erase("index");  // No one column gives that axis.
  }
  if (std::ranges::all_of(columns, [](const Column& each) {
        return each.kind == Kind::missing || each.kind == Kind::text;
      })) {
    throw InputError("index: that leaves no column of values");
  }
  keepValueColumns(columns, progress);
  const bool sharedUnit = std::ranges::all_of(
      columns, [&](const Column& each) { return each.heading.unit == columns[0].heading.unit; });
  if (sharedUnit) description.unit = Unit(columns[0].heading.unit);
  if (std::ranges::count(columns, Kind::complex, &Column::kind) > 0) description.type = DType::complex128;
  description.axes.push_back(
      columnAxis(columns, description.unusedAxisName("column"), sharedUnit, grid.dialect.decimal));
  return {"", Tensor(packedColumns(columns, description), description), guessed};
}

/// The one way from lines to a table, for text files and sheets alike.
FileEntry tableOfLines(const std::vector<Line>& lines, Dialect dialect, const Arguments& options,
                       const Progress& progress) {
  const Grid grid(lines, dialect, progress.part(0, 0.6));
  const auto narrowed = withoutMargins(grid, progress);
  FileEntry entry = narrowed ? tableOfGrid(Grid(*narrowed, dialect, progress.part(0.6, 0.8)), options,
                                           progress.part(0.8, 1))
                             : tableOfGrid(grid, options, progress.part(0.6, 1));
  if (dialect.delimiter != noDelimiter) entry.guessed["delimiter"] = std::string(1, dialect.delimiter);
  entry.guessed["decimal"] = std::string(1, dialect.decimal);
  std::erase_if(entry.guessed, [&](const auto& option) {
    return !options.contains(option.first) || !options.at(option.first).isNone();
  });
  return entry;
}

FileEntry tableOfSheet(const Workbook& workbook, const Workbook::Sheet& sheet, const Arguments& options,
                       const Progress& progress) {
  std::string text = sheetText(workbook, sheet, lastLineWanted(options), progress);
  text.resize(narrowFullWidthForms(text.data(), text.size()));
  std::string_view wanted = text;
  const std::vector<Line> lines =
      splitLines(wanted, options.at("skiprows").integer(), lastLineWanted(options), progress.quiet());
  if (lines.empty()) {
    FileEntry empty = unreadableEntry("", "it is empty");
    empty.auxiliary = true;
    return empty;
  }
  const Dialect dialect = detectDialect(lines, overlaid(options, {{"delimiter", "\t"}}), progress);
  std::ranges::replace(text, openDecimalMark, dialect.decimal);
  // Its warnings are kept apart, since they mean nothing to someone who opens another sheet.
  Monitor monitor;
  FileEntry entry = tableOfLines(lines, dialect, options, Progress(monitor));
  entry.warnings = monitor.warnings();
  return entry;
}

}  // namespace

std::vector<FileEntry> readText(const std::filesystem::path& path, const Arguments& options,
                                const Progress& progress) {
  const TextFile file(path, options, progress.part(0, 0.2));
  FileEntry entry = tableOfLines(file.lines(), detectDialect(file.lines(), options, progress), options,
                                 progress.part(0.2, 1));
  entry.tensor = withFooter(entry.tensor, path);
  return {entry};
}

std::vector<FileEntry> readWorkbook(const std::filesystem::path& path, const Arguments& options,
                                    const Progress& progress) {
  constexpr std::string_view compoundFile = "\xd0\xcf\x11\xe0";
  if (const InputFile file(path); file.read(0, std::min<std::int64_t>(file.size(), 4)) == compoundFile)
    throw FileError("it has a password or is in the old XLS format; save it as XLSX without one");
  const Workbook workbook(zipMembers(path), progress.quiet());
  std::vector<Workbook::Sheet> sheets = workbook.sheets;
  const auto isWanted = [&](const Workbook::Sheet& sheet) { return lookUp(options, "key") == sheet.name; };
  if (std::ranges::any_of(sheets, isWanted)) std::erase_if(sheets, std::not_fn(isWanted));
  std::vector<FileEntry> entries;
  const double share = 1 / static_cast<double>(std::max<std::size_t>(sheets.size(), 1));
  for (const Workbook::Sheet& sheet : sheets) {
    const double done = share * static_cast<double>(entries.size());
    entries.push_back(entryOrProblem(sheet.name, [&] {
      return tableOfSheet(workbook, sheet, options, progress.part(done, done + share));
    }));
  }
  return entries;
}

}  // namespace td::table
