#pragma once

#include <cstdint>
#include <functional>

namespace td {

/// The one thread budget, which FFTW, BLAS and our own kernels share.
int threadCount();

/// Calls `body` for each index below `count`, on the caller's thread and any that are free.
/// It may nest, and rethrows the first exception.
void parallelFor(std::int64_t count, const std::function<void(std::int64_t)>& body);

/// Runs `work`, whose loops get the shared workers before those of any other thread.
void withPrecedence(const std::function<void()>& work);

/// Runs `work`, whose loops stay on this thread.
void withoutHelpers(const std::function<void()>& work);

constexpr std::int64_t divideRoundingUp(std::int64_t count, std::int64_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

}  // namespace td
