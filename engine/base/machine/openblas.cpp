#include "engine/base/machine/openblas.h"

#include "engine/base/error.h"
#include "engine/platform/libraries.h"

namespace td {

void* openBlasSymbol(const char* name) {
  static const Library* const library = [] {
    const auto* opened = new Library(libraryFolder() / "tensordesk/libscipy_openblas.so");
    if (!opened->failure().empty()) throw FileError("OpenBLAS is not installed whole: {}", opened->failure());
    opened->required<void(int)>("scipy_openblas_set_num_threads")(1);
    return opened;
  }();
  return library->required<void>(name);
}

std::string blasVersion() {
  const std::string configuration = TD_OPENBLAS(openblas_get_config)();  // "OpenBLAS 0.3.34 DYNAMIC_ARCH …"
  const auto afterVersion = configuration.find(' ', configuration.find(' ') + 1);
  return configuration.substr(0, afterVersion) + " (" + TD_OPENBLAS(openblas_get_corename)() + " kernels)";
}

}  // namespace td
