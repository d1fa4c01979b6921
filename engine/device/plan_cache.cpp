#include "engine/device/plan_cache.h"

#include "engine/base/memory.h"
#include "engine/base/registry.h"

namespace td {

PlanCache::PlanCache() : PlanCache(256, memoryLimit() / 8) {}

std::shared_ptr<const CachedPlan> PlanCache::get(
    const PlanKey& key, const std::function<std::shared_ptr<const CachedPlan>()>& make) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) {
      ++statistics_.hits;
      entries_.splice(entries_.begin(), entries_, found->second);
      return found->second->second;
    }
    ++statistics_.misses;
  }
  std::shared_ptr<const CachedPlan> plan = make();

  Entries evicted;  // Declared first, so destroyed after the lock is released.
  const std::scoped_lock lock(mutex_);
  if (plan->bytes() > mostBytes_ || index_.contains(key)) return plan;
  entries_.emplace_front(key, plan);
  index_[key] = entries_.begin();
  ++statistics_.entries;
  statistics_.bytes += plan->bytes();
  while (statistics_.entries > mostEntries_ || statistics_.bytes > mostBytes_) {
    --statistics_.entries;
    statistics_.bytes -= entries_.back().second->bytes();
    index_.erase(entries_.back().first);
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
  return plan;
}

PlanCache::Statistics PlanCache::statistics() const {
  const std::scoped_lock lock(mutex_);
  return statistics_;
}

void PlanCache::clear() {
  Entries evicted;
  const std::scoped_lock lock(mutex_);
  evicted.swap(entries_);
  index_.clear();
  statistics_ = {};
}

PlanCache& planCache() {
  return immortal<PlanCache>();
}

}  // namespace td
