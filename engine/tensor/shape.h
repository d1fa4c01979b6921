#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/tensor/dtype.h"

namespace td {

using Shape = std::vector<std::int64_t>;
using AxisList = std::vector<int>;

inline constexpr int highestRank = 32;

/// Both throw InputError for a negative extent, too many axes or a count that overflows.
std::int64_t elementCount(const Shape& shape);
std::int64_t byteCount(const Shape& shape, DType type);

/// A negative `axis` counts from the end.
Shape withExtent(Shape shape, int axis, std::int64_t extent);

/// "3×4", or "scalar".
std::string shapeText(const Shape& shape);

/// Where the elements of a view lie in their storage. Strides and the offset count elements.
struct Layout {
  Shape shape;
  Shape strides;
  std::int64_t offset = 0;

  /// Row-major and without gaps.
  static Layout packed(const Shape& shape);
  bool isPacked() const;
  /// The same elements in row-major order under another shape, if strides can express that.
  std::optional<Layout> reshaped(const Shape& target) const;
  /// Whether every element lies among the first `capacity` of the storage.
  bool fitsIn(std::int64_t capacity) const;
};

}  // namespace td
