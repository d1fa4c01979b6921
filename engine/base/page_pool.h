#pragma once

#include <cstddef>

namespace td {

/// A result is written once, so the page faults of fresh memory can cost more than computing it. Large
/// buffers therefore pass their pages on to the next of about their size.
struct Pages {
  void* start = nullptr;
  std::size_t bytes = 0;
};

/// At least `bytes`, or none if the system refuses.
Pages takePages(std::size_t bytes);
/// The pool keeps no more than `mostIdleBytes`, and the system may reclaim even those.
void returnPages(Pages pages, std::size_t mostIdleBytes);

}  // namespace td
