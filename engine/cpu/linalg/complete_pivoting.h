#pragma once

#include <vector>

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

/// Of a packed batch. LAPACK's own complete pivoting perturbs small pivots, and takes square matrices only.
void fullPivotLu(const Array& input, const std::vector<MutableArray>& outputs, const Progress& progress);

}  // namespace td
