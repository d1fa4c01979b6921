#include "engine/base/machine/wide_vectors.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

namespace td {

bool hasWideVectors() {
  static const bool wide = [] {
    const char* wish = std::getenv("TENSORDESK_VECTORS");
    if (wish && std::string_view(wish) == "plain") hwy::DisableTargets(HWY_AVX2);
    return (hwy::SupportedTargets() & HWY_AVX2) != 0;
  }();
  return wide;
}

}  // namespace td
