#pragma once

#include "plugins/formats/hdf5/common/protocol.h"
#include "plugins/formats/hdf5/helper/file.h"

namespace td::hdf5 {

/// Every dataset, or only the one that the option `key` names. The main one comes first.
std::vector<Listed> entriesOf(const File& file, const Value::Map& options);

}  // namespace td::hdf5
