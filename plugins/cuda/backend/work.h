#pragma once

#include <algorithm>

#include "plugins/cuda/backend/card.h"
#include "plugins/cuda/kernels/kernels.h"

namespace td::cuda {

/// What a primitive holds while it queues work from the calling thread.
class Work {
 public:
  /// Throws Cancelled if a stop has been requested.
  Work(Card& card, const Progress& progress);

  /// The address of an array's first element. Taking it here is what orders the work after other threads'.
  const std::byte* read(const Array& array) const;
  std::byte* write(const MutableArray& array) const;
  /// Bytes for a library to work in.
  std::shared_ptr<const Block> scratch(std::size_t bytes) const;

  void run(const Kernel& kernel, std::int64_t count) const;

  Lane& lane;

 private:
  Card& card_;
  CardScope scope_;
};

struct WalkAxis {
  std::int64_t extent;
  Shape strides;
};

/// The axes of arrays of one shape, with the fastest of the first array first, merged where all allow it.
std::vector<WalkAxis> walkAxes(const std::vector<Array>& operands);

template <int count>
Walk<count> walkAlong(const std::vector<WalkAxis>& axes) {
  Walk<count> walk;
  for (const WalkAxis& axis : axes) {
    walk.extents[walk.rank] = axis.extent;
    std::ranges::copy(axis.strides, walk.strides[walk.rank++].of);
  }
  return walk;
}

template <class... Operands>
Walk<sizeof...(Operands)> walkOver(const Operands&... operands) {
  return walkAlong<sizeof...(Operands)>(walkAxes({operands...}));
}

/// For three arrays, as MapPacks takes it. None unless each pack is whole and aligned.
std::optional<Walk<3>> walkOverPacks(const std::vector<Array>& operands);

/// For a line of this length, so that each member has several elements.
int teamSizeFor(std::int64_t length);

/// The first element of each line, spread over `shape`.
inline Array startsOf(const Array& array, int axis, const Shape& shape) {
  return array.sliced(axis, 0, 1).broadcastTo(shape);
}

}  // namespace td::cuda
