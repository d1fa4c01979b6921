#pragma once

namespace td {

/// The number of cores that this process may use.
int coreCount();

/// Changes `threadCount` for work that starts afterwards. It is held between 1 and `coreCount`.
void setThreadCount(int count);

}  // namespace td
