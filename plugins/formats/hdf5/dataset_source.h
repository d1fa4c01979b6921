#pragma once

#include "plugins/formats/hdf5/remote_file.h"

namespace td::hdf5 {

/// An array of the stored numbers, which stay in their dataset.
Array datasetArray(std::shared_ptr<const RemoteFile> file, const Stored& stored);

}  // namespace td::hdf5
