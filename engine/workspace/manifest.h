#pragma once

// A workspace as the plain data of a .tdesk file, which docs/workspaces.md describes.

#include "engine/workspace/document.h"

namespace td {

inline constexpr std::int64_t workspaceFormatVersion = 1;

struct SavedWorkspace {
  Document document;
  Value::Map layout = {};  ///< The window's own. The engine only keeps it.
};

/// Type, axes, unit and attributes as plain data, and back. The device is left to the caller.
Value::Map descriptionEntry(const Description& data);
Description descriptionIn(const Value& entry);

/// `store` puts an array in the archive, and returns its name there. Links are relative to `folder`.
Value manifestOf(const SavedWorkspace& workspace, const std::filesystem::path& folder, bool embed,
                 const std::function<std::string(const Tensor&)>& store);

/// Where the data of a manifest's steps come from.
struct ManifestSources {
  std::filesystem::path folder;
  std::function<Array(const std::string& member, const Description& expected)> array;
  /// A step that reads a linked file.
  std::function<Step(const Arguments&)> file;
  /// The steps with these names are left without data, for the caller to give them other.
  Value::Map replaced = {};
};

/// Steps and views are numbered from 1. A step whose file or operation is missing is kept, and says so.
/// Throws InputError for a damaged manifest, and UnsupportedError for a newer one.
SavedWorkspace workspaceFrom(const Value& manifest, const ManifestSources& sources);

}  // namespace td
