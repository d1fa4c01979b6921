#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// Gives an axis of `output` what `changes` says, which are arguments of `calibrate`, for all that uses it.
/// That takes a calibrate step between them, unless `output` is one for that axis. Returns that step.
StepId recalibrate(Workspace& workspace, Output output, int axis, const Arguments& changes, Origin origin);

}  // namespace td
