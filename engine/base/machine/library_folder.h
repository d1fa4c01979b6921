#pragma once

#include <filesystem>

namespace td {

/// The folder of the engine library.
std::filesystem::path libraryFolder();

}  // namespace td
