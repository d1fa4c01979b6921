#include "engine/runtime/plugin.h"

#include "plugins/formats/samples/samples.h"

TD_PLUGIN(registries) {
  registries.formats.add(td::samples::rawFormat());
  registries.formats.add(td::samples::sigmfFormat());
}
