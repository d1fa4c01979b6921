#pragma once

#include "engine/io/file_format.h"

namespace td::table {

/// Rows × columns, with the names as labels.
std::vector<FileEntry> readText(const std::filesystem::path& path, const Arguments& options,
                                const Progress& progress);
/// The same for each sheet.
std::vector<FileEntry> readWorkbook(const std::filesystem::path& path, const Arguments& options,
                                    const Progress& progress);
void write(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
           const Progress& progress);

}  // namespace td::table
