#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace td {

/// A backend's prepared computation.
class CachedPlan {
 public:
  virtual ~CachedPlan() = default;
  virtual std::int64_t bytes() const = 0;
};

/// All that a plan depends on. Keys are compared whole.
struct PlanKey {
  std::string device;
  std::string kind;
  /// Precision, direction, lengths, batch, strides, alignment and threads, in an order that `kind` fixes.
  std::vector<std::int64_t> terms;

  auto operator<=>(const PlanKey&) const = default;
};

/// Bounded in entries and in bytes; the least recently used go first. A plan in use outlives its eviction.
class PlanCache {
 public:
  struct Statistics {
    std::int64_t entries = 0;
    std::int64_t bytes = 0;
    std::int64_t hits = 0;
    std::int64_t misses = 0;
  };

  /// By default, 256 plans in an eighth of the memory limit.
  PlanCache();
  PlanCache(std::int64_t mostEntries, std::int64_t mostBytes)
      : mostEntries_(mostEntries), mostBytes_(mostBytes) {}

  /// Plans are made and destroyed outside the cache's lock, so a slow planner holds up no other caller.
  std::shared_ptr<const CachedPlan> get(const PlanKey& key,
                                        const std::function<std::shared_ptr<const CachedPlan>()>& make);

  Statistics statistics() const;
  /// Drops the plans and zeroes the statistics.
  void clear();

 private:
  using Entries = std::list<std::pair<PlanKey, std::shared_ptr<const CachedPlan>>>;

  std::int64_t mostEntries_;
  std::int64_t mostBytes_;
  mutable std::mutex mutex_;
  Entries entries_;  // The most recently used first.
  std::map<PlanKey, Entries::iterator> index_;
  Statistics statistics_;
};

PlanCache& planCache();

}  // namespace td
