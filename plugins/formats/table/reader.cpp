#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/io/input_file.h"
#include "plugins/formats/table/columns.h"
#include "plugins/formats/table/table.h"

namespace td::table {
namespace {

using Kind = Cell::Kind;
using Columns = std::vector<Column>;

constexpr std::int64_t largestFile = 1'000'000'000;  // ICU counts in 32 bits.

std::string decoded(const std::string& bytes, const std::string& encoding, const Progress& progress) {
  UErrorCode status = U_ZERO_ERROR;
  const auto size = static_cast<std::int32_t>(bytes.size());
  std::int32_t markLength = 0;
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), size, &markLength, &status);
  icu::UnicodeString text(bytes.data() + markLength, size - markLength, marked ? marked : encoding.c_str());
  if (text.isBogus()) throw InputError("encoding: {} is not known", literal(encoding));
  if (text.indexOf(u'\0') >= 0)
    throw FileError("it is not text in {}; give encoding= if it is text in another", encoding);
  if (text.indexOf(u'\ufffd') >= 0) {
    progress.warn(fmt::format(
        "some characters are not {}; the numbers are intact, and encoding= will mend the names", encoding));
  }
  // East Asian keyboards type full-width digits and brackets.
  for (std::int32_t index = 0; index < text.length(); ++index) {
    if (text[index] >= 0xff01 && text[index] <= 0xff5e)
      text.setCharAt(index, static_cast<char16_t>(text[index] - 0xfee0));
  }
  std::string utf8;
  return std::move(text.toUTF8String(utf8));
}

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
    return coordinates || !first->labels.empty() ? first : columns.end();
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
  for (const Column& column : columns) {
    labels.push_back(sharedUnit ? column.heading.name : column.heading.text());
    if (const Cell cell = parseCell(column.heading.name, decimal);
        cell.kind == Kind::number && std::isfinite(cell.real)) {
      coordinates.push_back(cell.real);
    }
  }
  if (std::ranges::all_of(labels, &std::string::empty)) return {.name = name, .size = std::ssize(columns)};
  Axis axis = Axis::withLabels(name, labels);
  if (coordinates.size() < columns.size()) return axis;
  Axis numeric = Axis::withCoordinates(name, coordinates, {});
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

}  // namespace

std::vector<FileEntry> read(const std::filesystem::path& path, const Arguments& options,
                            const Progress& progress) {
  const InputFile file(path);
  if (file.size() > largestFile) throw FileError("text tables are read up to 1 GB; save the data as NPY");
  const Reservation textAndColumns(4 * file.size());
  const std::string text = decoded(file.read(0, file.size()), options.at("encoding").text(), progress);
  const Value& most = options.at("max_rows");
  const std::vector<Line> lines =
      splitLines(text, options.at("skiprows").integer(),
                 most.isNone() ? std::numeric_limits<std::int64_t>::max() : most.integer());
  const Dialect dialect = detectDialect(lines, options, progress);
  Body body = findBody(lines, dialect, progress.part(0, 0.5));
  const std::vector<Heading> header =
      options.at("header") == false ? std::vector<Heading>() : findHeader(lines, body, dialect, progress);
  // One very long row among many short ones would otherwise fill memory with NaN.
  if (elementCount({std::ssize(body.rows), std::ssize(body.columns)}) > 16 * file.size()) {
    throw FileError("its rows differ too much in length to be one table");
  }
  Columns columns = readColumns(lines, body, header, dialect, options.at("dayfirst"), progress.part(0.5, 1));

  Description description{.axes = {{.name = "row", .size = std::ssize(body.rows)}}};
  if (const auto index = indexColumn(columns, options.at("index"), !header.empty()); index != columns.end()) {
    description.axes[0] = rowAxis(std::move(*index), description.attributes);
    columns.erase(index);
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
      columnAxis(columns, description.unusedAxisName("column"), sharedUnit, dialect.decimal));
  return {{"", Tensor(packedColumns(columns, description), description)}};
}

}  // namespace td::table
