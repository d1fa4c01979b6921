#pragma once

// What a plugin in this tree includes; others use <tensordesk/plugin.h>. It defines one entry point:
//
//   TD_PLUGIN(registries) { registries.formats.add({...}); }

#include "engine/device/device.h"
#include "engine/io/file_format.h"
#include "engine/operation/execution.h"

namespace td {

struct Registries {
  Registry<Device>& devices;
  FormatRegistry& formats;
  OperationRegistry& operations;
};

}  // namespace td

// The version is in the name, so a plugin that was built for another one is never called.
#define TD_PLUGIN_ENTRY_NAME "tensordesk_plugin_v1"
#define TD_PLUGIN(registries)                                                  \
  extern "C" __attribute__((visibility("default"))) void tensordesk_plugin_v1( \
      const td::Registries& registries)
