#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "engine/base/parameter.h"

namespace td::fuzz {

/// Handles one input. Each fuzz_*.cpp defines it; an Error from it is a pass, and anything else a finding.
void run(std::string_view input);
/// Valid inputs to start from. Each fuzz_*.cpp defines it too.
std::vector<std::string> seeds();

/// A file of that name and content, in a folder that is this process's own.
std::filesystem::path written(const std::string& name, std::string_view content);

/// Lists the file with the plugin that is linked in, and reads its first arrays.
void readAll(const std::filesystem::path& path, const Arguments& options = {});

}  // namespace td::fuzz
