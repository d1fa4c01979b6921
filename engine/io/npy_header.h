#pragma once

#include "engine/tensor/array.h"

namespace td {

inline constexpr std::string_view npyMagic = "\x93NUMPY";

/// All of an NPY file that comes before its row-major elements.
std::string npyHeader(const Shape& shape, DType type);

}  // namespace td
