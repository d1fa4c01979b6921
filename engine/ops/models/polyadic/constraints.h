#pragma once

#include <cstdint>

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

/// What each loading along an axis is held to. A unimodal one is not negative either. With `firstIsFlat`,
/// the first keeps the shape that it starts with, and the others are free.
enum class Constraint : std::uint8_t { none, firstIsFlat, nonNegative, unimodal };

/// Moves each column x of `values` (k, n) towards the least xᵀ·G·x/2 − t·x under a constraint on the rows, by
/// at most `sweeps` of coordinate descent. `grams` is (k, k, n or 1). All are packed float64 on the host.
void descend(Constraint constraint, const Array& grams, const Array& targets, const MutableArray& values,
             std::int64_t sweeps, const Progress& progress);

}  // namespace td
