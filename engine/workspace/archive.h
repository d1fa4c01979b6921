#pragma once

#include "engine/workspace/manifest.h"

namespace td {

inline constexpr const char* workspaceExtension = ".tdesk";

/// Writes a .tdesk file, atomically. With `embed`, it holds the arrays of source files as well.
void writeWorkspace(const std::filesystem::path& path, const SavedWorkspace& workspace, bool embed,
                    const Progress& progress);

/// Reads the linked files too, or else those in `inputs`: see Workspace::restore. Throws FileError, or
/// UnsupportedError for a newer format.
SavedWorkspace readWorkspace(const std::filesystem::path& path, const Progress& progress,
                             const Value::Map& inputs = {});

}  // namespace td
