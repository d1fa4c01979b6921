#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// Writes a .pdf or an .html, with `changes` put over the workspace's own options for reports. It waits for
/// each step. One that has no result is stated in the report, and is a warning.
void saveReport(const Workspace& workspace, const std::filesystem::path& path, const Arguments& changes = {},
                const Progress& progress = {});

}  // namespace td
