#pragma once

#include "plugins/formats/hdf5/helper/packing.h"

namespace td::hdf5 {

/// An axis without its name, and what the tensor's attributes must keep of it.
struct Scale {
  Axis axis;
  Value::Map attributes = {};
};

/// From a dataset that holds the `size` coordinates or labels of an axis, or the edges of as many bins. With
/// `fromFirst`, dates count from the first, as do whole numbers that float64 would round. Throws FileError.
Scale readScale(const Dataset& dataset, const NexusGroup& group, bool isNetCdf, std::int64_t size,
                bool fromFirst);

/// "days since 1970-01-01" is in days.
Unit unitOf(const Attributes& attributes);
/// The rest of such a unit, as the attributes `since` and `calendar`.
Value::Map originOf(const Attributes& attributes);

}  // namespace td::hdf5
