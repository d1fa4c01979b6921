#pragma once

#include <algorithm>

#include "engine/base/value.h"
#include "engine/tensor/array.h"

namespace td {

/// The starts nearest to those given at which a block of `sizes` lies within `shape`. Throws InputError.
inline Shape clampedStarts(const Value& given, const Shape& sizes, const Shape& shape) {
  Shape starts = given.isNone() ? Shape(shape.size()) : given.integers();
  if (starts.size() != shape.size())
    throw InputError("starts: {} given for the shape {}", starts.size(), shapeText(shape));
  if (!std::ranges::equal(sizes, shape, std::less_equal()))
    throw InputError("a block of {} does not fit in the shape {}", shapeText(sizes), shapeText(shape));
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    starts[axis] = std::clamp<std::int64_t>(starts[axis], 0, shape[axis] - sizes[axis]);
  return starts;
}

template <class Byte>
BasicArray<Byte> blockAt(BasicArray<Byte> array, const Shape& starts, const Shape& sizes) {
  for (int axis = 0; axis < array.rank(); ++axis) array = array.sliced(axis, starts[axis], sizes[axis]);
  return array;
}

}  // namespace td
