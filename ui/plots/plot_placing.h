#pragma once

// Where plots stand among each other, as edits of their options.

#include "engine/workspace/workspace.h"

namespace td {

/// The views that are tiled on a tab, in their order.
std::vector<ViewId> tiledOn(const Document& document, const std::string& tab);
/// Whether that tab shows one plot at a time.
bool showsOnePlot(const Document& document, const std::string& tab);

void toggleMaximized(Workspace& workspace, ViewId id);
/// To that position among the plots on its tab, or as near as there is one.
void movePlot(Workspace& workspace, ViewId id, std::ptrdiff_t position);
/// Letters the plots on a tab from "a", or takes their letters away if all have one.
void toggleLetters(Workspace& workspace, const std::string& tab);

}  // namespace td
