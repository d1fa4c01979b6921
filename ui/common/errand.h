#pragma once

#include "engine/jobs/job_queue.h"

namespace td {

/// Has the GUI thread make a call once it is free. Any thread may ask.
void onGuiThread(std::function<void()> call);

/// Work that a widget has done off the GUI thread, one piece at a time. Its outcome is delivered on the GUI
/// thread as soon as it is there, unless the errand has been stopped, restarted or destroyed.
class Errand {
 public:
  /// Runs on a worker, and returns what the GUI thread is to do with its result.
  using Work = std::function<std::function<void()>(const Progress&)>;
  using Failure = std::function<void(const Error&)>;

  Errand() = default;
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand() { stop(); }

  void start(const std::string& title, Work work, Failure failed = {}, JobQueue& queue = displayJobs());
  void stop();

  bool isBusy() const { return job_ && *job_; }
  double elapsed() const { return isBusy() ? (*job_)->elapsed() : 0; }
  double fraction() const { return isBusy() ? (*job_)->fraction() : 0; }

 private:
  /// The outer pointer is the errand's alone, so a delivery can tell whether it is still wanted.
  std::shared_ptr<std::shared_ptr<Job>> job_;
};

}  // namespace td
