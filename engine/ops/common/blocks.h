#pragma once

#include <algorithm>

#include "engine/base/value.h"
#include "engine/tensor/array.h"

namespace td {

/// The starts nearest to those given at which a block of `sizes` lies within `shape`. They become the
/// setting.
inline Shape clampedStarts(std::optional<Shape>& given, const Shape& sizes, const Shape& shape) {
  Shape starts = given.value_or(Shape(shape.size()));
  if (starts.size() != shape.size())
    throw InputError(concerning("starts"), "{} given for the shape {}", starts.size(), shapeText(shape));
  if (!std::ranges::equal(sizes, shape, std::less_equal()))
    throw InputError("a block of {} does not fit in the shape {}", shapeText(sizes), shapeText(shape));
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    starts[axis] = std::clamp<std::int64_t>(starts[axis], 0, shape[axis] - sizes[axis]);
  return given.emplace(starts);
}

}  // namespace td
