#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// A step of an operation that takes all of a factorization or a model, and not one of its outputs.
/// Throws InputError if step `id` is not of that kind.
Step stepOnWhole(const Workspace& workspace, const Operation& operation, StepId id);

/// A step of `operation` on the data of step `id` and with its settings, if the two are of one kin.
std::optional<Step> stepBesideKin(const Workspace& workspace, const Operation& operation, StepId id);

/// The edit that gives `step` the input `next` wherever it has `former`.
EditStep withInputReplaced(StepId id, const Step& step, Output former, Output next);

}  // namespace td
