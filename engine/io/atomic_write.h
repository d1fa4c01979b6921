#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace td {

/// `write` fills a temporary file, which then takes the place of `path` in one move. A failure, a full disk
/// or a kill leaves any earlier file whole. `approve` runs just before the move, and may throw to prevent it.
/// Throws FileError.
void writeAtomically(const std::filesystem::path& path,
                     const std::function<void(const std::filesystem::path&)>& write,
                     const std::function<void()>& approve = {});

/// The file that writing to `path` replaces, which is behind any links.
std::filesystem::path targetOf(const std::filesystem::path& path);

/// Opens `path` for `write`, and throws FileError if any of the writing failed.
void writeStream(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

void writeTextAtomically(const std::filesystem::path& path, std::string_view text);

/// With the folders above it. Throws FileError.
void createFolder(const std::filesystem::path& folder);

}  // namespace td
