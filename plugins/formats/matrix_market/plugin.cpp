#include "engine/runtime/plugin.h"

#include "engine/base/text.h"
#include "plugins/formats/matrix_market/reader.h"

TD_PLUGIN(registries) {
  registries.formats.add({
      .name = "Matrix Market",
      .extensions = {".mtx", ".mm"},
      .read = td::readMatrixMarket,
      .likeness =
          [](std::string_view opening) {
            return td::lowerCase(opening).starts_with(td::matrixMarketBanner) ? td::Likeness::certain
                                                                              : td::Likeness::none;
          },
  });
}
