#pragma once

#include "engine/io/file_format.h"

namespace td {

/// The same array of each file, along a leading `sample` axis that is labelled by their names.
/// Throws InputError, naming two files that do not match.
Tensor openStack(const std::vector<std::filesystem::path>& paths, const Arguments& arguments = {},
                 const Progress& progress = {});

/// `path` is one file, or a list of them to stack.
Tensor openPaths(const Value& path, const Arguments& arguments = {}, const Progress& progress = {});

}  // namespace td
