#pragma once

// Values in a form that are wrong alone, and wait for the others that they fit with.

#include <functional>

#include "engine/base/error.h"
#include "engine/base/parameter.h"

namespace td {

struct Waiting {
  Value value;
  std::optional<Error> reason;  ///< Only the newest has one.
};
using WaitingEdits = std::map<std::string, Waiting>;

/// Applies a new value together with as many of those that wait as it can, and gives those that are left.
/// `apply` throws what it refuses.
WaitingEdits applyTogether(WaitingEdits waiting, const std::string& name, const Value& value,
                           const std::function<void(const Arguments&)>& apply);

/// `values` with those that wait put over them.
Arguments withWaiting(Arguments values, const WaitingEdits& waiting);

}  // namespace td
