#include "plugins/formats/matrix_market/reader.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/io/input_file.h"
#include "plugins/formats/shared/entries.h"

namespace td {
namespace {

/// The words of one line after another, read by the block.
class Lines {
 public:
  Lines(const InputFile& file, const Progress& progress) : file_(file), progress_(progress) {}

  /// Moves to the next line that has words and is no comment; the first line, the banner, counts too.
  bool next() {
    do {
      if (!nextLine()) return false;
    } while (words.empty() || (words[0].starts_with('%') && number_ > 1));
    return true;
  }

  [[noreturn]] void fail(const std::string& what) const { throw FileError("line {}: {}", number_, what); }

  template <class Whole = std::int64_t>
  Whole integer(std::size_t index) const {
    const std::string_view text = words[index].substr(words[index].starts_with('+') ? 1 : 0);
    Whole value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
      fail(briefLiteral(std::string(words[index])) + " is not a whole number" +
           (std::is_signed_v<Whole> ? "" : " from 0 up"));
    return value;
  }

  double real(std::size_t index) const {
    std::string text(words[index].substr(words[index].starts_with('+') ? 1 : 0));
    std::ranges::replace_if(
        text, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');  // Fortran
    double value = 0;
    const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
      fail(briefLiteral(std::string(words[index])) + " is not a number");
    return value;
  }

  std::vector<std::string_view> words;

 private:
  bool nextLine() {
    constexpr std::int64_t longestLine = 1 << 16;
    if (std::ssize(rest_) <= longestLine && end_ < file_.size()) {
      progress_.report(static_cast<double>(end_) / static_cast<double>(file_.size()));
      const std::int64_t count = std::min(16 * longestLine, file_.size() - end_);
      block_ = std::string(rest_) + file_.read(end_, count);
      rest_ = block_;
      if (end_ == 0 && rest_.starts_with("\ufeff")) rest_.remove_prefix(3);
      end_ += count;
    }
    if (rest_.empty()) return false;
    ++number_;
    const auto length =
        std::ranges::find_if(rest_, [](char each) { return each == '\n' || each == '\r'; }) - rest_.begin();
    if (length >= longestLine) fail(fmt::format("the limit for a line is {} bytes", longestLine));
    std::string_view line = rest_.substr(0, length);
    rest_.remove_prefix(
        std::min<std::size_t>(rest_.size(), length + (rest_.substr(length, 2) == "\r\n" ? 2 : 1)));
    words.clear();
    while (!(line = trimmed(line)).empty()) {
      words.push_back(line.substr(0, line.find_first_of(" \t")));
      line.remove_prefix(words.back().size());
    }
    return true;
  }

  const InputFile& file_;
  Progress progress_;
  std::string block_;
  std::string_view rest_;
  std::int64_t end_ = 0;
  std::int64_t number_ = 0;
};

enum class Symmetry { general, symmetric, skew, hermitian };

struct Header {
  bool coordinates = false;
  DType type = DType::float64;
  std::size_t wordsPerValue = 1;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;

