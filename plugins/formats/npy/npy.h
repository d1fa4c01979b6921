#pragma once

#include "engine/io/file_format.h"
#include "plugins/formats/shared/packed_source.h"

namespace td {

inline constexpr std::string_view npyMagic = "\x93NUMPY";

/// The array in `size` bytes of NPY data, or one for each field if it holds records.
std::vector<FileEntry> npyEntries(const ByteReader& read, std::int64_t size);
/// All that comes before the row-major elements.
std::string npyHeader(const Array& array);

std::vector<FileEntry> readNpz(const std::filesystem::path& path, const Arguments& options,
                               const Progress& progress);
void writeNpz(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
              const Progress& progress);

}  // namespace td
