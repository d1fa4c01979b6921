#include "engine/runtime/plugin.h"

#include "plugins/formats/tiff/tiff_format.h"

TD_PLUGIN(registries) {
  registries.formats.add({
      .name = "TIFF",
      .extensions = {".tif", ".tiff", ".btf"},
      .options =
          {{"unpack", "Apply palette and calibration", td::ParameterType::boolean,
            "Whether samples become a palette's colours, ImageJ's calibrated values, and NaN for no data.",
            true}},
      .read = td::tiff::read,
      .write = td::tiff::write,
      .likeness =
          [](std::string_view opening) {
            using namespace std::string_view_literals;
            return opening.starts_with("II*\0"sv) || opening.starts_with("MM\0*"sv) ? td::Likeness::certain
                                                                                    : td::Likeness::none;
          },
  });
}
