#pragma once

// A workspace as the plain data of a .tdesk file, which docs/workspaces.md describes.

#include "engine/workspace/document.h"

namespace td {

inline constexpr std::int64_t workspaceFormatVersion = 2;

struct SavedWorkspace {
  Document document;
  Value::Map layout = {};                         ///< The window's own. The engine only keeps it.
  std::int64_t version = workspaceFormatVersion;  ///< Of the file that it was read from.
};

/// The entry for `key` in a dictionary. Throws InputError if there is none.
const Value& required(const Value& map, const std::string& key);

/// Type, axes, unit and attributes as plain data, and back. The device is left to the caller.
Value::Map descriptionEntry(const Description& data);
Description descriptionIn(const Value& entry);

struct StoredArray {
  std::string member = {};  ///< Its name in the archive. Empty if the link is all there is.
  bool embedded = false;    ///< It takes the place of the step's file, and is not only a spare.
};

/// `store` may put the data of a step in the archive. Links are relative to `folder`.
Value manifestOf(const SavedWorkspace& workspace, const std::filesystem::path& folder,
                 const std::function<StoredArray(StepId, const Step&, const Tensor&)>& store);

/// A file is looked for where it lay from the workspace, where it lay on the disk, and beside the workspace.
inline std::array<std::filesystem::path, 3> placesOf(const std::filesystem::path& path,
                                                     const std::string& link,
                                                     const std::filesystem::path& folder) {
  return {(folder / link).lexically_normal(), path, folder / path.filename()};
}

/// Where the data of a manifest's steps come from.
struct ManifestSources {
  std::filesystem::path folder;
  std::function<Array(const std::string& member, const Description& expected)> array;
  /// The step with what its linked file holds.
  std::function<Step(const Step&)> file;
  /// The steps with these names are left without data, for the caller to give them other.
  Value::Map replaced = {};
};

/// Steps and views are numbered from 1. A step whose file or operation is missing is kept, and says so.
/// Throws InputError for a damaged manifest, and UnsupportedError for a newer one.
SavedWorkspace workspaceFrom(Value manifest, const ManifestSources& sources);

}  // namespace td
