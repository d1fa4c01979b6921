#include "engine/cpu/linalg/blas.h"

#include <cblas.h>

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>
#include <string_view>

namespace td {
namespace {

std::mutex mutex;
int users = 0;
int threadsBefore = 1;

}  // namespace

void matchBlasToProcessor() {
#ifdef __x86_64__
  constexpr const char* choice = "OPENBLAS_CORETYPE";
  if (std::getenv(choice) || std::string_view(openblas_get_corename()) != "Prescott") return;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  // Only a build with kernels for several processors has these two.
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(openblas_get_corename), &library) == 0) return;
  void* handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle) return;
  const auto forget = reinterpret_cast<void (*)()>(dlsym(handle, "gotoblas_dynamic_quit"));
  const auto choose = reinterpret_cast<void (*)()>(dlsym(handle, "gotoblas_dynamic_init"));
  if (forget && choose) {
    const bool wide = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
    setenv(choice, wide ? "SkylakeX" : "Haswell", 1);
    forget();
    choose();
    unsetenv(choice);
  }
  dlclose(handle);
#endif
}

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
