#pragma once

#include "engine/io/file_format.h"

namespace td {

inline constexpr std::string_view matrixMarketBanner = "%%matrixmarket";

/// A dense matrix, with both triangles.
std::vector<FileEntry> readMatrixMarket(const std::filesystem::path& path, const Arguments& options,
                                        const Progress& progress);

}  // namespace td
