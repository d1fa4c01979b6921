#pragma once

#include <mutex>

#include "engine/io/input_file.h"
#include "engine/tensor/array.h"
#include "plugins/formats/tiff/tiff_file.h"

namespace td::tiff {

/// A file whose pages any thread may read.
struct SharedFile {
  /// Not mapped, since a mapped file that shrinks kills the process.
  explicit SharedFile(const std::filesystem::path& path) : input(path), tiff(path, "rm") {}

  InputFile input;
  TiffFile tiff;
  std::mutex mutex;
};

/// What pages must share to be one stack.
struct PageFormat {
  /// That of the current page.
  explicit PageFormat(const TiffFile& tiff);

  /// Throws FileError if there is none.
  DType type() const;
  /// As stored: y × x, with the samples of a pixel after them or, if `planar`, before.
  Shape shape() const;
  auto operator<=>(const PageFormat&) const = default;

  bool reduced;  ///< A thumbnail, or a level of a pyramid.
  std::int64_t height;
  std::int64_t width;
  std::int64_t samples;
  std::int64_t bits;
  int sampleFormat;
  bool planar;
};

/// Throws FileError if the current page reaches beyond the file, or is encoded in a way that cannot be read.
void requireReadablePage(const SharedFile& file);

/// Pages × `format.shape()`, left in the file. `directories` are the pages' offsets. A piece that
/// the file leaves out is all `blank`.
Array pagesArray(std::shared_ptr<SharedFile> file, const PageFormat& format,
                 std::vector<std::uint64_t> directories, double blank);

}  // namespace td::tiff
