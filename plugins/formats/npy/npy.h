#pragma once

#include "engine/io/file_format.h"
#include "engine/io/npy_header.h"
#include "engine/io/packed_source.h"

namespace td {

/// The array in `size` bytes of NPY data, or one for each field if it holds records.
std::vector<FileEntry> npyEntries(const ByteReader& read, std::int64_t size);

std::vector<FileEntry> readNpz(const std::filesystem::path& path, const Arguments& options,
                               const Progress& progress);
void writeNpz(const std::filesystem::path& path, const NamedTensors& tensors, const Progress& progress);

}  // namespace td
