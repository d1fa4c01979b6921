#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/base/error.h"

namespace td {

/// Things with a `name`, in the order of their arrival. Nothing is ever freed, so pointers stay valid.
template <class Entry>
class Registry {
 public:
  void add(std::unique_ptr<Entry> entry) {
    const std::scoped_lock lock(mutex_);
    if (findLocked(entry->name)) throw InputError("\"{}\" is registered already", entry->name);
    entries_.push_back(std::move(entry));
  }
  void add(Entry entry) { add(std::make_unique<Entry>(std::move(entry))); }

  /// Adds it, or puts it in the place of its namesake.
  void replace(Entry entry) {
    const std::scoped_lock lock(mutex_);
    const auto place = std::ranges::find(entries_, entry.name, &Entry::name);
    auto& slot = place == entries_.end() ? entries_.emplace_back() : *place;
    replaced_.push_back(std::exchange(slot, std::make_unique<Entry>(std::move(entry))));
  }
  /// Changes whenever `all` does.
  std::size_t revision() const {
    const std::scoped_lock lock(mutex_);
    return entries_.size() + replaced_.size();
  }

  const Entry* find(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    return findLocked(name);
  }

  std::vector<const Entry*> all() const {
    const std::scoped_lock lock(mutex_);
    std::vector<const Entry*> entries;
    entries.reserve(entries_.size());
    for (const auto& entry : entries_) entries.push_back(entry.get());
    return entries;
  }

 private:
  const Entry* findLocked(const std::string& name) const {
    for (const auto& entry : entries_) {
      if (entry->name == name) return entry.get();
    }
    return nullptr;
  }

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Entry>> entries_;
  std::vector<std::unique_ptr<Entry>> replaced_;
};

/// A process-wide object that is never destroyed, since abandoned jobs may use it while the process exits.
/// Call it from one source file per type, so that every library sees the same object.
template <class Type>
Type& immortal() {
  static auto* const instance = new Type;
  return *instance;
}

}  // namespace td
