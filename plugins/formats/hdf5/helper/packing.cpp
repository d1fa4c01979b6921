#include "plugins/formats/hdf5/helper/packing.h"

#include <algorithm>
#include <cmath>

#include "engine/base/text.h"
#include "engine/tensor/host_copy.h"

namespace td::hdf5 {
namespace {

/// What netCDF leaves in cells that were never written. Bytes have no value to spare.
std::optional<double> defaultFillOf(DType type) {
  switch (type) {
    case DType::int16: return -32767;
    case DType::uint16: return 65535;
    case DType::int32: return -2147483647;
    case DType::uint32: return 4294967295;
    case DType::int64: return -0x1p63;
    case DType::uint64: return 0x1p64;
    case DType::float32:
    case DType::float64: return 0x1.ep122;
    default: return std::nullopt;
  }
}

/// Before version 4.4.1, netCDF left no other mark of its own.
bool isFilledWith(const Dataset& dataset, double value) {
  double fill = 0;
  return H5Pget_fill_value(Handle(H5Dget_create_plist(dataset.handle)), H5T_NATIVE_DOUBLE, &fill) >= 0 &&
         fill == value;
}

void applyValidRange(const Attributes& attributes, DType type, bool scaled, Unpacking& unpacking) {
  const auto limit = [&](const char* name, std::size_t side, double& stored) {
    const std::vector<double> range = attributes.reals("valid_range");
    const std::vector<double> single = attributes.reals(name);
    if (range.size() != 2 && single.size() != 1) return false;
    stored = range.size() == 2 ? range[side] : single[0];
    // Limits are stored numbers, but writers who give fractions for packed whole numbers mean the values.
    if (!scaled || kindOf(type) == 'f' ||
        !attributes.holdsFractions(range.size() == 2 ? "valid_range" : name))
      return false;
    stored = std::round((stored - unpacking.offset) / unpacking.scale - unpacking.shift);
    return true;
  };
  const bool lowestIsValue = limit("valid_min", 0, unpacking.lowest);
  const bool highestIsValue = limit("valid_max", 1, unpacking.highest);
  if (unpacking.scale < 0 && (lowestIsValue || highestIsValue)) {
    std::swap(unpacking.lowest, unpacking.highest);
    if (!highestIsValue) unpacking.lowest = -HUGE_VAL;
    if (!lowestIsValue) unpacking.highest = HUGE_VAL;
  }
}

/// Returns whether whole numbers may stay as they are. A long array is not searched, and so becomes
/// fractions, unless its end shows that this would round it.
bool staysWhole(const Dataset& dataset, const Unpacking& unpacking, Packed& packed) {
  constexpr std::int64_t mostSearched = 1 << 20;
  const Array all = dataset.array(packed.stored).reshaped({elementCount(packed.stored.shape)});
  const std::int64_t count = std::min(all.size(), mostSearched);
  if (count < all.size() && sizeOf(all.type()) < 8) return false;
  bool gaps = false;
  bool rounded = false;
  for (const double value : valuesOf(all.sliced(0, all.size() - count, count))) {
    const bool missing = unpacking.isMissing(value);
    gaps |= missing;
    rounded |= !missing && std::abs(value) >= largestExactWhole;
  }
  if (gaps && rounded)
    packed.warnings.emplace_back(
        "its missing values make it float64, which rounds the others; unpack=False keeps their digits");
  return !gaps && (count == all.size() || rounded);
}

}  // namespace

Packed packingOf(const Dataset& dataset, std::size_t element, const NexusGroup& group, bool isNetCdf,
                 const Value& unpack) {
  Packed packed{dataset.stored(element)};
  const DType type = packed.stored.type;
  if (unpack == false || !dataset.elements[element].field.empty() || isComplex(type) ||
      type == DType::boolean)
    return packed;
  const Attributes& attributes = dataset.attributes;

  const auto scale = attributes.real({"scale_factor"});
  const auto offset = attributes.real({"add_offset"});
  Unpacking unpacking{
      .scale = scale.value_or(1), .offset = offset.value_or(0), .missing = attributes.reals("_FillValue")};
  const bool scaled = scale || offset || group.applyScaling(dataset, unpacking);
  applyValidRange(attributes, type, scaled, unpacking);

  // The older mark of unsigned bytes is a range that only they could fill.
  const bool isUnsigned = (kindOf(type) == 'i' && lowerCase(attributes.text({"_Unsigned"})) == "true") ||
                          (type == DType::int8 && unpacking.lowest >= 0 && unpacking.highest == 255);
  if (const auto fill = defaultFillOf(type);
      fill && unpacking.missing.empty() && !isUnsigned && (isNetCdf || isFilledWith(dataset, *fill)))
    unpacking.missing.push_back(*fill);
  std::ranges::copy(attributes.reals("missing_value"), std::back_inserter(unpacking.missing));
  std::erase_if(unpacking.missing, [](double value) { return std::isnan(value); });

  if (isUnsigned) packed.stored.type = findType('u', sizeOf(type)).value_or(type);
  const auto asStored = [&](double& value) {
    if (isUnsigned && value < 0 && std::isfinite(value)) value += std::exp2(8 * sizeOf(type));
    if (type == DType::float32) value = static_cast<float>(value);  // The attribute may be wider.
  };
  std::ranges::for_each(unpacking.missing, asStored);
  asStored(unpacking.lowest);
  asStored(unpacking.highest);
  // An empty range says nothing, and the values of coordinates are all valid.
  if (unpacking.lowest >= unpacking.highest || attributes.has("REFERENCE_LIST"))
    std::tie(unpacking.lowest, unpacking.highest) = std::pair(-HUGE_VAL, HUGE_VAL);

  const bool marksGaps =
      !unpacking.missing.empty() || std::isfinite(unpacking.lowest) || std::isfinite(unpacking.highest);
  if (scaled ||
      (marksGaps && (kindOf(type) == 'f' || unpack == true || !staysWhole(dataset, unpacking, packed))))
    packed.unpacking = std::move(unpacking);
  return packed;
}

}  // namespace td::hdf5
