#pragma once

#include <span>

namespace td {

/// Continues a finite signal by linear prediction, which carries tones and drift on and lets noise die away.
void predictLine(std::span<const double> past, std::span<double> future);

}  // namespace td
