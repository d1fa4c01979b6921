#pragma once

#include <chrono>
#include <exception>

#include "engine/base/error.h"
#include "engine/base/progress.h"

namespace td {

/// Raises what a signal asks for, such as KeyboardInterrupt. Call it without the GIL.
void checkSignals();

/// Remembers which thread Python gives its signals to. Call it once, with the GIL.
void findMainThread();
bool isMainThread();

/// Python runs its signal handlers only between bytecodes, so this runs them from the checks of engine work.
/// The work stops if one raises.
class SignalWatch {
 public:
  SignalWatch();

  Progress progress() { return Progress(monitor_); }
  void rethrowRaised() const {
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  bool wantsStop();

  Monitor monitor_;
  std::chrono::steady_clock::time_point nextLook_;
  std::exception_ptr raised_;
};

/// Runs `work`, which is called without the GIL, such that Ctrl+C stops it.
template <class Work>
auto interruptibly(const Work& work) {
  SignalWatch watch;
  try {
    return work(watch.progress());
  } catch (const Error&) {
    watch.rethrowRaised();
    throw;
  }
}

}  // namespace td
