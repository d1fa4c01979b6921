#pragma once

#include <memory>

#include "engine/device/backend.h"

namespace td::webgpu {

inline constexpr const char* deviceName = "webgpu";

/// What the backend's library exports. Throws Error to say why the device cannot be used.
extern "C" void tensordesk_open_webgpu(std::unique_ptr<Backend>& backend);

}  // namespace td::webgpu
