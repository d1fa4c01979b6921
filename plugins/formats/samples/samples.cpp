#include "plugins/formats/samples/samples.h"

#include <cmath>
#include <span>

#include "engine/tensor/host_copy.h"
#include "engine/tensor/source.h"
#include "plugins/formats/shared/characters.h"

namespace td::samples {
namespace {

/// Whole numbers, one or two to a sample, as (count − midpoint) · factor in single precision.
class ScaledSource : public SequentialSource {
 public:
  ScaledSource(Array counts, double midpoint, double factor)
      : SequentialSource(counts.extent(1) == 2 ? DType::complex64 : DType::float32, counts.extent(0)),
        counts_(std::move(counts)),
        midpoint_(midpoint),
        factor_(factor) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    const Array wide = packedCopy(counts_.sliced(0, first, count), DType::float64);
    auto* next = reinterpret_cast<float*>(destination);
    for (const double value : std::span(wide.data<double>(), wide.size()))
      *next++ = static_cast<float>((value - midpoint_) * factor_);
  }

  Array counts_;
  double midpoint_;
  double factor_;
};

}  // namespace

std::optional<SampleType> sigmfType(std::string_view name) {
  const bool bigEndian = name.ends_with("_be");
  if (bigEndian || name.ends_with("_le")) name.remove_suffix(3);
  if (name.size() < 3 || (name[0] != 'r' && name[0] != 'c') || name.find_first_of("fiu") != 1)
    return std::nullopt;
  const std::int64_t bits = integerFrom(name.substr(2)).value_or(0);
  const auto part = bits % 8 == 0 ? findType(name[1], bits / 8) : std::nullopt;
  if (!part || *part == DType::float16) return std::nullopt;
  const bool complex = name[0] == 'c';
  return SampleType{{complex && name[1] == 'f' ? complexType(*part) : *part, bigEndian},
                    complex && name[1] != 'f'};
}

Parameters scalingOptions() {
  using enum ParameterType;
  return {{"scale",
           "Scale to ±1",
           choice,
           "Whether whole numbers become fractions of full scale. By default, I and Q do.",
           {},
           {true, false}},
          {"midpoint", "Midpoint", real,
           "The whole number that stands for zero. By default, half the range of scaled unsigned ones."}};
}

FileEntry sampleEntry(const ByteReader& read, const SampleType& type, const Shape& shape,
                      const Arguments& options) {
  const char kind = kindOf(type.packing.type);
  const Value& givenMidpoint = options.at("midpoint");
  const bool scale = options.at("scale").isNone() ? type.integerPairs : options.at("scale").boolean();
  if (kind != 'i' && kind != 'u') return {"", Tensor(packedArray(read, type.packing, shape))};
  if (!scale && !type.integerPairs && givenMidpoint.isNone())
    return {"", Tensor(packedArray(read, type.packing, shape)), {{"scale", false}}};

  const double half = std::ldexp(0.5, 8 * static_cast<int>(sizeOf(type.packing.type)));
  const double midpoint = !givenMidpoint.isNone() ? givenMidpoint.real() : (scale && kind == 'u' ? half : 0);
  const Array counts = packedArray(read, type.packing, {elementCount(shape), type.integerPairs ? 2 : 1});
  return {"",
          Tensor(lazyArray(std::make_shared<ScaledSource>(counts, midpoint, scale ? 1 / half : 1), shape)),
          {{"scale", scale}, {"midpoint", midpoint}}};
}

}  // namespace td::samples
