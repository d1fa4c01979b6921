#include "engine/runtime/plugin.h"

#include "plugins/formats/hdf5/hdf5_format.h"

namespace {

td::Likeness likenessOf(std::string_view opening) {
  // The signature may follow a block of the user's, and in MATLAB's files it does.
  for (const std::size_t place : {0, 512, 1024, 2048}) {
    if (place < opening.size() && opening.substr(place).starts_with("\x89HDF\r\n\x1a\n"))
      return opening.starts_with("MATLAB ") ? td::Likeness::possible : td::Likeness::certain;
  }
  return td::Likeness::none;
}

}  // namespace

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
                   "Whether to apply a stated scale and offset, and turn missing values into NaN.",
                   {},
                   {true, false}},
                  {"dates", "Dates", boolean,
                   "Whether an axis of dates counts from its first, which becomes start_time.", true}},
      .read = td::hdf5::read,
      .write = td::hdf5::write,
      .writeSeveral = td::hdf5::writeSeveral,
      .linked = td::hdf5::linkedFiles,
      .likeness = likenessOf,
  });
}
