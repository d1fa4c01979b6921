#pragma once

#include "plugins/formats/hdf5/common/protocol.h"
#include "plugins/formats/hdf5/helper/file.h"

namespace td::hdf5 {

/// The shape, chunks and other files of a dataset. Throws FileError if its values cannot be had.
Stored storageOf(const File& file, hid_t dataset);

/// Empty unless it is stored in chunks.
Shape chunkOf(hid_t dataset);

/// The files that links from `file` lead to, and those that its datasets may be kept in.
std::vector<std::string> filesLinkedFrom(const File& file);

}  // namespace td::hdf5
