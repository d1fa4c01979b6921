#include "engine/cpu/blas.h"

#include <cblas.h>

#include <mutex>

namespace td {
namespace {

std::mutex mutex;
int users = 0;
int threadsBefore = 1;

}  // namespace

std::string blasVersion() {
  const std::string configuration = openblas_get_config();  // "OpenBLAS 0.3.21 NO_LAPACKE …"
  const auto afterVersion = configuration.find(' ', configuration.find(' ') + 1);
  return configuration.substr(0, afterVersion) + " (" + openblas_get_corename() + " kernels)";
}

SerialBlas::SerialBlas() {
  const std::scoped_lock lock(mutex);
  if (users++ > 0) return;
  threadsBefore = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::scoped_lock lock(mutex);
  if (--users == 0) openblas_set_num_threads(threadsBefore);
}

}  // namespace td
