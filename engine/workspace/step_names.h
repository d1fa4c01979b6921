#pragma once

// What a new step is called, unless the user names it.

#include "engine/workspace/evaluator.h"

namespace td {

using Names = std::map<std::string, StepId>;

/// After its file or its operation: "psd", and then "psd2".
std::string plainName(const Step& step, const Names& taken);
/// After what it is made from as well: "motor_psd", and then "motor_envelope_psd".
std::string tellingName(const Step& step, const Steps& steps, const Names& taken);
/// The same for a step that keeps one figure, which it is named after.
std::string figureName(const Step& step, const Steps& steps, const std::string& figure);

}  // namespace td
