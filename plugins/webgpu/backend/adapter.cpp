#include "plugins/webgpu/backend/adapter.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <sstream>

namespace td::webgpu {
namespace {

Handle<WGPUInstanceImpl> createInstance() {
  // Without OpenGL, whose start-up prints warnings where there is no display.
  const WGPUInstanceExtras extras{.chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
                                  .backends = WGPUInstanceBackend_Vulkan,
                                  .flags = WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  auto instance = owned(wgpuCreateInstance(&descriptor), wgpuInstanceRelease);
  if (!instance) throw UnsupportedError("wgpu-native did not start");
  return instance;
}

std::pair<WGPUAdapterType, std::string> identify(WGPUAdapter adapter) {
  WGPUAdapterInfo info{};
  wgpuAdapterGetInfo(adapter, &info);
  std::pair identity(info.adapterType, textOf(info.device));
  wgpuAdapterInfoFreeMembers(info);
  return identity;
}

Handle<WGPUAdapterImpl> bestAdapter(WGPUInstance instance) {
  std::vector<WGPUAdapter> found(wgpuInstanceEnumerateAdapters(instance, nullptr, nullptr));
  if (found.empty()) throw UnsupportedError("no Vulkan driver with a usable GPU was found");
  wgpuInstanceEnumerateAdapters(instance, nullptr, found.data());
  std::vector<Handle<WGPUAdapterImpl>> adapters;
  adapters.reserve(found.size());
  for (WGPUAdapter adapter : found) adapters.push_back(owned(adapter, wgpuAdapterRelease));

  static constexpr std::array preference{WGPUAdapterType_DiscreteGPU, WGPUAdapterType_IntegratedGPU,
                                         WGPUAdapterType_Unknown, WGPUAdapterType_CPU};
  return std::move(*std::ranges::min_element(adapters, {}, [](const auto& adapter) {
    return std::ranges::find(preference, identify(adapter.get()).first);
  }));
}

WGPULimits limitsOf(WGPUAdapter adapter) {
  WGPULimits limits{};
  if (wgpuAdapterGetLimits(adapter, &limits) != WGPUStatus_Success)
    throw UnsupportedError("the adapter does not tell its limits");
  return limits;
}

void lower(Limits& limits, const char* settings) {
  struct Setting {
    std::string_view name;
    std::int64_t& value;
    std::int64_t least;  // What the smallest piece of work needs.
  };
  const std::array<Setting, 4> known{{{"buffer=", limits.buffer, 1 << 16},
                                      {"binding=", limits.binding, 1 << 15},
                                      {"workgroups=", limits.workgroups, 1},
                                      {"storage=", limits.storage, 1 << 14}}};
  std::istringstream entries(settings);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const auto setting =
        std::ranges::find_if(known, [&](const Setting& each) { return entry.starts_with(each.name); });
    const char* end = entry.data() + entry.size();
    std::int64_t value = 0;
    if (setting == known.end() ||
        std::from_chars(entry.data() + setting->name.size(), end, value).ptr != end ||
        value < setting->least) {
      throw InputError(
          "TENSORDESK_WEBGPU_LIMITS has \"{}\"; it takes buffer=65536, binding=32768, workgroups=1 and "
          "storage=16384, or more",
          entry);
    }
    setting->value = std::min(setting->value, value);
  }
}

}  // namespace

Adapter::Adapter() : instance(createInstance()), handle(bestAdapter(instance.get())) {
  const auto [type, model] = identify(handle.get());
  hardware = {.model = model, .software = type == WGPUAdapterType_CPU};
  sharesHostMemory = hardware.software || type == WGPUAdapterType_IntegratedGPU;

  const WGPULimits offered = limitsOf(handle.get());
  if (offered.maxComputeInvocationsPerWorkgroup < 256 || offered.maxComputeWorkgroupSizeX < 256)
    throw UnsupportedError("{} has no workgroups of 256 threads", model);
  // Shaders count elements and threads in 32 bits.
  const auto capped = [](std::uint64_t value, std::uint64_t most) {
    return static_cast<std::int64_t>(std::min(value, most));
  };
  limits = {.buffer = capped(offered.maxBufferSize, 1ULL << 32),
            .binding = capped(offered.maxStorageBufferBindingSize, 1ULL << 30),
            .workgroups = capped(offered.maxComputeWorkgroupsPerDimension, 65535),
            .storage = offered.maxComputeWorkgroupStorageSize};
  if (const char* settings = std::getenv("TENSORDESK_WEBGPU_LIMITS")) lower(limits, settings);
  limits.buffer -= limits.buffer % bindingAlignment;
  limits.binding = std::min(limits.binding, limits.buffer);
}

Handle<WGPUDeviceImpl> Adapter::openDevice(WGPUDeviceDescriptor descriptor) const {
  WGPULimits required = limitsOf(handle.get());
  required.maxBufferSize = limits.buffer;
  required.maxStorageBufferBindingSize = limits.binding;
  required.maxComputeWorkgroupsPerDimension = limits.workgroups;
  required.maxComputeWorkgroupStorageSize = limits.storage;
  descriptor.requiredLimits = &required;

  WGPUDevice device = nullptr;
  std::string reason;
  const auto receive = [](WGPURequestDeviceStatus, WGPUDevice made, WGPUStringView message, void* result,
                          void* text) {
    *static_cast<WGPUDevice*>(result) = made;
    *static_cast<std::string*>(text) = textOf(message);
  };
  // wgpu-native answers before this returns.
  wgpuAdapterRequestDevice(handle.get(), &descriptor,
                           {.mode = WGPUCallbackMode_AllowSpontaneous,
                            .callback = receive,
                            .userdata1 = static_cast<void*>(&device),
                            .userdata2 = &reason});
  if (!device) throw UnsupportedError("{} did not open: {}", hardware.model, reason);
  return owned(device, wgpuDeviceRelease);
}

}  // namespace td::webgpu
