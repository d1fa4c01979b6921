#include "engine/base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace td {
namespace {

std::int64_t installedMemory() {
  const std::int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::int64_t container = 0;  // The file holds "max" where there is no limit.
  std::ifstream("/sys/fs/cgroup/memory.max") >> container;
  return container > 0 ? std::min(physical, container) : physical;
}

std::atomic<std::int64_t> limit = installedMemory() / 5 * 4;
std::atomic<std::int64_t> inUse = 0;

}  // namespace

std::int64_t memoryLimit() {
  return limit;
}

void setMemoryLimit(std::int64_t bytes) {
  limit = bytes;
}

std::int64_t memoryInUse() {
  return inUse;
}

void requireWithinMemoryLimit(double bytes) {
  const auto allowed = static_cast<double>(limit);
  if (bytes > allowed) {
    throw InputError("this needs {} of memory, and the limit is {}; use a smaller size or a slice",
                     byteText(bytes), byteText(allowed));
  }
}

Reservation::Reservation(std::int64_t bytes) : bytes_(bytes) {
  requireWithinMemoryLimit(static_cast<double>(bytes));
  const std::int64_t before = inUse.fetch_add(bytes);
  if (before + bytes > limit) {
    inUse -= bytes;
    throw InputError("this needs {} more memory, and {} of {} is in use; remove a step or use a slice",
                     byteText(static_cast<double>(bytes)), byteText(static_cast<double>(before)),
                     byteText(static_cast<double>(limit)));
  }
}

Reservation::~Reservation() {
  inUse -= bytes_;
}

Buffer::Buffer(std::int64_t bytes) : reservation_(bytes) {
  constexpr std::size_t cacheLine = 64;
  constexpr std::size_t hugePage = std::size_t{2} << 20;
  const auto size = std::max<std::size_t>(bytes, 1);
  const bool large = size >= 2 * hugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? hugePage : cacheLine, size) != 0) {
    throw InputError("the system refused {} of memory", byteText(static_cast<double>(bytes)));
  }
  memory_.reset(memory);
  // A fresh result is written once, so page faults are a large part of its cost.
  if (large) madvise(memory, size, MADV_HUGEPAGE);
}

}  // namespace td
