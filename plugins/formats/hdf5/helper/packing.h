#pragma once

#include "plugins/formats/hdf5/helper/nexus.h"

namespace td::hdf5 {

/// What netCDF, CF and NeXus say of the way from the stored numbers of a dataset to its values.
struct Packed {
  /// Its type is unsigned where signed storage is marked so.
  Stored stored;
  /// None if the stored numbers are the values.
  std::optional<Unpacking> unpacking = {};
  std::vector<std::string> warnings = {};
};

/// `unpack` is the option: by default, whole numbers stay whole if they have no scale and none is missing.
Packed packingOf(const Dataset& dataset, std::size_t element, const NexusGroup& group, bool isNetCdf,
                 const Value& unpack);

/// From here on, float64 lacks some whole numbers.
inline constexpr double largestExactWhole = 0x1p53;

}  // namespace td::hdf5
