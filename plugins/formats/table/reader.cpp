#include <algorithm>
#include <cmath>
#include <set>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/io/input_file.h"
#include "plugins/formats/shared/entries.h"
#include "plugins/formats/table/footer.h"
#include "plugins/formats/table/header.h"
#include "plugins/formats/table/margins.h"
#include "plugins/formats/table/row_axis.h"
#include "plugins/formats/table/spectra.h"
#include "plugins/formats/table/table.h"
#include "plugins/formats/table/text/pages.h"
#include "plugins/formats/table/workbook.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;

/// Removes the columns that hold no values, and says so where something is lost.
void keepValueColumns(Columns& columns, const Settings& settings, const Progress& progress) {
  const std::size_t lastFilled = std::find_if(columns.rbegin(), columns.rend(), [](const Column& each) {
                                   return each.kind != Kind::missing;
                                 })->position;
  std::erase_if(columns, [&](const Column& column) {
    const bool named = !column.heading.name.empty();
    const bool spare = column.kind == Kind::missing && (!named || column.position > lastFilled);
    const bool setting = settings.step && isAmong(keyOf(column.heading.name), {"start", "increment"});
    if (spare && named && !setting)
      progress.warn(Code::leftOut, fmt::format("column {} is empty, and was left out", column.title()));
    if (column.kind == Kind::text)
      progress.warn(Code::leftOut, fmt::format("column {} holds text, and was left out", column.title()));
    return spare || column.kind == Kind::text;
  });
}

/// Units and names that are stated apart from the header: one for all channels, or one for each.
void applySettings(Columns& columns, const Settings& settings) {
  const auto channels = static_cast<std::size_t>(std::ranges::count_if(columns, &Column::holdsValues));
  std::size_t next = 0;
  for (Column& column : columns) {
    if (!column.holdsValues()) continue;
    if (column.heading.name.empty() && settings.names.size() == channels)
      column.heading.name = settings.names[next];
    if (settings.units.size() == channels || settings.units.size() == 1)
      column.heading.adopt(settings.units[next % settings.units.size()]);
    ++next;
  }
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

/// Gives up the columns a band of rows at a time, so that the numbers are never in memory twice.
Array packedColumns(Columns columns, const Description& description) {
  const MutableArray array = allocateOnHost(description.shape(), description.type);
  const bool complex = description.type == DType::complex128;
  const std::int64_t rows = array.extent(0);
  const std::int64_t perRow = std::ssize(columns) * (complex ? 2 : 1);
  const std::int64_t perTask = divideRoundingUp(1 << 15, perRow);
  const std::int64_t perBand = std::max<std::int64_t>(rows / 16, 512);
  for (std::int64_t band = 0; band < rows; band += perBand) {
    const std::int64_t end = std::min(band + perBand, rows);
    parallelFor(divideRoundingUp(end - band, perTask), [&](std::int64_t task) {
      const std::int64_t first = band + task * perTask;
      double* next = array.data<double>() + first * perRow;
      for (std::int64_t row = first; row < std::min(first + perTask, end); ++row) {
        for (const Column& column : columns) {
          *next++ = column.values.empty() ? notANumber : column.values[row];
          if (complex) *next++ = column.imaginary.empty() ? 0 : column.imaginary[row];
        }
      }
    });
    for (Column& column : columns) {
      for (std::vector<double>* part : {&column.values, &column.imaginary})
        release(std::span(*part).first(std::min<std::size_t>(end, part->size())));
    }
  }
  return array;
}

/// Throws if they cannot fit, before any number is read.
std::int64_t bytesOfColumns(const Grid& grid, const Body& body) {
  const std::int64_t cells = elementCount({std::ssize(body.rows), std::ssize(body.columns)});
  // One very long row among many short ones would otherwise fill memory with NaN.
  if (cells > 16 * grid.lines.bytes()) throw FileError("its rows differ too much in length to be one table");
  const auto count = [&](Kind kind) { return std::ranges::count(body.columns, kind); };
  const std::int64_t labels = body.columns[0] == Kind::text ? sizeof(std::string) / sizeof(double) : 0;
  const std::int64_t numbers =
      std::ssize(body.rows) * (count(Kind::number) + count(Kind::moment) + 2 * count(Kind::complex) + labels);
  requireRoomForNumbers(static_cast<double>(numbers));
  return bytesFor<double>(numbers) + bytesFor<Column>(2 * std::ssize(body.columns));
}

Settings settingsOf(const Grid& grid, const Body& body, std::vector<std::string> lines) {
  const std::size_t end = body.rows[0];
  for (std::size_t position = 0; position < end; ++position) {
    if (position == mostLinesOfSettings) position = std::max(position, end - mostLinesOfSettings);
    lines.emplace_back(grid.lines[position].text);
  }
  return readSettings(lines, grid.dialect);
}

FileEntry tableOfGrid(const Grid& grid, std::vector<std::string> margins, const Arguments& options,
                      const Progress& progress) {
  Body body = findBody(grid, progress.part(0, 0.1));
  const std::vector<Heading> header =
      options.at("header") == false ? std::vector<Heading>() : findHeader(grid, body, progress);
  const Reservation memory(bytesOfColumns(grid, body));
  Columns columns = readColumns(grid, body, header, options.at("dayfirst"), progress.part(0.1, 1));
  Arguments guessed;
  for (const Column& column : columns) {
    if (column.dayFirst) guessed["dayfirst"] = *column.dayFirst;
  }

  const Value& index = options.at("index");
  const bool interpret = grid.dialect.interpret && !columns[0].heading.isMarkedAsIndex;
  const bool arrange = interpret && index.isNone();
  const Settings settings = interpret ? settingsOf(grid, body, std::move(margins)) : Settings();
  const std::string titles = arrange ? mergeRepeatedAxes(columns, progress) : "";
  auto rows = arrange ? takeStatedAxis(columns, std::ssize(body.rows), settings, !header.empty(), progress)
                      : std::nullopt;
  if (!rows)
    rows = takeIndexColumn(columns, std::ssize(body.rows), index, !header.empty(), interpret, progress);
  if (!rows->column.isNone()) guessed["index"] = rows->column;
  if (std::ranges::none_of(columns, &Column::holdsValues)) {
    if (index.isNone())
      throw FileError(settledBy("index"),
                      "it holds nothing but its row axis; index=False keeps that as values");
    throw InputError(concerning("index"), "that leaves no column of values");
  }
  keepValueColumns(columns, settings, progress);
  if (rows->axis.isCalibrated() || columns.size() == 1 || settings.units.size() > 1 || !header.empty())
    applySettings(columns, settings);

  Description description{.axes = {std::move(rows->axis)}, .attributes = std::move(rows->attributes)};
  const bool sharedUnit = std::ranges::all_of(
      columns, [&](const Column& each) { return each.heading.unit == columns[0].heading.unit; });
  if (sharedUnit) description.unit = Unit(columns[0].heading.unit);
  if (std::ranges::count(columns, Kind::complex, &Column::kind) > 0) description.type = DType::complex128;
  description.axes.push_back(
      columnAxis(columns, description.unusedAxisName("column"), sharedUnit, grid.dialect.decimal));
  if (!sharedUnit && grid.dialect.interpret) {
    std::vector<Unit> units;
    for (const Column& column : columns) units.emplace_back(column.heading.unit);
    description.axes[1].units = std::make_shared<std::vector<Unit>>(std::move(units));
  }
  const Tensor table(packedColumns(std::move(columns), description), description);
  return {"", arrange ? asFluorescence(table, titles, settings, progress) : table, guessed};
}

/// The one way from lines to a table, for text files and sheets alike.
FileEntry tableOfLines(const Text& lines, Dialect dialect, const Arguments& options,
                       const Progress& progress) {
  const Grid grid(lines, dialect, progress.part(0, 0.3));
  const auto margins = findMargins(grid, progress.quiet());
  FileEntry entry = margins ? tableOfGrid(Grid(margins->table, dialect, progress.part(0.3, 0.5)),
                                          margins->settings, options, progress.part(0.5, 1))
                            : tableOfGrid(grid, {}, options, progress.part(0.3, 1));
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
  const auto lines = [&] {
    const auto read = [&](std::int64_t offset, std::int64_t count, void* destination) {
      text.copy(static_cast<char*>(destination), count, offset);
    };
    return Text(std::ssize(text), read, "utf-8", options, Progress());
  };
  const Text undecided = lines();
  if (undecided.size() == 0) {
    FileEntry empty = unreadableEntry("", "it is empty");
    empty.auxiliary = true;
    return empty;
  }
  const Dialect dialect = detectDialect(undecided, overlaid(options, {{"delimiter", "\t"}}), progress);
  std::ranges::replace(text, openDecimalMark, dialect.decimal);
  // Its warnings are kept apart, since they mean nothing to someone who opens another sheet.
  Monitor monitor;
  FileEntry entry = tableOfLines(lines(), dialect, options, Progress(monitor));
  entry.warnings = monitor.warnings();
  return entry;
}

/// The budget may allow what a limit on the process does not.
FileEntry withinSystemMemory(const std::function<FileEntry()>& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    throw InputError(settledBy("skiprows"),
                     "the system refused the memory for it; read a part with skiprows= and max_rows=");
  }
}

