#pragma once

#include "engine/publish/texts.h"
#include "engine/workspace/step.h"

namespace td {

/// What of a step's results is worth reading as numbers: its peaks, its short or leading vectors side by
/// side, its small matrix, and its single values.
std::vector<TextTable> keyResultsOf(const Step& step, const std::vector<Tensor>& results,
                                    const Progress& progress);

}  // namespace td
