#include <algorithm>
#include <limits>

#include "plugins/formats/shared/entries.h"
#include "plugins/formats/tiff/stacks.h"
#include "plugins/formats/tiff/tiff_file.h"
#include "plugins/formats/tiff/tiff_format.h"

namespace td::tiff {
namespace {

/// Takes row-major elements, and starts a page whenever one is full.
class PageWriter {
 public:
  PageWriter(TiffFile& tiff, const Description& description) : tiff_(tiff), type_(description.type) {
    Shape shape = description.shape();
    const bool coloured = shape.size() > 2 && description.axes.back().name == "sample" &&
                          (shape.back() == 3 || shape.back() == 4);
    if (!coloured) shape.push_back(1);
    while (shape.size() < 3) shape.insert(shape.begin(), 1);
    if (std::max(shape.end()[-3], shape.end()[-2]) > std::numeric_limits<std::uint32_t>::max())
      throw InputError("a side of a TIFF page has fewer than 2³² pixels; save it as .npy or .h5");
    height_ = static_cast<std::uint32_t>(shape.end()[-3]);
    width_ = static_cast<std::uint32_t>(shape.end()[-2]);
    samples_ = static_cast<int>(shape.back());
    rowBytes_ = byteCount({width_, samples_}, type_);
  }

  void add(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view taken = bytes.substr(0, rowBytes_ - row_.size());
      bytes.remove_prefix(taken.size());
      if (row_.append(taken).size() == rowBytes_) writeRow();
    }
  }

 private:
  void startPage() {
    const char kind = kindOf(type_);
    TIFFSetField(tiff_, TIFFTAG_IMAGEWIDTH, width_);
    TIFFSetField(tiff_, TIFFTAG_IMAGELENGTH, height_);
    TIFFSetField(tiff_, TIFFTAG_SAMPLESPERPIXEL, samples_);
    TIFFSetField(tiff_, TIFFTAG_BITSPERSAMPLE, kind == 'b' ? 1 : 8 * static_cast<int>(sizeOf(type_)));
    TIFFSetField(tiff_, TIFFTAG_SAMPLEFORMAT,
                 kind == 'c' ? SAMPLEFORMAT_COMPLEXIEEEFP
                             : (kind == 'f' ? SAMPLEFORMAT_IEEEFP
                                            : (kind == 'i' ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT)));
    TIFFSetField(tiff_, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff_, TIFFTAG_PHOTOMETRIC, samples_ > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    if (samples_ == 4) TIFFSetField(tiff_, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    TIFFSetField(tiff_, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff_, 0));
  }

  void writeRow() {
    if (rowsDone_ == 0) startPage();
    if (type_ == DType::boolean) {
      std::string bits((row_.size() + 7) / 8, '\0');
      for (std::size_t index = 0; index < row_.size(); ++index)
        bits[index / 8] = static_cast<char>(bits[index / 8] | row_[index] << (7 - index % 8));
      row_ = bits;
    }
    tiff_.require(TIFFWriteScanline(tiff_, row_.data(), rowsDone_, 0) == 1);
    row_.clear();
    rowsDone_ = (rowsDone_ + 1) % height_;
    if (rowsDone_ == 0) tiff_.require(TIFFWriteDirectory(tiff_) == 1);
  }

  TiffFile& tiff_;
  DType type_;
  std::uint32_t height_;
  std::uint32_t width_;
  int samples_;
  std::size_t rowBytes_;
  std::string row_;
  std::uint32_t rowsDone_ = 0;
};

}  // namespace

void write(const std::filesystem::path& path, const std::string& /*extension*/, const Tensor& tensor,
           const Progress& progress) {
  const Description& description = tensor.description();
  if (tensor.array().size() == 0)
    throw InputError("TIFF cannot hold the empty shape {}", shapeText(tensor.shape()));
  // Plain TIFF ends at 4 GiB, and half is left for the directories of many small pages.
  constexpr std::int64_t largestPlain = std::int64_t{1} << 31;
  TiffFile tiff(path, byteCount(tensor.shape(), description.type) > largestPlain ? "w8" : "w");
  const std::string text = shapeDescription(tensor.shape(), descriptionText(description, true));
  tiff.require(TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, text.c_str()) == 1);
  PageWriter pages(tiff, description);
  forEachBlock(tensor.array(), description.type, progress, [&](const Array& block) {
    pages.add({block.data<char>(), static_cast<std::size_t>(byteCount(block.shape(), block.type()))});
  });
}

}  // namespace td::tiff
