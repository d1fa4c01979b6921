#include "engine/jobs/job.h"

#include <array>

#include "engine/base/changes.h"
#include "engine/base/error.h"

namespace td {

const char* nameOf(JobState state) {
  return std::array{"waiting", "running", "done", "failed", "cancelled"}.at(static_cast<std::size_t>(state));
}

Job::Job(std::string title, Work work, Completion completion)
    : title_(std::move(title)), work_(std::move(work)), completion_(std::move(completion)) {}

JobState Job::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

double Job::elapsed() const {
  const std::scoped_lock lock(mutex_);
  return std::chrono::duration<double>(state_ == JobState::running ? Clock::now() - started_ : elapsed_)
      .count();
}

std::exception_ptr Job::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

void Job::cancel() {
  end(JobState::cancelled, std::make_exception_ptr(Cancelled()), true);
}

void Job::discard() {
  end(JobState::cancelled, std::make_exception_ptr(Cancelled()), false);
}

void Job::run() {
  Work work;
  {
    const std::scoped_lock lock(mutex_);
    if (state_ != JobState::waiting) return;
    state_ = JobState::running;
    started_ = Clock::now();
    work.swap(work_);
  }
  try {
    work(*this);
    end(JobState::done, nullptr, true);
  } catch (const Cancelled&) {
    cancel();
  } catch (const std::bad_alloc&) {
    end(JobState::failed, std::make_exception_ptr(InputError("there is not enough memory")), true);
  } catch (const std::exception&) {
    end(JobState::failed, std::current_exception(), true);
  }
  snapshots_.publish(nullptr);
}

void Job::end(JobState state, const std::exception_ptr& error, bool notify) {
  Work unstarted;
  Completion completion;
  std::function<void()> releaseWorker;
  {
    const std::scoped_lock lock(mutex_);
    if (!isActive(state_)) return;
    if (state_ == JobState::running) elapsed_ = Clock::now() - started_;
    state_ = state;
    error_ = error;
    unstarted.swap(work_);
    completion.swap(completion_);
    releaseWorker.swap(releaseWorker_);
  }
  monitor_.requestStop();
  if (notify && completion) completion(error);
  if (releaseWorker) releaseWorker();
  announceChange();
}

}  // namespace td
