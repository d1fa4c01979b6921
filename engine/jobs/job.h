#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "engine/base/progress.h"
#include "engine/tensor/snapshots.h"

namespace td {

enum class JobState { waiting, running, done, failed, cancelled };
const char* nameOf(JobState state);
inline bool isActive(JobState state) {
  return state == JobState::waiting || state == JobState::running;
}

/// Work for a worker thread, with its progress, partial results and cancellation. Safe from any thread.
class Job {
 public:
  /// It owns all that it uses, since an abandoned job may outlive whoever started it.
  using Work = std::function<void(Job&)>;
  /// Called once, with null or the error, on the thread that ends the job.
  using Completion = std::function<void(const std::exception_ptr&)>;

  Job(std::string title, Work work, Completion completion = {});

  const std::string& title() const { return title_; }
  JobState state() const;
  double fraction() const { return state() == JobState::done ? 1 : monitor_.fraction(); }
  /// Seconds spent running so far.
  double elapsed() const;
  std::exception_ptr error() const;
  Warnings warnings() const { return monitor_.warnings(); }

  Progress progress() { return Progress(monitor_); }
  Snapshots& snapshots() { return snapshots_; }

  /// Ends the job at once. Work that is inside a library call runs on unobserved until it can stop.
  void cancel();
  /// The same, without calling the completion.
  void discard();

 private:
  friend class JobQueue;
  using Clock = std::chrono::steady_clock;

  void run();
  void end(JobState state, const std::exception_ptr& error, bool notify);

  const std::string title_;
  Monitor monitor_;
  Snapshots snapshots_;
  mutable std::mutex mutex_;
  Work work_;
  Completion completion_;
  std::function<void()> releaseWorker_;
  JobState state_ = JobState::waiting;
  std::exception_ptr error_;
  Clock::time_point started_;
  Clock::duration elapsed_{};
};

}  // namespace td
