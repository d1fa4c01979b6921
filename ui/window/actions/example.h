#pragma once

#include "engine/workspace/workspace.h"

namespace td {

struct Example {
  const char* name;
  const char* icon;
  const char* summary;
  /// Writes generated data to a folder, opens it, and adds a short analysis.
  std::function<void(Workspace&, const std::filesystem::path& folder, const Progress&)> add;
};

/// Vibration, fluorescence and imaging.
const std::vector<Example>& examples();

/// Writes a generated recording of a bearing with an outer-race fault to `folder`, opens it, and plots it
/// with its spectrum. Returns the two views.
std::pair<ViewId, ViewId> addVibrationExample(Workspace& workspace, const std::filesystem::path& folder,
                                              const Progress& progress);

}  // namespace td
