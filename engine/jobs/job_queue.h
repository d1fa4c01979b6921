#pragma once

#include <condition_variable>
#include <deque>
#include <list>

#include "engine/jobs/job.h"

namespace td {

/// Runs jobs in order of arrival, a few at a time, each on a thread of its own. A cancelled job gives up its
/// place at once, so a library call that cannot stop holds up nothing else.
class JobQueue {
 public:
  void submit(const std::shared_ptr<Job>& job);

  /// The unfinished jobs and the latest finished ones, oldest first.
  std::vector<std::shared_ptr<Job>> list() const;
  std::int64_t unfinished() const;

  /// Whether any thread is still at work, abandoned or not.
  bool isBusy() const;
  void waitUntilIdle() const;

 private:
  void startWaitingJobs();

  mutable std::mutex mutex_;
  mutable std::condition_variable threadEnded_;
  std::deque<std::shared_ptr<Job>> waiting_;
  std::list<std::shared_ptr<Job>> started_;
  int threads_ = 0;
};

/// For loading, computing and exporting.
JobQueue& computeJobs();
/// For reducing data to pixels. It has places of its own, so that a plot never queues behind a computation.
JobQueue& displayJobs();
/// For following live data, whose jobs are too many to be listed.
JobQueue& liveJobs();
/// For saving the user's work, which must wait for neither.
JobQueue& savingJobs();

}  // namespace td
