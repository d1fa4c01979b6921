#pragma once

#include <algorithm>
#include <atomic>

#include "engine/base/parallel.h"
#include "engine/base/progress.h"

namespace td {

/// Calls `work(first, count)` for blocks of `block` indices in parallel, reporting and stopping between them.
inline void parallelForBlocks(std::int64_t count, std::int64_t block, const Progress& progress,
                              const std::function<void(std::int64_t first, std::int64_t count)>& work) {
  std::atomic<std::int64_t> done = 0;
  parallelFor(divideRoundingUp(count, block), [&](std::int64_t index) {
    progress.check();
    const std::int64_t taken = std::min(block, count - index * block);
    work(index * block, taken);
    progress.report(static_cast<double>(done += taken) / static_cast<double>(count));
  });
}

}  // namespace td
