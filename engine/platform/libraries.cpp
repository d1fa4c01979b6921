#include "engine/platform/libraries.h"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

namespace td {

Library::Library(const std::filesystem::path& path)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)),
      failure_(handle_ ? "" : dlerror()) {}

void* Library::symbol(const char* name) const {
  return handle_ ? dlsym(handle_, name) : nullptr;
}

void* Library::requiredSymbol(const char* name) const {
  if (void* found = symbol(name)) return found;
  throw std::runtime_error("a library did not load: " + (handle_ ? dlerror() : failure_));
}

std::filesystem::path libraryFolder() {
  // Once, since the name may be relative to a working folder that changes.
  static const std::filesystem::path folder = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&libraryFolder), &library);
    return std::filesystem::canonical(library.dli_fname).parent_path();
  }();
  return folder;
}

std::filesystem::path pluginFolder() {
  return libraryFolder() / "tensordesk/plugins";
}

void useSystemsAlsaPlugins() {
  for (const char* folder :
       {"/usr/lib/x86_64-linux-gnu/alsa-lib", "/usr/lib64/alsa-lib", "/usr/lib/alsa-lib"}) {
    if (std::error_code error; std::filesystem::exists(folder, error)) setenv("ALSA_PLUGIN_DIR", folder, 0);
  }
}

}  // namespace td
