#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// Writes a generated recording of a bearing with an outer-race fault to `folder`, opens it, and plots it
/// with its spectrum. Returns the two views.
std::pair<ViewId, ViewId> addExample(Workspace& workspace, const std::filesystem::path& folder,
                                     const Progress& progress);

}  // namespace td
