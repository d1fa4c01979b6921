#pragma once

#include "engine/tensor/tensor.h"

namespace td {

/// What an averaged spectrum is multiplied by, or in decibels has added, for the ends of the interval that
/// holds the true one with the probability `level`. Throws InputError if it does not state its degrees of
/// freedom.
std::pair<double, double> confidenceEnds(const Description& spectrum, double level);

}  // namespace td
