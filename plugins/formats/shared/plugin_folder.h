#pragma once

#include <dlfcn.h>

#include <filesystem>

namespace td {

/// A file in the folder of the plugin that this is compiled into.
inline std::filesystem::path besidePlugin(const char* name) {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&besidePlugin), &plugin);
  return std::filesystem::path(plugin.dli_fname).replace_filename(name);
}

}  // namespace td