  /// In the array layout, the first row that is stored of a column.
  std::int64_t firstRow(std::int64_t column) const {
    return symmetry == Symmetry::general ? 0 : column + (symmetry == Symmetry::skew ? 1 : 0);
  }
};

std::size_t choice(const Lines& lines, std::size_t index, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, lowerCase(lines.words[index]));
  if (found == names.end())
    lines.fail(
        fmt::format("{} is not {}", briefLiteral(std::string(lines.words[index])), alternatives(names)));
  return found - names.begin();
}

Header readHeader(Lines& lines) {
  if (!lines.next() || lowerCase(lines.words[0]) != matrixMarketBanner || lines.words.size() < 5)
    throw FileError("it does not begin with %%MatrixMarket and four words that describe the matrix");
  choice(lines, 1, {"matrix"});
  Header header;
  header.coordinates = choice(lines, 2, {"array", "coordinate"}) == 1;
  using enum DType;
  constexpr std::array<std::pair<DType, std::size_t>, 6> fields{
      {{float64, 1}, {float64, 1}, {int64, 1}, {uint64, 1}, {complex128, 2}, {float64, 0}}};
  std::tie(header.type, header.wordsPerValue) =
      fields[choice(lines, 3, {"real", "double", "integer", "unsigned-integer", "complex", "pattern"})];
  header.symmetry =
      static_cast<Symmetry>(choice(lines, 4, {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (header.type == uint64 && header.symmetry == Symmetry::skew) header.type = int64;
  if (header.wordsPerValue == 0 && !header.coordinates) lines.fail("a pattern needs coordinates");

  if (!lines.next()) throw FileError("the file is cut off before its size");
  if (lines.words.size() != (header.coordinates ? 3 : 2))
    lines.fail(header.coordinates ? "expected rows, columns and entries" : "expected rows and columns");
  header.rows = lines.integer(0);
  header.columns = lines.integer(1);
  const std::int64_t count = byteCount({header.rows, header.columns}, header.type) / sizeOf(header.type);
  if (header.symmetry != Symmetry::general && header.rows != header.columns)
    lines.fail("a matrix that stores one triangle must be square");
  const std::int64_t diagonal = header.symmetry == Symmetry::skew ? -header.rows : header.rows;
  header.entries = header.coordinates
                       ? lines.integer(2)
                       : (header.symmetry == Symmetry::general ? count : (count + diagonal) / 2);
  if (header.entries < 0) lines.fail("the number of entries is negative");
  return header;
}

/// Adds, since a position may be given more than once.
void addEntry(const Lines& lines, const Header& header, const MutableArray& matrix, std::int64_t row,
              std::int64_t column) {
  const std::size_t first = header.coordinates ? 2 : 0;
  const std::int64_t place = row * header.columns + column;
  const std::int64_t mirror = column * header.columns + row;
  const bool mirrored = header.symmetry != Symmetry::general && row != column;
  if (header.type == DType::int64 || header.type == DType::uint64) {
    const auto value = header.type == DType::int64 ? static_cast<std::uint64_t>(lines.integer(first))
                                                   : lines.integer<std::uint64_t>(first);
    matrix.data<std::uint64_t>()[place] += value;
    if (mirrored) matrix.data<std::uint64_t>()[mirror] += header.symmetry == Symmetry::skew ? -value : value;
    return;
  }
  const std::int64_t parts = isComplex(header.type) ? 2 : 1;
  for (std::int64_t part = 0; part < parts; ++part) {
    const double value = header.wordsPerValue == 0 ? 1 : lines.real(first + part);
    const bool negated =
        header.symmetry == Symmetry::skew || (header.symmetry == Symmetry::hermitian && part == 1);
    matrix.data<double>()[parts * place + part] += value;
    if (mirrored) matrix.data<double>()[parts * mirror + part] += negated ? -value : value;
  }
}

Array readMatrix(const InputFile& file, const Progress& progress) {
  Lines lines(file, progress);
  const Header header = readHeader(lines);
  const MutableArray matrix = withContext(
      "as a dense matrix", [&] { return allocateOnHost({header.rows, header.columns}, header.type); });
  const std::int64_t bytes = byteCount(matrix.shape(), header.type);
  constexpr std::int64_t bytesPerFill = 64 << 20;
  for (std::int64_t done = 0; done < bytes; done += bytesPerFill) {
    progress.check();
    std::fill_n(matrix.data() + done, std::min(bytesPerFill, bytes - done), std::byte{0});
  }
  const std::size_t width = header.wordsPerValue + (header.coordinates ? 2 : 0);
  std::int64_t column = 0;
  std::int64_t row = header.firstRow(0);
  for (std::int64_t entry = 0; entry < header.entries; ++entry, ++row) {
    if (!lines.next())
      throw FileError("the file is cut off after {} of its {} entries", entry, header.entries);
    if (lines.words.size() != width)
      lines.fail(
          fmt::format("it has {}, and an entry has {}", counted(std::ssize(lines.words), "number"), width));
    if (header.coordinates) {
      if (lines.integer(0) < 1 || lines.integer(0) > header.rows || lines.integer(1) < 1 ||
          lines.integer(1) > header.columns)
        lines.fail(fmt::format("the position lies outside {}; rows and columns count from 1",
                               shapeText(matrix.shape())));
      row = lines.integer(0) - 1;
      column = lines.integer(1) - 1;
    } else if (row == header.rows) {
      row = header.firstRow(++column);
    }
    addEntry(lines, header, matrix, row, column);
  }
  if (lines.next()) lines.fail(fmt::format("there are more entries than the {} stated", header.entries));
  return matrix;
}

}  // namespace

std::vector<FileEntry> readMatrixMarket(const std::filesystem::path& path, const Arguments& /*options*/,
                                        const Progress& progress) {
  const auto file = std::make_shared<InputFile>(path);
  return {entryOrProblem("", [&] {
    Lines lines(*file, progress.quiet());
    const Header header = readHeader(lines);
    if (header.entries > file->size() / 2)
      throw FileError("the file is cut off: {} bytes cannot hold {} entries", file->size(), header.entries);
    return entryLoadedWhole({header.rows, header.columns}, header.type,
                            [file](const Progress& loading) { return readMatrix(*file, loading); });
  })};
}

}  // namespace td
