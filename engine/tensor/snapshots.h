#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/tensor/tensor.h"

namespace td {

/// A step's outputs, shared. A new pointer means new values.
using Results = std::shared_ptr<const std::vector<Tensor>>;

/// The newest partial result of running work, renewed no faster than anyone could watch.
class Snapshots {
 public:
  bool due() {
    const std::scoped_lock lock(mutex_);
    asked_ = Clock::now();
    return asked_ >= next_;
  }

  void publish(Results results) {
    const std::scoped_lock lock(mutex_);
    latest_.swap(results);
    // A snapshot that is costly to make comes less often, so that it takes a tenth of the time at most.
    const auto now = Clock::now();
    next_ = now + std::max<Clock::duration>(interval, 9 * (now - asked_));
  }

  Results latest() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{50};

  mutable std::mutex mutex_;
  Results latest_;
  Clock::time_point asked_;
  Clock::time_point next_;
};

}  // namespace td
