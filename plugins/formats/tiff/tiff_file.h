#pragma once

#include <tiffio.h>

#include <filesystem>
#include <memory>
#include <string>

namespace td::tiff {

/// libtiff on one file, with its errors kept for exceptions and its warnings dropped.
class TiffFile {
 public:
  /// `mode` is libtiff's.
  TiffFile(const std::filesystem::path& path, const char* mode);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  operator TIFF*() const { return tiff_.get(); }

  /// A tag of the current page, its default, or `fallback`. `Type` must be the one that libtiff has for it.
  template <class Type>
  Type field(std::uint32_t tag, Type fallback = {}) const {
    TIFFGetFieldDefaulted(tiff_.get(), tag, &fallback);
    return fallback;
  }

  /// Throws FileError, with libtiff's reason, unless `succeeded`.
  void require(bool succeeded);

  std::string error;  ///< The first since it was last cleared.

 private:
  bool writing_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace td::tiff
