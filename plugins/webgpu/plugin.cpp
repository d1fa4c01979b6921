#include "engine/runtime/plugin.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "plugins/webgpu/entry.h"

namespace td::webgpu {
namespace {

#ifdef TD_WEBGPU_BUILT
constexpr bool built = true;
#else
constexpr bool built = false;
#endif

std::unique_ptr<Backend> openBackend(const std::filesystem::path& path) {
  if (!built)
    throw UnsupportedError("not built; install micromamba, mamba or conda, and run installer/run.sh again");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* entry = library ? dlsym(library, "tensordesk_open_webgpu") : nullptr;
  if (!entry) throw UnsupportedError("its library did not load: {}", dlerror());
  std::unique_ptr<Backend> backend;
  reinterpret_cast<decltype(&tensordesk_open_webgpu)>(entry)(backend);
  return backend;
}

std::filesystem::path backendPath() {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&backendPath), &plugin);
  return std::filesystem::absolute(plugin.dli_fname).parent_path() / "webgpu" / "backend.so";
}

/// Mesa's layer that puts the display's GPU first prints errors where there is no desktop session.
/// This is done at start-up, since changing the environment is unsafe once our threads run.
void silenceDeviceSelection() {
  const char* session = std::getenv("XDG_RUNTIME_DIR");
  const bool chosen = std::getenv("MESA_VK_DEVICE_SELECT") || std::getenv("DRI_PRIME");
  if (built && !chosen && (!session || session[0] != '/')) setenv("NODEVICE_SELECT", "1", 0);
}

}  // namespace
}  // namespace td::webgpu

TD_PLUGIN(registries) {
  using namespace td::webgpu;
  silenceDeviceSelection();
  registries.devices.add(std::make_unique<td::Device>(deviceName,
                                                      "wgpu-native on Vulkan, in single precision",
                                                      [path = backendPath()] { return openBackend(path); }));
}
