#pragma once

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

/// For a format that holds 64-bit whole numbers as float64. Throws InputError for one that would be rounded.
void requireExactAsFloat64(const Array& array, const Progress& progress);

}  // namespace td
