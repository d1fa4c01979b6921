#pragma once

#include "engine/tensor/source.h"

namespace td {

/// A slice of each axis of an array.
struct Box {
  Shape start;
  Shape count;
  Shape step;
};

/// The boxes that make up `count` elements from `first`, in row-major order.
std::vector<Box> boxesOfRange(const Shape& shape, std::int64_t first, std::int64_t count);

/// A Source that is best read by slices, so that only the chunks that they touch are unpacked.
class BoxSource : public Source {
 public:
  /// `chunk` is the shape of the pieces in which the elements are stored.
  BoxSource(DType type, const Shape& shape, Shape chunk)
      : Source(type, elementCount(shape)), shape_(shape), chunk_(std::move(chunk)) {}

  void read(const Layout& region, const MutableArray& destination, const Progress& progress) const final;

  /// `destination` is packed, and of this source's type.
  virtual void readBox(const Box& box, std::byte* destination) const = 0;

  const Shape& shape() const { return shape_; }

 private:
  /// A source that keeps chunks between reads must see each box whole, and overrides this.
  virtual void readInParts(Box box, const MutableArray& destination, const Progress& progress) const;

  Shape shape_;
  Shape chunk_;
};

}  // namespace td
