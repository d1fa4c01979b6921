#pragma once

#include "engine/tensor/array.h"

namespace td {

/// The values in another type. Throws InputError for one that does not fit.
Array convertedOnHost(const Array& array, DType type);

}  // namespace td
