#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace td::table {

/// Reserves room in huge pages. With an entry for each row of a narrow table, faults on small ones would take
/// a third of the time.
template <class Element>
void reserveMany(std::vector<Element>& elements, std::size_t count) {
  constexpr std::size_t hugePage = 2 << 20;
  elements.reserve(count);
  if (count * sizeof(Element) < 2 * hugePage) return;
  const std::size_t skipped = hugePage - reinterpret_cast<std::uintptr_t>(elements.data()) % hugePage;
  madvise(reinterpret_cast<char*>(elements.data()) + skipped, count * sizeof(Element) - skipped,
          MADV_HUGEPAGE);
}

}  // namespace td::table
