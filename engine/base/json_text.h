#pragma once

#include <string_view>

#include "engine/base/value.h"

namespace td {

/// JSON for any value. What JSON cannot spell is an object with one key that begins with `$`.
std::string jsonText(const Value& value);

/// Throws InputError.
Value parseJson(std::string_view text);

}  // namespace td
