#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <list>

#include "engine/base/parallel.h"
#include "engine/base/registry.h"
#include "engine/base/thread_budget.h"

namespace td {
namespace {

struct Budget {
  std::atomic<int> threads = coreCount();
  std::mutex mutex;
  std::unique_ptr<tbb::global_control> limit;
};

/// Each new thread would get an arena of its own, and on a busy machine oneTBB frees those more slowly than
/// jobs come.
template <tbb::task_arena::priority Priority>
class Arenas {
 public:
  void run(const std::function<void()>& work) {
    std::list<tbb::task_arena> taken;
    std::unique_lock lock(mutex_);
    if (idle_.empty()) idle_.emplace_back(int{tbb::task_arena::automatic}, 1, Priority);
    taken.splice(taken.end(), idle_, idle_.begin());
    lock.unlock();
    taken.front().execute(work);
    lock.lock();
    idle_.splice(idle_.begin(), taken);
  }

 private:
  std::mutex mutex_;
  std::list<tbb::task_arena> idle_;
};

}  // namespace

int coreCount() {
  return tbb::info::default_concurrency();
}

int threadCount() {
  return immortal<Budget>().threads;
}

void setThreadCount(int count) {
  Budget& budget = immortal<Budget>();
  const std::scoped_lock lock(budget.mutex);
  budget.threads = std::clamp(count, 1, coreCount());
  budget.limit =
      std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, budget.threads);
}

void withPrecedence(const std::function<void()>& work) {
  immortal<Arenas<tbb::task_arena::priority::high>>().run(work);
}

void withoutPrecedence(const std::function<void()>& work) {
  immortal<Arenas<tbb::task_arena::priority::normal>>().run(work);
}

void shareAmongThreads(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  tbb::parallel_for(std::int64_t{0}, count, body);
}

}  // namespace td
