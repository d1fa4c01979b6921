#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// A step of an operation that takes all of a factorization or a model, and not one of its outputs.
/// Throws InputError if step `id` is not of that kind.
Step stepOnWhole(const Workspace& workspace, const Operation& operation, StepId id);

}  // namespace td
