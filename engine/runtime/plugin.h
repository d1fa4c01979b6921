#pragma once

// What a plugin in this tree includes. It has the entry point of <tensordesk/plugin.h>, with the engine's own
// registries:
//
//   TD_PLUGIN(registries) { registries.formats.add({...}); }

#include "engine/device/device.h"
#include "engine/io/file_format.h"
#include "engine/live/sound.h"
#include "engine/operation/execution.h"
#include "engine/sdk/tensordesk/plugin.h"

namespace td {

struct Registries : tensordesk::Registry {
  td::Registry<Device>& devices = td::devices();
  FormatRegistry& formats = td::formats();
  OperationRegistry& operations = td::operations();
  td::Registry<SoundSystem>& sound = soundSystems();
  bool areUsed = false;
};

}  // namespace td

#define TD_PLUGIN(registries)                           \
  static void addToEngine(const td::Registries&);       \
  TENSORDESK_PLUGIN(registry) {                         \
    auto& all = static_cast<td::Registries&>(registry); \
    all.areUsed = true;                                 \
    addToEngine(all);                                   \
  }                                                     \
  static void addToEngine(const td::Registries& registries)
