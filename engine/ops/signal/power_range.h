#pragma once

// Products of samples need twice their range. The result tells whether they had it, which saves a pass over a
// good recording.

#include "engine/ops/signal/signals.h"

namespace td {

/// Whether each line of each of `powers`, as (batch…, values), peaks well within the range of the signals'
/// `type`. They are complex or not negative. Several are taken for the terms of a ratio.
bool isSound(const Call& call, DType type, const std::vector<Array>& powers);
/// If not, looks at the samples. Warns of bad ones with `consequence`, and throws with Code::beyondRange if
/// good ones are to blame.
void requireSound(const Call& call, const Signals& signals, const std::vector<Array>& powers,
                  std::string_view consequence);
/// The same for inputs that are (batch…, samples) already. Returns whether there are bad samples.
bool requireSound(const Call& call, DType type, const std::vector<Array>& inputs,
                  const std::vector<Array>& powers);

}  // namespace td
