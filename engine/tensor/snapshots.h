#pragma once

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
  bool due() const {
    const std::scoped_lock lock(mutex_);
    return Clock::now() >= next_;
  }

  void publish(Results results) {
    const std::scoped_lock lock(mutex_);
    latest_.swap(results);
    next_ = Clock::now() + interval;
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
  Clock::time_point next_;
};

}  // namespace td
