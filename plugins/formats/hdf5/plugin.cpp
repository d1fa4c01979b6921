#include "engine/runtime/plugin.h"

#include "plugins/formats/hdf5/hdf5_format.h"

TD_PLUGIN(registries) {
  using enum td::ParameterType;
  registries.formats.add({
      .name = "HDF5",
      .extensions = {".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4", ".nxs", ".nx5", ".hspy"},
      .options = {{"follow_links", "Follow links", boolean,
                   "Whether to read other files that this one names.", false},
                  {"unpack",
                   "Unpack",
                   choice,
                   "Whether to apply scale_factor and add_offset, and turn fill values into NaN.",
                   {},
                   {true, false}}},
      .read = td::hdf5::read,
      .write = td::hdf5::write,
      .linked = td::hdf5::linkedFiles,
      .likeness =
          [](std::string_view opening) {
            return opening.starts_with("\x89HDF\r\n\x1a\n") ? td::Likeness::certain : td::Likeness::none;
          },
  });
}
