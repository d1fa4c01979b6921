#include "engine/live/pacer.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace td {
namespace {

std::atomic<int> liveThreads = 0;

}  // namespace

void startLiveThread(std::function<void()> work) {
  ++liveThreads;
  std::thread([work = std::move(work)]() mutable {
    std::exchange(work, {})();
    --liveThreads;
  }).detach();
}

bool anyLiveThread() {
  return liveThreads > 0;
}

void Pacer::wake() {
  const std::scoped_lock lock(mutex_);
  wanted_ = true;
  if (std::exchange(hasThread_, true)) return;
  startLiveThread([self = shared_from_this()] {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds interval{32};
    for (auto next = Clock::now(); self->isWanted(); std::this_thread::sleep_until(next)) {
      self->tick_();
      next = std::max(next + interval, Clock::now());
    }
  });
}

bool Pacer::isWanted() {
  const std::scoped_lock lock(mutex_);
  return hasThread_ = std::exchange(wanted_, false);
}

}  // namespace td