/// A line that is being written may end within a number.
std::int64_t endOfWholeLines(const InputFile& file) {
  for (std::int64_t end = file.size(), start = 0; end > 0; end = start) {
    start = std::max<std::int64_t>(end - 4096, 0);
    const std::size_t found = file.read(start, end - start).find_last_of("\r\n");
    if (found == std::string::npos) continue;
    const std::int64_t after = start + static_cast<std::int64_t>(found) + 1;
    // There, a line ends in a zero byte.
    const bool isUtf16 = file.size() > 1 && file.read(0, 2) == "\xff\xfe";
    if (!isUtf16 || after < file.size()) return after + (isUtf16 ? 1 : 0);
    start = after - 1;
  }
  return 0;
}

}  // namespace

std::vector<FileEntry> readText(const std::filesystem::path& path, const Arguments& options,
                                const Progress& progress) {
  const InputFile file(path);
  const auto read = [&](std::int64_t offset, std::int64_t count, void* destination) {
    file.read(offset, count, destination);
  };
  FileEntry entry = withinSystemMemory([&] {
    const Text lines(file.isGrowing() ? endOfWholeLines(file) : file.size(), read,
                     options.at("encoding").text(), options, progress.part(0, 0.2));
    return tableOfLines(lines, detectDialect(lines, options, progress), options, progress.part(0.2, 1));
  });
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
      return withinSystemMemory(
          [&] { return tableOfSheet(workbook, sheet, options, progress.part(done, done + share)); });
    }));
  }
  return entries;
}

}  // namespace td::table
