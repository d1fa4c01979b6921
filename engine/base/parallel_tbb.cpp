#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>

#include "engine/base/parallel.h"

namespace td {

int threadCount() {
  static const int count = tbb::info::default_concurrency();
  return count;
}

void parallelFor(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  if (count == 1) {
    body(0);
  } else {
    tbb::parallel_for(std::int64_t{0}, count, body);
  }
}

}  // namespace td
