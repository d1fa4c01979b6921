#pragma once

// The list of the kinds of plot. Each is in the folder of its name.

#include "engine/views/view_kind.h"

namespace td {

ViewKind lineKind();
ViewKind imageKind();
ViewKind scatterKind();
ViewKind histogramKind();
ViewKind tableKind();
ViewKind polarKind();

inline std::vector<ViewKind> listedKinds() {
  return {lineKind(), imageKind(), scatterKind(), histogramKind(), tableKind(), polarKind()};
}

}  // namespace td
