#pragma once

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

/// Copies between equal shapes, converting the type. `from` is in host memory or in its file.
/// A conversion must not lose a kind: no complex to real, and no fraction to integer.
void copyOnHost(const Array& from, const MutableArray& to, const Progress& progress = {});

/// A packed copy in host memory.
MutableArray packedCopy(const Array& array, DType type, const Progress& progress = {});

/// The elements of a small real array, in row-major order.
std::vector<double> valuesOf(const Array& array);

}  // namespace td
