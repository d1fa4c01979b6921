#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// The plot that suits an output.
View defaultView(const Workspace& workspace, Output output);

/// The plots that a new step opens with: none for a number, and a tab of its own for a decomposition.
std::vector<View> defaultViews(const Workspace& workspace, StepId id);

/// The axis that is drawn across in `current` if that shows `output`, else in the newest plot that does, else
/// in the plot that it would get. −1 for a scalar, or while its shape is not known.
int axisAcross(const Workspace& workspace, Output output, std::optional<ViewId> current);

/// The unit across a view that is linked, by which it finds its fellows. Nothing for any other view.
std::optional<Unit> linkedUnit(const Workspace& workspace, const View& view);

}  // namespace td
