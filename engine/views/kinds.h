#pragma once

// The list of the kinds of plot. Each is in the folder of its name, or of the kind that it varies.

#include "engine/views/view_kind.h"

namespace td {

ViewKind lineKind();
ViewKind imageKind();
ViewKind scatterKind();
ViewKind histogramKind();
ViewKind tableKind();
ViewKind polarKind();
ViewKind stackedKind();
ViewKind barKind();
ViewKind contourKind();
ViewKind montageKind();

inline std::vector<ViewKind> listedKinds() {
  return {lineKind(),  imageKind(),   scatterKind(), histogramKind(), tableKind(),
          polarKind(), stackedKind(), barKind(),     contourKind(),   montageKind()};
}

}  // namespace td
