#pragma once

// What an analyst would quote of a step: for a report, and for the summary of a batch.

#include "engine/views/texts.h"
#include "engine/workspace/document.h"

namespace td {

/// Whether a step is plotted, or is one that no other builds on.
bool endsChain(const Document& document, StepId id);

/// Its peaks, its short or leading vectors side by side, its small matrix, and its single values.
std::vector<TextTable> keyResultsOf(const Document& document, StepId id, const std::vector<Tensor>& results,
                                    const Progress& progress);

/// The same outputs as headings and numbers: each of a few values, and of many the largest with where it
/// lies.
std::vector<std::pair<std::string, Value>> summaryOf(const Document& document, StepId id,
                                                     const std::vector<Tensor>& results,
                                                     const Progress& progress);

}  // namespace td
