#pragma once

#include <cmath>
#include <cstdint>

/// Marks code that a GPU's compiler builds too.
#ifdef __CUDACC__
#define TD_ANYWHERE __host__ __device__
#else
#define TD_ANYWHERE
#endif

namespace td {

/// One row of Backend::descend, shared so that every device stops at the same point.
template <class Real>
TD_ANYWHERE void descendRow(const Real* gram, const Real* target, Real* values, std::int64_t rank) {
  constexpr int mostSweeps = 100;
  double firstChange = 0;
  for (int sweep = 0; sweep < mostSweeps; ++sweep) {
    double change = 0;
    for (std::int64_t index = 0; index < rank; ++index) {
      const Real* line = gram + index * rank;
      if (line[index] <= 0) continue;
      Real reached = 0;
      for (std::int64_t other = 0; other < rank; ++other) reached += line[other] * values[other];
      const Real free = values[index] + (target[index] - reached) / line[index];
      const Real next = free < 0 ? 0 : free;
      change += std::abs(next - values[index]);
      values[index] = next;
    }
    if (sweep == 0) firstChange = change;
    if (change <= 1e-3 * firstChange) break;
  }
}

}  // namespace td
