#pragma once

// Kernels wrap whole numbers around on overflow. Operations must not.

#include "engine/ops/operation.h"

namespace td {

/// The largest magnitude that a result can have, from that of each input.
using Bound = std::function<double(const Request&, const std::vector<double>& magnitudes)>;

enum class Widening { never, toInt64 };

/// Makes `operation` refuse a whole result that does not fit its type. Its `run` must work in the type of its
/// one output. Where the types of the inputs leave no doubt, this costs nothing.
Operation withoutWrapping(Operation operation, const Bound& bound, Widening widening = Widening::never);

/// The lowest and the highest of some whole numbers, with 0 among them.
std::pair<double, double> rangeOf(const Call& call, const Array& array);
/// The same for all that a whole type can hold.
std::pair<double, double> rangeOf(DType type);

}  // namespace td
