#pragma once

// Kernels wrap whole numbers around on overflow. Operations must not.

#include "engine/operation/recipe.h"

namespace td {

/// The largest magnitude that a result can have, from that of each input.
using Bound = std::function<double(const std::vector<double>& magnitudes)>;

enum class Widening { never, toInt64 };

/// Makes `plan` refuse a whole result that does not fit its type. It must run in the type of the call's one
/// output. Where the types of the inputs leave no doubt, this costs nothing.
Plan withoutWrapping(const Request& request, Plan plan, const Bound& bound,
                     Widening widening = Widening::never);

/// The lowest and the highest of some whole numbers, with 0 among them.
std::pair<double, double> rangeOf(const Call& call, const Array& array);
/// The same for all that a whole type can hold.
std::pair<double, double> rangeOf(DType type);

}  // namespace td
