// A model as text for other programs.
#pragma once

#include "engine/io/file_format.h"

namespace td {

/// Each of `parts` that has a row for each component, under one another, with a column for each component.
/// Throws InputError if there is none.
std::string loadingsTable(const NamedTensors& parts, char delimiter);

/// The excitation and emission loadings of a CP model, as the OpenFluor database takes them. Throws
/// InputError for any other.
std::string openFluorText(const NamedTensors& parts);

}  // namespace td
