#pragma once

#include <functional>
#include <memory>
#include <mutex>

namespace td {

/// Runs `work` on a thread that nobody joins, and that quitting does not wait for.
void startLiveThread(std::function<void()> work);
bool anyLiveThread();

/// Answers any number of wakes with calls of `tick` on a thread of its own, no faster than anyone could
/// watch. Without wakes it has no thread.
class Pacer : public std::enable_shared_from_this<Pacer> {
 public:
  explicit Pacer(std::function<void()> tick) : tick_(std::move(tick)) {}
  void wake();

 private:
  bool isWanted();

  const std::function<void()> tick_;
  std::mutex mutex_;
  bool wanted_ = false;
  bool hasThread_ = false;
};

}  // namespace td
