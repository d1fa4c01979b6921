#pragma once

#include <algorithm>

#include "engine/base/parallel.h"
#include "engine/cpu/vector/line_kernels.h"
#include "engine/device/backend.h"

namespace td {

template <class Element>
struct Lines {
  Element* start;
  std::int64_t distance;
  std::int64_t stride;
};

/// Between lines in scratch: aligned, and padded so that they fall in different cache sets.
constexpr std::int64_t pitchFor(std::int64_t length, std::int64_t elementSize) {
  return (divideRoundingUp(length * elementSize, 64) | 1) * 64 / elementSize;
}

/// How many lines that cross memory are gathered at a time: enough to use several whole cache lines of each
/// row, unless the scratch would leave the cache.
inline std::int64_t linesPerGather(std::int64_t length, std::int64_t elementSize) {
  const std::int64_t bytesPerRow = length > 256 ? 512 : 256;
  constexpr std::int64_t mostScratch = 4 << 20;
  return std::max<std::int64_t>(std::min(bytesPerRow, mostScratch / length) / elementSize, 1);
}

template <class Real>
Real* pairsOf(std::complex<Real>* values) {
  return reinterpret_cast<Real*>(values);
}

/// `streamed` is for contiguous lines that nothing will read before they would leave the cache.
template <class Element>
void copyLines(Lines<Element> from, Lines<Element> to, std::int64_t count, std::int64_t length,
               RealOf<Element> scale, bool streamed = false) {
  using Real = RealOf<Element>;
  if (from.stride == 1 && to.stride == 1) {
    constexpr std::int64_t parts = isComplexElement<Element> ? 2 : 1;
    return lineKernels<Real>().copy(reinterpret_cast<const Real*>(from.start), parts * from.distance,
                                    reinterpret_cast<Real*>(to.start), parts * to.distance, count,
                                    parts * length, scale, streamed);
  }
  const bool across =
      count > 1 && (std::abs(from.distance) < std::abs(from.stride) || to.distance < to.stride);
  if constexpr (isComplexElement<Element>) {
    const auto transpose = lineKernels<Real>().transposePairs;
    if (across && from.distance == 1 && to.stride == 1)
      return transpose(pairsOf(from.start), from.stride, pairsOf(to.start), to.distance, length, count, scale,
                       false);
    if (across && from.stride == 1 && to.distance == 1)
      return transpose(pairsOf(from.start), from.distance, pairsOf(to.start), to.stride, count, length, scale,
                       true);
  }
  if (across) {
    std::swap(from.distance, from.stride);
    std::swap(to.distance, to.stride);
    std::swap(count, length);
  }
  for (std::int64_t line = 0; line < count; ++line) {
    const Element* source = from.start + line * from.distance;
    Element* target = to.start + line * to.distance;
    for (std::int64_t index = 0; index < length; ++index)
      target[index * to.stride] = source[index * from.stride] * scale;
  }
}

/// Transforms a last axis that is beyond the cache, by splitting its lines into short ones. False, with
/// nothing done, if these lines are better left whole.
bool transformLongLines(FftKind kind, const Array& input, const MutableArray& output, double scale,
                        const Progress& progress);

}  // namespace td
