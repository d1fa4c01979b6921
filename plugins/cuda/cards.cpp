#include "plugins/cuda/cards.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "engine/base/text.h"
#include "plugins/cuda/entry.h"

/// The driver's CUresult, so that its functions are called by their own type.
enum cudaError_enum : unsigned;

namespace td::cuda {
namespace {

namespace fs = std::filesystem;

// From cuda.h, which this file must build without.
constexpr unsigned stubLibrary = 34;
constexpr unsigned noDevice = 100;

/// Asking the driver would add as much as a second to every start.
int cardsToList() {
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES"))
    return 1 + static_cast<int>(std::ranges::count(std::string_view(visible), ','));
  std::error_code error;
  return std::max(
      1, static_cast<int>(std::distance(fs::directory_iterator("/proc/driver/nvidia/gpus", error), {})));
}

template <class Function>
Function* symbolIn(void* library, const char* name) {
  if (void* found = dlsym(library, name)) return reinterpret_cast<Function*>(found);
  throw UnsupportedError("{}", dlerror());
}

void requireCard(const std::string& driverName, int card) {
  void* driver = dlopen(driverName.c_str(), RTLD_NOW | RTLD_LOCAL);
  const unsigned status =
      driver ? unsigned{symbolIn<cudaError_enum(unsigned)>(driver, "cuInit")(0)} : stubLibrary;
  if (status == stubLibrary) throw UnsupportedError("no NVIDIA driver");
  if (status == noDevice) throw UnsupportedError("no NVIDIA card");
  int count = 0;
  if (const unsigned failure =
          status != 0 ? status : unsigned{symbolIn<cudaError_enum(int*)>(driver, "cuDeviceGetCount")(&count)})
    throw UnsupportedError("the NVIDIA driver did not start, with error {}", failure);
  if (card >= count) throw UnsupportedError("the driver shows {}", counted(count, "card"));
}

std::unique_ptr<Backend> open(const Installation& installation, const std::string& name, int card) {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&cardsToList), &plugin);
  const fs::path path = fs::path(plugin.dli_fname).parent_path() / ".." / installation.backend;
  if (std::error_code error; !fs::exists(path, error))
    throw UnsupportedError("not built; install tensordesk-cuda, or the CUDA 13 toolkit and build again");
  requireCard(installation.driver, card);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) throw UnsupportedError("{}", dlerror());
  return std::unique_ptr<Backend>(symbolIn<decltype(tensordesk_cuda_backend)>(
      library, "tensordesk_cuda_backend")(name.c_str(), card, installation.software));
}

}  // namespace

void addCards(Registry<Device>& devices, const Installation& installation) {
  for (int card = 0, count = cardsToList(); card < count; ++card) {
    const std::string name = card == 0 ? installation.name : fmt::format("{}:{}", installation.name, card);
    devices.add(std::make_unique<Device>(name, installation.description,
                                         [=] { return open(installation, name, card); }));
  }
}

}  // namespace td::cuda
