#pragma once

#include <cstdint>
#include <list>
#include <mutex>

#include "plugins/webgpu/backend/handle.h"

namespace td::webgpu {

/// Buffers that no array uses. One can be taken while earlier work on it is still queued, since the queue
/// keeps its order. The pool has a lock of its own, so that dropping an array never waits for the GPU.
class BufferPool {
 public:
  struct Entry {
    Handle<WGPUBufferImpl> buffer;
    std::int64_t bytes;
  };

  /// Null if there is none of that size.
  Handle<WGPUBufferImpl> take(std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->bytes != bytes) continue;
      auto buffer = std::move(entry->buffer);
      bytes_ -= bytes;
      entries_.erase(entry);
      return buffer;
    }
    return {nullptr, wgpuBufferRelease};
  }

  void add(Entry entry) {
    const std::scoped_lock lock(mutex_);
    if (entry.bytes > mostBytes) return;
    bytes_ += entry.bytes;
    entries_.push_front(std::move(entry));
    for (; bytes_ > mostBytes || entries_.size() > mostEntries; entries_.pop_back())
      bytes_ -= entries_.back().bytes;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    entries_.clear();
    bytes_ = 0;
  }

 private:
  static constexpr std::int64_t mostBytes = 1 << 29;
  static constexpr std::size_t mostEntries = 256;

  std::mutex mutex_;
  std::list<Entry> entries_;  // The most recent first.
  std::int64_t bytes_ = 0;
};

}  // namespace td::webgpu
