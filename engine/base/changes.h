#pragma once

// How a window learns that there is something new to look at, without looking all the time.

#include <functional>
#include <memory>

namespace td {

/// Says that a workspace, a job or the console has changed.
void announceChange();

/// Calls `listener` on each thread that announces, for as long as the result is held. The thread may hold any
/// lock, so the listener must only pass the word on.
std::shared_ptr<void> listenForChanges(std::function<void()> listener);

}  // namespace td
