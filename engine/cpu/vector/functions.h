#pragma once

#include "engine/device/functions.h"
#include "engine/tensor/strided_loop.h"

namespace td {

using RunKernel = void (*)(const Run&);

/// Only where `hasWideVectors`: the function of a run of such inputs, or null where there is none. A result
/// does not depend on where in the run its value is.
RunKernel vectorKernel(Unary function, DType type);
RunKernel vectorKernel(Binary function, DType type);

}  // namespace td
