#pragma once

#include "engine/io/file_format.h"

namespace td::tiff {

/// An array for each set of pages that are alike: pages × y × x, and × sample for colours.
std::vector<FileEntry> read(const std::filesystem::path& path, const Arguments& options,
                            const Progress& progress);
void write(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
           const Progress& progress);

}  // namespace td::tiff
