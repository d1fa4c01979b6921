#pragma once

// Steps that read files. Their first reading, fileStep, is declared with Step.

#include "engine/workspace/step.h"

namespace td {

/// `step` with what its files hold now. If it had no data, it warns where they are not those that it was
/// saved with.
Step readAgain(Step step, const Progress& progress);

/// `step` with the data that it holds, under the `axes`, `fs` and `unit` that its arguments now have.
Step relabelled(Step step);

/// `step` after `changes`. It keeps its data unless they ask for other values, and an embedded step takes no
/// values from a file that has changed unless they name its path.
Step editedFileStep(Step step, const Arguments& changes, const Progress& progress);

/// The arguments of a file step that are for openFile.
Arguments readingOptions(const Step& step);

}  // namespace td
