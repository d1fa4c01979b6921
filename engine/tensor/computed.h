#pragma once

// Arrays whose elements are computed a block at a time, as they are read.

#include "engine/tensor/source.h"

namespace td {

/// Some neighbouring positions along an axis.
struct Span {
  std::int64_t first;
  std::int64_t end;

  std::int64_t size() const { return end - first; }
  /// As far as an axis of `length` goes.
  Span widened(std::int64_t before, std::int64_t after, std::int64_t length) const {
    return {std::max<std::int64_t>(first - before, 0), std::min(end + after, length)};
  }
  bool operator==(const Span&) const = default;
};

struct Blockwise {
  /// Writes the block whose first element is at `start`. It owns all that it uses, and any thread may call
  /// it.
  std::function<void(const Shape& start, const MutableArray& block, const Progress&)> fill;
  /// What `fill` reads. Blocks follow the order in which the first one is stored.
  std::vector<Array> inputs;
  /// Along this axis, a block needs `reach` more elements of its input on each side. −1 for none.
  int axis = -1;
  std::int64_t reach = 0;
  double density = 1;  ///< Elements of the input, along that axis, for each of the result.
  /// No file or reach lies behind it, so its blocks can be small enough for all stages to share the cache.
  bool isCheapToEnter = false;
};

/// A large read is shared among the threads in blocks that fit their caches. Small reads share cached blocks,
/// so that each does not pay for the reach again.
Array computedArray(const Shape& shape, DType type, Blockwise blockwise);

/// `parts` one after another along `axis`, each read only where it is asked for.
Array joinedArray(std::vector<Array> parts, int axis, DType type);

}  // namespace td
