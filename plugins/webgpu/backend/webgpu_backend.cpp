#include "plugins/webgpu/backend/webgpu_backend.h"

#include "plugins/webgpu/entry.h"

namespace td::webgpu {

WebGpuBackend::WebGpuBackend() : Backend(deviceName) {}

bool WebGpuBackend::supports(DType type) const {
  return type == kernelType(type) && realType(type) != DType::float64;
}

void WebGpuBackend::refuseFactorization() const {
  throw UnsupportedError("{} has no factorizations or solves; use device=\"{}\"", name(), hostDevice);
}

void tensordesk_open_webgpu(std::unique_ptr<Backend>& backend) {
  backend = std::make_unique<WebGpuBackend>();
}

}  // namespace td::webgpu
