#include "engine/base/machine/library_folder.h"

#include <dlfcn.h>

namespace td {

std::filesystem::path libraryFolder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&libraryFolder), &library);
  return std::filesystem::canonical(library.dli_fname).parent_path();
}

}  // namespace td
