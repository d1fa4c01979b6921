#pragma once

#include "engine/workspace/storage/manifest.h"

namespace td {

inline constexpr const char* workspaceExtension = ".tdesk";

struct Written {
  std::string digest;  ///< As the file's fingerprint has it.
  /// The data of the steps that `embed` stored for the first time, which now depend on no source file.
  std::map<StepId, Tensor> newlyEmbedded = {};
};

/// Writes a .tdesk file, atomically. With `embed`, it holds the arrays of source files as well. Of a linked
/// file that is away it keeps a spare copy, or else warns. `approve` is as for writeAtomically.
Written writeWorkspace(const std::filesystem::path& path, const SavedWorkspace& workspace, bool embed,
                       const Progress& progress, const std::function<void()>& approve = {});

/// Reads the linked files too, or else those in `inputs`: see Workspace::restore. Throws FileError, or
/// UnsupportedError for a newer format.
SavedWorkspace readWorkspace(const std::filesystem::path& path, const Progress& progress,
                             const Value::Map& inputs = {});

/// What a saved workspace does with the data of its step `input`. It reads no data.
struct Analysis {
  std::string text;  ///< The same for two files that would give the same results and reports.
  std::vector<std::string> places = {};  ///< Wherever its steps may find their files.
};
Analysis analysisIn(const std::filesystem::path& path, const std::string& input);

}  // namespace td
