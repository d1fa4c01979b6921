#include "engine/base/machine/openblas.h"

#include <dlfcn.h>

#include "engine/base/error.h"
#include "engine/base/machine/library_folder.h"

namespace td {
namespace {

void* symbolIn(void* library, const char* name) {
  void* symbol = library ? dlsym(library, name) : nullptr;
  if (!symbol) throw FileError("OpenBLAS is not installed whole: {}", dlerror());
  return symbol;
}

}  // namespace

void* openBlasSymbol(const char* name) {
  static void* const library = [] {
    void* opened =
        dlopen((libraryFolder() / "tensordesk/libscipy_openblas.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
    reinterpret_cast<void (*)(int)>(symbolIn(opened, "scipy_openblas_set_num_threads"))(1);
    return opened;
  }();
  return symbolIn(library, name);
}

std::string blasVersion() {
  const std::string configuration = TD_OPENBLAS(openblas_get_config)();  // "OpenBLAS 0.3.34 DYNAMIC_ARCH …"
  const auto afterVersion = configuration.find(' ', configuration.find(' ') + 1);
  return configuration.substr(0, afterVersion) + " (" + TD_OPENBLAS(openblas_get_corename)() + " kernels)";
}

}  // namespace td
