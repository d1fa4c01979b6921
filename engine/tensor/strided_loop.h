#pragma once

#include <array>
#include <functional>
#include <initializer_list>

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

inline constexpr std::size_t mostOperands = 4;

/// `count` evenly spaced positions in each operand of a loop.
struct Run {
  std::array<std::byte*, mostOperands> data{};
  std::array<std::int64_t, mostOperands> strides{};  ///< In elements.
  std::int64_t count = 0;

  template <class Element>
  Element* start(std::size_t operand, std::int64_t index = 0) const {
    return reinterpret_cast<Element*>(data[operand]) + index * strides[operand];
  }
};

struct Loop {
  /// Trailing axes that the loop leaves to the kernel: 1 for lines, 2 for matrices.
  int coreRank = 0;
  /// The cost of one position, in elements touched. It sets the size of a thread's task.
  std::int64_t work = 1;
  /// The most positions that the kernel takes at once, or 0 to follow from `work`.
  std::int64_t longestRun = 0;
};

/// The one strided loop over host memory. It visits each position in the leading axes of `output` once, with
/// the same position in the `others`. It merges and tiles axes for the cache, shares the tiles among threads,
/// reports progress and stops on cancellation. Operand 0 of a Run is `output`.
void forEachRun(const MutableArray& output, std::initializer_list<Array> others, const Loop& loop,
                const Progress& progress, const std::function<void(const Run&)>& kernel);

}  // namespace td
