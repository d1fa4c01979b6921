#pragma once

#include "engine/operation/operation.h"

namespace td {

/// `arguments` with a number for each text such as "12 kHz", in the unit that its parameter has for `inputs`.
/// Nothing if there is no such text. Throws InputError.
std::optional<Arguments> withoutAmounts(const Operation& operation, const std::vector<Description>& inputs,
                                        const Arguments& arguments);

}  // namespace td
