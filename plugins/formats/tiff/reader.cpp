#include <algorithm>
#include <span>

#include "engine/io/packed_source.h"
#include "plugins/formats/shared/entries.h"
#include "plugins/formats/tiff/meaning.h"
#include "plugins/formats/tiff/pages.h"
#include "plugins/formats/tiff/stacks.h"
#include "plugins/formats/tiff/tiff_format.h"

namespace td::tiff {
namespace {

/// Pages that are alike, with what the first of them tells.
struct Series {
  explicit Series(const TiffFile& tiff)
      : format(tiff),
        meaning(tiff),
        description(tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "")),
        across(tiff.field<float>(TIFFTAG_XRESOLUTION)),
        down(tiff.field<float>(TIFFTAG_YRESOLUTION)),
        inCentimetres(tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER),
        compressed(tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
                   TIFFIsTiled(tiff) != 0),
        firstByte(static_cast<std::int64_t>(TIFFGetStrileOffset(tiff, 0))) {}

  PageFormat format;
  Meaning meaning;
  std::string description;
  double across;
  double down;
  bool inCentimetres;  ///< Dots per inch are nearly always a default, and say nothing of the object.
  bool compressed;
  std::int64_t firstByte;
  std::vector<std::uint64_t> directories;
  std::string problem;
};

std::vector<Series> seriesIn(SharedFile& file, const Progress& progress) {
  std::vector<Series> all;
  std::map<PageFormat, std::size_t> places;
  do {
    progress.check();
    const auto [place, isNew] = places.emplace(PageFormat(file.tiff), all.size());
    Series& series = isNew ? all.emplace_back(file.tiff) : all[place->second];
    series.directories.push_back(TIFFCurrentDirOffset(file.tiff));
    try {
      if (series.problem.empty()) requireReadablePage(file);
    } catch (const FileError& error) {
      series.problem = error.what();
    }
    if (TIFFLastDirectory(file.tiff) != 0) return all;
    file.tiff.require(TIFFReadDirectory(file.tiff) != 0);
  } while (true);
}

FileEntry entryOf(const Array& pages, const PageFormat& format, Stack stack) {
  if (!stack.whole.empty()) {
    const Shape page = format.shape();
    const auto extra = std::ssize(stack.whole) - std::ssize(page);
    if (extra < 0 || !std::ranges::equal(page, std::span(stack.whole).subspan(extra)) ||
        !stack.description.empty()) {
      FileEntry entry{"", Tensor(pages.reshaped(stack.whole))};
      restoreDescription(entry, stack.description);
      return entry;
    }
    for (int index = 0; index < extra; ++index)
      stack.leading.push_back({.name = extra == 1 ? "page" : "", .size = stack.whole[index]});
  } else {
    std::erase_if(stack.leading, [](const Axis& axis) { return axis.size == 1; });
  }
  stack.y.size = format.height;
  stack.x.size = format.width;
  Description description{.type = pages.type(), .axes = stack.leading};
  description.axes.insert(description.axes.end(), {stack.y, stack.x});
  if (format.samples > 1)
    description.axes.insert(description.axes.end() - (format.planar ? 2 : 0),
                            {.name = "sample", .size = format.samples});
  return {"", Tensor(pages.reshaped(description.shape()), description)};
}

/// Beyond 4 GB, ImageJ lists only the first page, and the rest follow it.
Array unlistedPages(const std::shared_ptr<SharedFile>& file, const Series& series, std::int64_t pages) {
  Shape shape = series.format.shape();
  shape.insert(shape.begin(), pages);
  const Packing packing{series.format.type(), TIFFIsBigEndian(file->tiff) != 0, series.firstByte};
  if (byteCount(shape, packing.type) > file->input.size() - series.firstByte)
    throw FileError("the file is cut off: its description promises {} pages", pages);
  return packedArray(bytesOf({file, &file->input}), packing, shape);
}

std::vector<FileEntry> entriesOf(const std::shared_ptr<SharedFile>& file, const Series& series, bool unpack) {
  if (!series.problem.empty()) throw FileError("{}", series.problem);
  Array pages =
      pagesArray(file, series.format, series.directories, unpack ? series.meaning.noData.value_or(0) : 0);
  const std::int64_t perPage = elementCount(series.format.shape());
  if (perPage == 0) throw FileError("its pages are empty");
  std::vector<Stack> stacks;
  std::vector<std::int64_t> counts;
  Warnings warnings;
  try {
    stacks = stacksDescribedBy(series.description, series.across, series.down);
    double described = 0;
    for (const Stack& stack : stacks) {
      const std::int64_t elements = elementCount(stack.whole);
      counts.push_back(stack.whole.empty() ? stack.pages()
                                           : (elements % perPage == 0 ? elements / perPage : 0));
      described += static_cast<double>(counts.back());
    }
    const bool unlisted = counts.size() == 1 && counts[0] > 1 && pages.extent(0) == 1 && !series.compressed &&
                          series.format.bits % 8 == 0 && series.description.starts_with("ImageJ=");
    if (unlisted) pages = unlistedPages(file, series, counts[0]);
    if (!stacks.empty() && described != static_cast<double>(pages.extent(0)))
      throw FileError("its description is of {} pages, and {} are alike", described, pages.extent(0));
  } catch (const Error& error) {
    warnings.push_back({Code::guessed, fmt::format("read as plain pages: {}", error.what())});
    stacks.clear();
  }
  if (stacks.empty()) {
    stacks = {{.leading = {{.name = "page", .size = pages.extent(0)}}}};
    counts = {pages.extent(0)};
  }

  std::vector<FileEntry> entries;
  std::int64_t first = 0;
  for (std::size_t index = 0; index < stacks.size(); first += counts[index++]) {
    Stack& stack = stacks[index];
    if (series.inCentimetres && stack.x.unit.empty()) {
      calibrate(stack.y, 1 / series.down, "cm");
      calibrate(stack.x, 1 / series.across, "cm");
    }
    FileEntry& entry =
        entries.emplace_back(entryOf(pages.sliced(0, first, counts[index]), series.format, stack));
    if (unpack) entry.tensor = series.meaning.appliedTo(entry.tensor);
    entry.warnings.insert(entry.warnings.end(), warnings.begin(), warnings.end());
  }
  return entries;
}

}  // namespace

std::vector<FileEntry> read(const std::filesystem::path& path, const Arguments& options,
                            const Progress& progress) {
  const auto file = std::make_shared<SharedFile>(path);
  std::vector<Series> all = seriesIn(*file, progress);
  std::ranges::stable_sort(all, {}, [](const Series& series) { return series.format.reduced; });
  std::vector<FileEntry> entries;
  for (const Series& series : all) {
    const std::size_t before = entries.size();
    try {
      std::ranges::move(entriesOf(file, series, options.at("unpack").boolean()), std::back_inserter(entries));
    } catch (const Error& error) {
      entries.push_back(unreadableEntry("", error.what()));
    }
    for (std::size_t index = before; index < entries.size(); ++index)
      entries[index].auxiliary = series.format.reduced && before > 0;
  }
  for (std::size_t index = 0; entries.size() > 1 && index < entries.size(); ++index)
    entries[index].key = fmt::format("series_{}", index);
  return entries;
}

}  // namespace td::tiff
