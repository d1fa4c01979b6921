#pragma once

#include "engine/io/file_format.h"

namespace td {

/// openFile for a path. For a list of paths, the same array from each, along a leading axis
/// "sample" that is labelled by the files' names; `asRead` then describes one of them.
Tensor openPaths(const Value& path, const Arguments& arguments, const Progress& progress,
                 Description* asRead = nullptr);

}  // namespace td
