#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace td {

const char* version();

/// Registers the CPU and the built-in operations, and loads the plugins that lie beside the engine library
/// and in the folders of TENSORDESK_PLUGIN_PATH. Call it before anything else; later calls do nothing.
void startEngine();

/// The folder of the engine library.
std::filesystem::path libraryFolder();

struct PluginReport {
  std::filesystem::path path;
  std::string failure;  ///< Empty if it loaded.
};

/// Loads each shared library in `folder`, for good. One that fails does not stop the others.
std::vector<PluginReport> loadPlugins(const std::filesystem::path& folder);

/// A line for each device, with the reason if it is unavailable, and for each plugin that failed to load.
std::string deviceReport();

}  // namespace td
