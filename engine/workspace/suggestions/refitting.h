// What a click on the plot of a model or of a fit does to it.
#pragma once

#include "engine/workspace/workspace.h"

namespace td {

/// The data of the model that gave `scores`, if it has their axis `along`.
std::optional<Output> modelledData(const Workspace::Snapshot& snapshot, Output scores, const Axis& along);

/// Drops these elements of `along` from those data, for all steps that use them. It adds to their step of
/// `drop`, or puts one in.
void leaveOut(Workspace& workspace, Output data, const Axis& along, const Value::List& elements);

/// The fit of shapes that is drawn over a view.
std::optional<StepId> fitDrawnOver(const Document& document, const View& view);
/// The edit that gives it one more peak, like its last, which starts at `centre`.
EditStep withPeakAt(const Document& document, StepId fit, double centre);

}  // namespace td
