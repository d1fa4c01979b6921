#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// Puts a copy of the workspace in `folder`, with the Python operations that it uses, where a cluster's
/// workers can read them too. Returns the arguments with which `tensordesk` runs it and reports in JSON, but
/// for `--input`.
std::vector<std::string> prepareBatch(const Workspace& workspace, const std::filesystem::path& folder,
                                      const Progress& progress);

}  // namespace td
