#include "plugins/formats/hdf5/boxes.h"

#include <algorithm>

#include "engine/base/parallel.h"

namespace td::hdf5 {
namespace {

std::int64_t lastOf(const Box& box, std::size_t axis) {
  return box.start[axis] + (box.count[axis] - 1) * box.step[axis];
}

/// How many of its elements lie before `position`.
std::int64_t countBefore(const Box& box, std::size_t axis, std::int64_t position) {
  return std::min(divideRoundingUp(std::max<std::int64_t>(position - box.start[axis], 0), box.step[axis]),
                  box.count[axis]);
}

Box narrowed(Box box, std::size_t axis, std::int64_t first, std::int64_t end) {
  box.start[axis] += first * box.step[axis];
  box.count[axis] = end - first;
  return box;
}

void appendParts(const Box& box, const Shape& chunk, std::vector<Box>& parts) {
  constexpr double elementsPerPart = 1 << 18;
  // The library looks at each chunk between the corners, which costs as much as this many elements.
  constexpr std::int64_t elementsPerLook = 64;
  const auto chunkAt = [&](std::size_t axis, std::int64_t position) {
    return chunk.empty() ? position : position / chunk[axis];
  };
  auto work = static_cast<double>(chunk.empty() ? elementCount(box.count)
                                                : std::max(elementCount(chunk), elementsPerLook));
  std::optional<std::size_t> cut;
  for (std::size_t axis = 0; axis < box.count.size(); ++axis) {
    const std::int64_t chunks = chunkAt(axis, lastOf(box, axis)) - chunkAt(axis, box.start[axis]) + 1;
    if (!chunk.empty()) work *= static_cast<double>(chunks);
    if (!cut && chunks > 1) cut = axis;
  }
  if (!cut || work <= elementsPerPart) return parts.push_back(box);
  const std::size_t axis = *cut;
  const std::int64_t first = chunkAt(axis, box.start[axis]);
  const std::int64_t middle = first + (chunkAt(axis, lastOf(box, axis)) - first + 1) / 2;
  const std::int64_t half = countBefore(box, axis, chunk.empty() ? middle : middle * chunk[axis]);
  appendParts(narrowed(box, axis, 0, half), chunk, parts);
  appendParts(narrowed(box, axis, half, box.count[axis]), chunk, parts);
}

}  // namespace

std::optional<Box> overlapOf(const Box& wanted, const Box& held) {
  for (std::size_t axis = 0; axis < wanted.count.size(); ++axis) {
    if (wanted.start[axis] > lastOf(held, axis) || lastOf(wanted, axis) < held.start[axis])
      return std::nullopt;
  }
  Box overlap = wanted;
  for (std::size_t axis = 0; axis < wanted.count.size(); ++axis) {
    overlap = narrowed(std::move(overlap), axis, countBefore(wanted, axis, held.start[axis]),
                       countBefore(wanted, axis, lastOf(held, axis) + 1));
    if (overlap.count[axis] == 0 || (overlap.start[axis] - held.start[axis]) % held.step[axis] != 0 ||
        (overlap.count[axis] > 1 && overlap.step[axis] % held.step[axis] != 0)) {
      return std::nullopt;
    }
  }
  return overlap;
}

std::vector<Box> remainderOf(Box whole, const Box& part) {
  std::vector<Box> rest;
  for (std::size_t axis = 0; axis < whole.count.size(); ++axis) {
    const std::int64_t first = countBefore(whole, axis, part.start[axis]);
    const std::int64_t end = first + part.count[axis];
    if (first > 0) rest.push_back(narrowed(whole, axis, 0, first));
    if (end < whole.count[axis]) rest.push_back(narrowed(whole, axis, end, whole.count[axis]));
    whole = narrowed(std::move(whole), axis, first, end);
  }
  return rest;
}

Box boxAround(const std::vector<Box>& parts) {
  Box around = parts.at(0);
  for (const Box& part : parts) {
    for (std::size_t axis = 0; axis < around.count.size(); ++axis) {
      const std::int64_t last = std::max(lastOf(around, axis), lastOf(part, axis));
      around.start[axis] = std::min(around.start[axis], part.start[axis]);
      around.count[axis] = (last - around.start[axis]) / around.step[axis] + 1;
    }
  }
  return around;
}

bool sticksOut(const Box& box, const Box& other) {
  for (std::size_t axis = 0; axis < box.count.size(); ++axis) {
    if (box.start[axis] < other.start[axis] || lastOf(box, axis) > lastOf(other, axis)) return true;
  }
  return false;
}

Box widened(const Box& box, const Shape& shape, const Shape& chunk, std::int64_t most) {
  // What lies behind is given up first, since most work goes forward.
  for (std::int64_t tries = 0; tries < 32; ++tries) {
    Box wide = box;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      if (box.step[axis] > chunk[axis]) continue;  // It passes over chunks.
      const std::int64_t last = lastOf(box, axis);
      const std::int64_t ahead = std::min(chunk[axis] - 1 - last % chunk[axis], shape[axis] - 1 - last);
      wide.start[axis] -= tries == 0 ? box.start[axis] % chunk[axis] : 0;
      wide.count[axis] = last + (ahead >> std::max<std::int64_t>(tries - 1, 0)) - wide.start[axis] + 1;
      wide.step[axis] = 1;
    }
    if (elementCount(wide.count) <= most) return wide;
  }
  return box;
}

std::vector<Box> partsOf(const Box& box, const Shape& chunk) {
  std::vector<Box> parts;
  appendParts(box, chunk, parts);
  return parts;
}

MutableArray viewOf(MutableArray array, const Box& whole, const Box& part) {
  for (int axis = 0; axis < array.rank(); ++axis) {
    array = array.sliced(axis, (part.start[axis] - whole.start[axis]) / whole.step[axis], part.count[axis],
                         part.count[axis] > 1 ? part.step[axis] / whole.step[axis] : 1);
  }
  return array;
}

}  // namespace td::hdf5
