#pragma once

#include "engine/io/file_format.h"
#include "plugins/formats/tiff/tiff_file.h"

namespace td::tiff {

/// What the stored samples of a page stand for: a palette's colours, ImageJ's calibrated values, or no data.
class Meaning {
 public:
  /// That of the current page.
  explicit Meaning(const TiffFile& tiff);

  /// Throws FileError for a calibration that it does not know.
  Tensor appliedTo(const Tensor& stored) const;

  std::optional<double> noData;

 private:
  Tensor coloured(const Tensor& stored) const;
  Tensor calibrated(const Tensor& stored) const;

  std::vector<std::array<std::uint16_t, 3>> palette_;
  std::string description_;
};

}  // namespace td::tiff
