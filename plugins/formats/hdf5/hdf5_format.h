#pragma once

#include "engine/io/file_format.h"

namespace td::hdf5 {

/// Every numeric dataset, keyed by its path, and every numeric field of a dataset of records.
std::vector<FileEntry> read(const std::filesystem::path& path, const Arguments& options,
                            const Progress& progress);
/// One dataset, "data", with a dimension scale for each axis that has coordinates or labels.
void write(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
           const Progress& progress);

}  // namespace td::hdf5
