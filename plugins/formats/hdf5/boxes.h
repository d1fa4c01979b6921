#pragma once

#include <optional>

#include "engine/tensor/box_source.h"

namespace td::hdf5 {

/// The elements of `wanted` that `held` has too. It gives nothing where their steps do not match.
std::optional<Box> overlapOf(const Box& wanted, const Box& held);
/// Boxes that make up what is left of `whole` without `part`, which is an overlap of it.
std::vector<Box> remainderOf(Box whole, const Box& part);
/// The smallest box around parts of one that have its steps.
Box boxAround(const std::vector<Box>& parts);
/// Whether `box` reaches beyond the first or last element of `other` on some axis.
bool sticksOut(const Box& box, const Box& other);

/// `box` with the rest of each chunk that it touches, or as much of that as keeps it within `most` elements.
Box widened(const Box& box, const Shape& shape, const Shape& chunk, std::int64_t most);
/// Parts that meet between chunks, and are each a few milliseconds of work where the chunks allow.
std::vector<Box> partsOf(const Box& box, const Shape& chunk);

/// Of an array that holds `whole`, the view that holds `part`.
MutableArray viewOf(MutableArray array, const Box& whole, const Box& part);

}  // namespace td::hdf5
