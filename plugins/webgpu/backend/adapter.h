#pragma once

#include "engine/device/backend.h"
#include "plugins/webgpu/backend/handle.h"

namespace td::webgpu {

/// No adapter may ask for a coarser alignment of bindings.
inline constexpr std::int64_t bindingAlignment = 256;

/// The adapter's own, unless TENSORDESK_WEBGPU_LIMITS lowers them, as in "binding=65536,workgroups=100".
struct Limits {
  std::int64_t buffer;      ///< Bytes in one array.
  std::int64_t binding;     ///< Bytes of an array that one dispatch can see.
  std::int64_t workgroups;  ///< In one dispatch.
  std::int64_t storage;     ///< Bytes of workgroup memory.
};

/// The most capable adapter, with a real GPU before a software one.
struct Adapter {
  /// Throws UnsupportedError if there is none.
  Adapter();

  /// A device that enforces `limits`. Its errors go to the callbacks in `descriptor`.
  Handle<WGPUDeviceImpl> openDevice(WGPUDeviceDescriptor descriptor) const;

  Handle<WGPUInstanceImpl> instance;
  Handle<WGPUAdapterImpl> handle;
  Hardware hardware;
  bool sharesHostMemory = false;
  Limits limits{};
};

}  // namespace td::webgpu
