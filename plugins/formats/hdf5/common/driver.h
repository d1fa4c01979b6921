#pragma once

#include "plugins/formats/hdf5/common/library.h"

namespace td::hdf5 {

/// A file access list with our own driver. The library's would lock the file against the program that writes
/// it, answer from the old cache when a changed file is opened again, read zeros from one that has shrunk,
/// and be left unable to close one on a full disk.
Handle driverList();

/// Opens for reading the file that `input` has open, whatever is at `path` by now.
Handle openedRoot(const InputFile& input, const std::filesystem::path& path);

/// Why a callback on this thread failed, since nothing can be thrown through the library.
void noteFailure(std::string reason);
/// Empty if none did. A failed write is only told here, so that the library carries on and can close the
/// file.
std::string takeFailure();

}  // namespace td::hdf5
