#include "plugins/formats/tiff/pages.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstring>

#include "engine/base/memory.h"
#include "engine/tensor/source.h"

namespace td::tiff {
namespace {

/// Samples of any other width than whole words lie end to end, with the highest bit first.
void unpackBits(const std::byte* row, std::int64_t count, std::int64_t bits, std::int64_t size,
                std::byte* destination) {
  std::uint64_t pending = 0;
  for (std::int64_t index = 0, held = 0; index < count; ++index, held -= bits) {
    for (; held < bits; held += 8) pending = pending << 8 | std::to_integer<std::uint64_t>(*row++);
    const std::uint64_t value = pending >> (held - bits) & ((std::uint64_t{1} << bits) - 1);
    std::memcpy(destination + index * size, &value, size);
  }
}

/// One sample of this value, as it is stored.
std::uint64_t bitsOf(double value, DType type) {
  if (type == DType::float64) return std::bit_cast<std::uint64_t>(value);
  if (type == DType::float32)
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX)));
  const bool isWhole = kindOf(type) == 'i' || kindOf(type) == 'u';
  return isWhole && std::abs(value) < 0x1p63 ? static_cast<std::int64_t>(value) : 0;
}

/// Decodes the current page, a strip or a tile at a time.
void decodePage(TiffFile& tiff, const PageFormat& format, std::uint64_t blank, std::byte* page) {
  if (tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
      tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
    TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const std::int64_t wide = tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : format.width;
  const std::int64_t high =
      tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
            : std::min<std::int64_t>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), format.height);
  tiff.require(wide > 0 && high > 0);
  const std::int64_t together = format.planar ? 1 : format.samples;
  const std::int64_t size = sizeOf(format.type());
  const std::int64_t rowBytes = (elementCount({wide, together, format.bits}) + 7) / 8;
  const Buffer piece(elementCount({high, rowBytes}));

  std::uint32_t number = 0;
  for (std::int64_t plane = 0; plane < format.samples / together; ++plane) {
    for (std::int64_t top = 0; top < format.height; top += high) {
      const std::int64_t rows = std::min(high, format.height - top);
      const std::int64_t bytes = (tiled ? high : rows) * rowBytes;
      for (std::int64_t left = 0; left < format.width; left += wide, ++number) {
        if (TIFFGetStrileByteCount(tiff, number) == 0) {
          // GDAL leaves empty pieces out.
          for (std::int64_t index = 0; index < bytes; ++index)
            piece.data()[index] =
                static_cast<std::byte>(format.bits == 8 * size ? blank >> 8 * (index % size % 8) : 0);
        } else {
          tiff.require((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number, piece.data(),
                                                                            bytes) == bytes);
        }
        const std::int64_t count = std::min(wide, format.width - left) * together;
        for (std::int64_t row = 0; row < rows; ++row) {
          std::byte* destination =
              page + ((plane * format.height + top + row) * format.width + left) * together * size;
          if (format.bits == 8 * size) {
            std::copy_n(piece.data() + row * rowBytes, count * size, destination);
          } else {
            unpackBits(piece.data() + row * rowBytes, count, format.bits, size, destination);
          }
        }
      }
    }
  }
}

class PagesSource : public SequentialSource {
 public:
  PagesSource(std::shared_ptr<SharedFile> file, const PageFormat& format,
              std::vector<std::uint64_t> directories, double blank)
      : SequentialSource(format.type(),
                         elementCount({std::ssize(directories), elementCount(format.shape())})),
        file_(std::move(file)),
        format_(format),
        directories_(std::move(directories)),
        blank_(bitsOf(blank, type())) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    const std::scoped_lock lock(file_->mutex);
    const std::int64_t perPage = elementCount(format_.shape());
    for (const std::int64_t end = first + count; first < end;) {
      const std::int64_t taken = std::min(end - first, perPage - first % perPage);
      destination = std::copy_n(page(first / perPage) + first % perPage * sizeOf(type()),
                                taken * sizeOf(type()), destination);
      first += taken;
    }
    file_->input.requireUnchanged();
  }

  /// The last page is kept, since blocks are often smaller.
  const std::byte* page(std::int64_t number) const {
    if (!page_) page_ = std::make_unique<Buffer>(byteCount(format_.shape(), type()));
    if (number != kept_) {
      kept_ = -1;
      file_->input.requireUnchanged();
      file_->tiff.require(TIFFSetSubDirectory(file_->tiff, directories_[number]) != 0 &&
                          PageFormat(file_->tiff) == format_);
      decodePage(file_->tiff, format_, blank_, page_->data());
      kept_ = number;
    }
    return page_->data();
  }

  std::shared_ptr<SharedFile> file_;
  PageFormat format_;
  std::vector<std::uint64_t> directories_;
  std::uint64_t blank_;
  mutable std::unique_ptr<Buffer> page_;
  mutable std::int64_t kept_ = -1;
};

}  // namespace

PageFormat::PageFormat(const TiffFile& tiff)
    : reduced((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0),
      height(tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
      width(tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
      samples(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      bits(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      sampleFormat(tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT)),
      planar(samples > 1 && tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {}

DType PageFormat::type() const {
  const bool isUnsigned = sampleFormat == SAMPLEFORMAT_UINT || sampleFormat == SAMPLEFORMAT_VOID;
  std::optional<DType> found;
  if (isUnsigned && bits == 1) found = DType::boolean;
  // libtiff turns 24-bit samples into the machine's byte order, so they are no string of bits.
  if (isUnsigned && bits > 1 && bits != 24 && (bits <= 32 || bits == 64))
    found = findType('u', static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(bits + 7) / 8)));
  if (bits % 8 == 0 && sampleFormat == SAMPLEFORMAT_INT) found = findType('i', bits / 8);
  if (bits % 8 == 0 && sampleFormat == SAMPLEFORMAT_IEEEFP) found = findType('f', bits / 8);
  if (bits % 8 == 0 && sampleFormat == SAMPLEFORMAT_COMPLEXIEEEFP) found = findType('c', bits / 8);
  if (!found)
    throw FileError(
        "its samples, of {} bits in format {}, have no type here; save them in 8, 16, 32 or 64 bits", bits,
        sampleFormat);
  return *found;
}

Shape PageFormat::shape() const {
  if (samples == 1) return {height, width};
  return planar ? Shape{samples, height, width} : Shape{height, width, samples};
}

void requireReadablePage(const SharedFile& file) {
  const TiffFile& tiff = file.tiff;
  const auto compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0)
    throw FileError("libtiff lacks its compression, number {}; save it with LZW or Deflate", compression);
  std::uint16_t across = 1;
  std::uint16_t down = 1;
  if (tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR && compression != COMPRESSION_JPEG)
    TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
  if (across != 1 || down != 1 || tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1)
    throw FileError("it has subsampled colours or pages with depth; save it as plain pages of RGB or grey");
  const auto size = static_cast<std::uint64_t>(file.input.size());
  const std::uint32_t pieces = TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  for (std::uint32_t piece = 0; piece < pieces; ++piece) {
    const std::uint64_t offset = TIFFGetStrileOffset(tiff, piece);
    if (offset > size || TIFFGetStrileByteCount(tiff, piece) > size - offset)
      throw FileError("the file is cut off within a page");
  }
}

Array pagesArray(std::shared_ptr<SharedFile> file, const PageFormat& format,
                 std::vector<std::uint64_t> directories, double blank) {
  Shape shape = format.shape();
  shape.insert(shape.begin(), std::ssize(directories));
  return lazyArray(std::make_shared<PagesSource>(std::move(file), format, std::move(directories), blank),
                   shape);
}

}  // namespace td::tiff
