#pragma once

#include <vector>

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

/// For complex matrices. Up to this side, LAPACK's set-up costs more than the work. All take packed batches,
/// as the Backend's do.
inline constexpr int largestSmallSide = 4;
void smallSvd(const Array& input, const MutableArray& u, const MutableArray& s, const MutableArray& vh,
              const Progress& progress);
void smallEigh(const Array& input, const MutableArray& values, const MutableArray& vectors,
               const Progress& progress);

/// Of any size. LAPACK's own complete pivoting perturbs small pivots, and takes square matrices only.
void fullPivotLu(const Array& input, const std::vector<MutableArray>& outputs, const Progress& progress);

}  // namespace td
