#pragma once

#include <cstdint>
#include <functional>

namespace td {

/// The number of cores that this process may use.
int coreCount();

/// Changes `threadCount` for work that starts afterwards. It is held between 1 and `coreCount`.
void setThreadCount(int count);

/// Runs `work`, for a thread that lasts no longer. See also withPrecedence.
void withoutPrecedence(const std::function<void()>& work);

/// What parallelFor does with more than one index.
void shareAmongThreads(std::int64_t count, const std::function<void(std::int64_t)>& body);

}  // namespace td
