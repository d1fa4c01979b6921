#pragma once

#include <wgpu.h>

#include <memory>
#include <string>
#include <string_view>

namespace td::webgpu {

template <class Object>
using Handle = std::unique_ptr<Object, void (*)(Object*)>;

template <class Object>
Handle<Object> owned(Object* object, void (*release)(Object*)) {
  return {object, release};
}

inline WGPUStringView viewOf(std::string_view text) {
  return {text.data(), text.size()};
}

inline std::string textOf(WGPUStringView view) {
  if (!view.data) return {};
  return view.length == WGPU_STRLEN ? std::string(view.data) : std::string(view.data, view.length);
}

}  // namespace td::webgpu
