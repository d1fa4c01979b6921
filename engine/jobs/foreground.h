#pragma once

#include <thread>

#include "engine/base/progress.h"

namespace td {

/// Work that is no job, since its thread waits for it. For as long as this lives, another thread can stop it.
class ForegroundWork {
 public:
  ForegroundWork();
  ~ForegroundWork();
  ForegroundWork(const ForegroundWork&) = delete;
  ForegroundWork& operator=(const ForegroundWork&) = delete;

  Progress progress() { return Progress(monitor_); }

  /// Makes the work of `thread`, if it has any, throw Cancelled at its next check.
  static void stop(std::thread::id thread);

 private:
  Monitor monitor_;
  std::thread::id thread_ = std::this_thread::get_id();
};

}  // namespace td
