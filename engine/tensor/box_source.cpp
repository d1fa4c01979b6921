#include "engine/tensor/box_source.h"

#include <algorithm>

#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// For views that are no box, such as reshaped ones.
class RangesOfBoxes : public SequentialSource {
 public:
  explicit RangesOfBoxes(const BoxSource& boxes)
      : SequentialSource(boxes.type(), boxes.count()), boxes_(boxes) {}

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    for (const Box& box : boxesOfRange(boxes_.shape(), first, count)) {
      boxes_.readBox(box, destination);
      destination += byteCount(box.count, type());
    }
  }

  const BoxSource& boxes_;
};

}  // namespace

std::vector<Box> boxesOfRange(const Shape& shape, std::int64_t first, std::int64_t count) {
  const Shape strides = Layout::packed(shape).strides;
  std::vector<Box> boxes;
  while (count > 0) {
    Box box{shape, shape, Shape(shape.size(), 1)};
    std::int64_t taken = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      box.start[axis] = first / strides[axis] % shape[axis];
      if (taken > 0) continue;
      const bool whole = first % strides[axis] == 0 && strides[axis] <= count;
      box.count[axis] = whole ? std::min(count / strides[axis], shape[axis] - box.start[axis]) : 1;
      if (whole) taken = box.count[axis] * strides[axis];
    }
    first += elementCount(box.count);
    count -= elementCount(box.count);
    boxes.push_back(std::move(box));
  }
  return boxes;
}

void BoxSource::read(const Layout& region, const MutableArray& destination, const Progress& progress) const {
  const Shape& shape = shape_;
  const Shape strides = Layout::packed(shape).strides;
  MutableArray forward = destination;
  std::int64_t lowest = region.offset;
  for (int axis = 0; axis < destination.rank(); ++axis) {
    if (region.strides[axis] >= 0) continue;
    lowest += (region.shape[axis] - 1) * region.strides[axis];
    forward = forward.flipped(axis);
  }
  Box box{shape, Shape(shape.size(), 1), Shape(shape.size(), 1)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    box.start[axis] = lowest / strides[axis] % shape[axis];

  Layout target{{}, Shape(shape.size(), 1), forward.layout().offset};
  for (int axis = 0; axis < destination.rank(); ++axis) {
    if (region.shape[axis] == 1) continue;
    const std::int64_t stride = std::abs(region.strides[axis]);
    const auto own =
        std::ranges::find_if(strides, [&](std::int64_t each) { return each <= stride; }) - strides.begin();
    if (stride == 0 || stride % strides[own] != 0 || box.count[own] != 1 ||
        box.start[own] + (region.shape[axis] - 1) * (stride / strides[own]) >= shape[own]) {
      return RangesOfBoxes(*this).read(region, destination, progress);
    }
    box.count[own] = region.shape[axis];
    box.step[own] = stride / strides[own];
    target.strides[own] = forward.stride(axis);
  }
  target.shape = box.count;
  readInParts(box, {destination.storage(), destination.type(), target}, progress);
}

/// Parts between chunks where it can, and small enough to report progress and stop.
void BoxSource::readInParts(Box box, const MutableArray& destination, const Progress& progress) const {
  constexpr std::int64_t elementsPerPart = 1 << 20;
  if (destination.size() <= elementsPerPart) {
    const bool direct = destination.type() == type() && destination.layout().isPacked();
    const MutableArray packed = direct ? destination : allocateOnHost(box.count, type());
    readBox(box, packed.data());
    if (!direct) copyOnHost(packed, destination);
    return progress.report(1);
  }
  const auto chunkAt = [&](int axis, std::int64_t index) {
    return (box.start[axis] + index * box.step[axis]) / chunk_[axis];
  };
  int axis = 0;
  while (axis < destination.rank() && chunkAt(axis, 0) == chunkAt(axis, box.count[axis] - 1)) ++axis;
  std::int64_t half = 0;
  if (axis < destination.rank()) {
    const std::int64_t edge = (chunkAt(axis, 0) + chunkAt(axis, box.count[axis] - 1) + 1) / 2 * chunk_[axis];
    half = (edge - box.start[axis] - 1) / box.step[axis] + 1;
  } else {
    for (axis = 0; box.count[axis] == 1;) ++axis;
    half = box.count[axis] / 2;
  }
  const std::int64_t rest = box.count[axis] - half;
  box.count[axis] = half;
  readInParts(box, destination.sliced(axis, 0, half), progress.part(0, 0.5));
  box.start[axis] += half * box.step[axis];
  box.count[axis] = rest;
  readInParts(box, destination.sliced(axis, half, rest), progress.part(0.5, 1));
}

}  // namespace td
