#pragma once

// Whose operation a name means, where a user's and one of ours share it.

#include "engine/operation/operation.h"

namespace td {

/// The names of the first release. Any other may have been a user's before it was ours, so theirs comes
/// first.
bool isReservedName(const std::string& name);

/// Adds one from Python or from a plugin. Only a Python function may be defined again. Throws InputError.
void addExternalOperation(Operation operation);

/// Ours by that name, also where a user's has taken its place. Null if there is none.
const Operation* builtInOperation(const std::string& name);

}  // namespace td
