#pragma once

#include "engine/io/file_format.h"

namespace td::hdf5 {

/// Every numeric dataset, keyed by its path, and every numeric field of a dataset of records.
std::vector<FileEntry> read(const std::filesystem::path& path, const Arguments& options,
                            const Progress& progress);
/// With `follow_links`, the files that its external links lead to, and those that its datasets are kept in.
std::vector<std::filesystem::path> linkedFiles(const std::filesystem::path& path, const Arguments& options);
/// One dataset, "data", with a dimension scale for each axis that has coordinates or labels.
void write(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
           const Progress& progress);
/// A dataset for each, with its scales in the group "axes".
void writeSeveral(const std::filesystem::path& path, const NamedTensors& tensors, const Progress& progress);

}  // namespace td::hdf5
