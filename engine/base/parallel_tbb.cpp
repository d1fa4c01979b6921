#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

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
  tbb::task_arena(tbb::task_arena::automatic, 1, tbb::task_arena::priority::high).execute(work);
}

void shareAmongThreads(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  tbb::parallel_for(std::int64_t{0}, count, body);
}

}  // namespace td
