#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>

namespace td {

/// The one budget for host memory: by default, four fifths of what the machine or container has.
std::int64_t memoryLimit();
void setMemoryLimit(std::int64_t bytes);
std::int64_t memoryInUse();

/// Throws InputError if `bytes` could not fit even with nothing else in memory.
void requireWithinMemoryLimit(double bytes);

/// For a cache: until the result is dropped, `release` is asked for so many bytes before the budget refuses
/// them. It is called on whichever thread reserves, and must reserve nothing itself.
[[nodiscard]] std::shared_ptr<void> offerMemory(std::function<void(std::int64_t bytes)> release);

/// A share of the budget, held until destruction. Throws InputError if the budget lacks it.
class Reservation {
 public:
  explicit Reservation(std::int64_t bytes);
  ~Reservation();
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

 private:
  std::int64_t bytes_;
};

/// Uninitialised host memory, counted in the budget and aligned for any vector instruction.
class Buffer {
 public:
  explicit Buffer(std::int64_t bytes);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  template <class Element = std::byte>
  Element* data() const {
    return static_cast<Element*>(memory_);
  }

 private:
  Reservation reservation_;
  void* allocation_ = nullptr;
  void* memory_ = nullptr;
  std::size_t pooledBytes_ = 0;  // Zero unless it is from the page pool.
};

template <class Element>
constexpr std::int64_t bytesFor(std::int64_t count) {
  return count * static_cast<std::int64_t>(sizeof(Element));
}

}  // namespace td
