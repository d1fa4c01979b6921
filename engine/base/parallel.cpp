#include "engine/base/parallel.h"

#include <memory>
#include <utility>

#include "engine/base/thread_budget.h"

namespace td {
namespace {

thread_local bool worksAlone = false;

}  // namespace

void withoutHelpers(const std::function<void()>& work) {
  const auto restore = [before = std::exchange(worksAlone, true)](bool* flag) { *flag = before; };
  const std::unique_ptr<bool, decltype(restore)> restoring(&worksAlone, restore);
  work();
}

void parallelFor(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  if (count > 1 && !worksAlone) return shareAmongThreads(count, body);
  for (std::int64_t index = 0; index < count; ++index) body(index);
}

}  // namespace td
