#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/base/registry.h"
#include "engine/device/backend.h"

namespace td {

/// A place to compute. Its backend, and so its vendor's libraries, load when first asked for.
class Device {
 public:
  /// `open` throws Error to say why the device cannot be used.
  Device(std::string deviceName, std::string text, std::function<std::unique_ptr<Backend>()> open);

  /// Throws UnsupportedError with the reason.
  const Backend& backend() const;
  /// Empty if the device can be used.
  const std::string& whyUnavailable() const;

  const std::string name;
  const std::string description;

 private:
  std::function<std::unique_ptr<Backend>()> open_;
  mutable std::once_flag opened_;
  mutable std::unique_ptr<Backend> backend_;
  mutable std::string failure_;
  mutable int forksAtOpening_ = 0;
};

Registry<Device>& devices();

/// The names of those that can be used, "cpu" first.
std::vector<std::string> usableDevices();

/// Throws UnsupportedError, naming the devices that can be used.
const Backend& backendNamed(const std::string& name);

/// `array` in host memory, from its device or its file.
Array onHost(const Array& array, const Progress& progress = {});

}  // namespace td
