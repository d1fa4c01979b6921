#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>
#include <vector>

namespace td::table {

/// Gives the system `advice` on the whole pages within `numbers`.
inline void advise(std::span<double> numbers, int advice) {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(numbers.data()) % page;
  if (numbers.size_bytes() < skipped + page) return;
  madvise(reinterpret_cast<char*>(numbers.data()) + skipped, (numbers.size_bytes() - skipped) / page * page,
          advice);
}

/// Many are held in huge pages, since faults on small ones would take a third of the time of reading.
inline std::vector<double> filledWith(double value, std::size_t count) {
  std::vector<double> numbers;
  numbers.reserve(count);
  if (count >= 1 << 19) advise({numbers.data(), count}, MADV_HUGEPAGE);
  numbers.resize(count, value);
  return numbers;
}

/// Hands the memory of numbers that are no longer needed back to the system, which freeing need not do.
inline void release(std::span<double> numbers) {
  advise(numbers, MADV_DONTNEED);
}

}  // namespace td::table
