#include "plugins/formats/tiff/meaning.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/base/text.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/source.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/tiff/stacks.h"

namespace td::tiff {
namespace {

/// The value of one part of a pixel, from its stored sample.
using Mapping = std::function<double(double sample, std::int64_t part)>;

class MappedSource : public SequentialSource {
 public:
  MappedSource(const Array& stored, DType type, std::int64_t parts, Mapping mapping)
      : SequentialSource(type, elementCount({stored.size(), parts})),
        stored_(stored.reshaped({stored.size()})),
        parts_(parts),
        mapping_(std::move(mapping)) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    const std::int64_t firstSample = first / parts_;
    const Array samples = packedCopy(
        stored_.sliced(0, firstSample, (first + count - 1) / parts_ + 1 - firstSample), DType::float64);
    const auto fill = [&]<class Element>(Element* next) {
      for (std::int64_t index = first; index < first + count; ++index)
        *next++ = static_cast<Element>(
            mapping_(samples.data<double>()[index / parts_ - firstSample], index % parts_));
    };
    if (type() == DType::uint8) fill(reinterpret_cast<std::uint8_t*>(destination));
    if (type() == DType::uint16) fill(reinterpret_cast<std::uint16_t*>(destination));
    if (type() == DType::float32) fill(reinterpret_cast<float*>(destination));
    if (type() == DType::float64) fill(reinterpret_cast<double*>(destination));
  }

  Array stored_;
  std::int64_t parts_;
  Mapping mapping_;
};

Tensor mapped(const Tensor& stored, DType type, std::int64_t parts, Mapping mapping) {
  Description description = stored.description();
  description.type = type;
  if (parts > 1) description.axes.push_back({.name = description.unusedAxisName("sample"), .size = parts});
  return {lazyArray(std::make_shared<MappedSource>(stored.array(), type, parts, std::move(mapping)),
                    description.shape()),
          description};
}

/// The smallest that holds each value of `type`.
DType fractionsFor(DType type) {
  return sizeOf(type) <= 2 || type == DType::float32 ? DType::float32 : DType::float64;
}

/// libtiff hands over a tag that it does not know together with its length.
std::optional<double> noDataOf(const TiffFile& tiff) {
  constexpr std::uint32_t gdalNoData = 42113;
  const TIFFField* field = TIFFFindField(tiff, gdalNoData, TIFF_ANY);
  if (!field || TIFFFieldDataType(field) != TIFF_ASCII) return std::nullopt;
  const char* text = nullptr;
  std::uint32_t length = UINT32_MAX;
  const int found = TIFFFieldPassCount(field) != 0 ? TIFFGetField(tiff, gdalNoData, &length, &text)
                                                   : TIFFGetField(tiff, gdalNoData, &text);
  return found != 0 && text ? realFrom(trimmed({text, strnlen(text, length)})) : std::nullopt;
}

}  // namespace

Meaning::Meaning(const TiffFile& tiff)
    : noData(noDataOf(tiff)), description_(tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "")) {
  const auto bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  std::array<const std::uint16_t*, 3> maps{};
  // ImageJ saves the false colours of its display as a palette, and its samples are the measurement.
  if (description_.starts_with("ImageJ=") ||
      tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_PALETTE ||
      tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1 || bits > 16 ||
      TIFFGetField(tiff, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) == 0)
    return;
  for (int index = 0; index < 1 << bits; ++index)
    palette_.push_back({maps[0][index], maps[1][index], maps[2][index]});
}

Tensor Meaning::appliedTo(const Tensor& stored) const {
  const DType type = stored.array().type();
  if (isComplex(type)) return stored;
  if (!palette_.empty()) return coloured(stored);
  if (description_.starts_with("ImageJ=")) return calibrated(stored);
  if (!noData || std::isnan(*noData)) return stored;
  // Text seldom has all the digits of the lowest float32, which is the usual choice.
  const bool lowest = *noData < -3.4028e38;
  const double missing = type != DType::float32
                             ? *noData
                             : (lowest ? std::numeric_limits<float>::lowest() : static_cast<float>(*noData));
  return mapped(stored, fractionsFor(type), 1,
                [missing](double sample, std::int64_t) { return sample == missing ? NAN : sample; });
}

Tensor Meaning::coloured(const Tensor& stored) const {
  const auto everyLevel = [&](const auto& holds) {
    return std::ranges::all_of(palette_,
                               [&](const auto& colour) { return std::ranges::all_of(colour, holds); });
  };
  // Eight bits are kept in the high byte, in both, or by old programs in the low one.
  const bool inLowByte = everyLevel([](int level) { return level < 256; });
  const bool inHighByte =
      !inLowByte && everyLevel([](int level) { return level % 256 == 0 || level % 257 == 0; });
  const bool isGrey = std::ranges::all_of(
      palette_, [](const auto& colour) { return std::ranges::count(colour, colour[0]) == 3; });
  return mapped(stored, inLowByte || inHighByte ? DType::uint8 : DType::uint16, isGrey ? 1 : 3,
                [palette = palette_, shift = inHighByte ? 8 : 0](double sample, std::int64_t part) {
                  const auto index = static_cast<std::size_t>(
                      static_cast<std::int64_t>(std::clamp(sample, -32768.0, 65535.0)));
                  return palette[index % palette.size()][part] >> shift;
                });
}

Tensor Meaning::calibrated(const Tensor& stored) const {
  constexpr std::int64_t none = 20;
  const std::int64_t function = integerFrom(imageJField(description_, "cf")).value_or(none);
  std::array<double, 5> c{};
  for (std::size_t index = 0; index < c.size(); ++index)
    c[index] = realFrom(imageJField(description_, fmt::format("c{}", index))).value_or(0);
  const auto polynomial = [c](double x) { return c[0] + x * (c[1] + x * (c[2] + x * (c[3] + x * c[4]))); };
  // By their numbers in ImageJ's CurveFitter and Calibration.
  const std::map<std::int64_t, std::function<double(double)>> curves{
      {0, polynomial},
      {1, polynomial},
      {2, polynomial},
      {3, polynomial},
      {4, [c](double x) { return c[0] * std::exp(c[1] * x); }},
      {5, [c](double x) { return c[0] * std::pow(x, c[1]); }},
      {7, [c](double x) { return c[3] + (c[0] - c[3]) / (1 + std::pow(x / c[2], c[1])); }}};

  Tensor result = stored;
  const DType type = stored.array().type();
  if (function != none && kindOf(type) != 'f') {
    if (!curves.contains(function))
      throw FileError(
          settledBy("unpack"),
          "its values are calibrated by ImageJ's function {}, which is not known here; unpack=False gives "
          "the stored ones",
          function);
    // ImageJ holds signed samples as unsigned ones, and calibrates those.
    const double shift = type == DType::int16 ? 32768 : 0;
    const double least = imageJField(description_, "zeroclip") == "true" ? 0 : -HUGE_VAL;
    result = mapped(stored, fractionsFor(type), 1,
                    [curve = curves.at(function), shift, least](double sample, std::int64_t) {
                      return std::max(curve(sample + shift), least);
                    });
  }
  Description description = result.description();
  if (const std::string_view unit = imageJField(description_, "vunit"); !unit.empty() && unit != "Gray Value")
    description.unit = imageJUnit(unit);
  return {result.array(), description};
}

}  // namespace td::tiff
