#include "engine/runtime/plugin.h"

#include "plugins/formats/tiff/tiff_format.h"

TD_PLUGIN(registries) {
  registries.formats.add({
      .name = "TIFF",
      .extensions = {".tif", ".tiff", ".btf"},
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
