#pragma once

#include <string>
#include <vector>

namespace td {

// Each returns the exit status, or throws Error.

int showWindow(const std::vector<std::string>& files, const std::string& script);
/// In a window, unless there is a `folder` for its files or no display.
int showDemo(const std::string& folder);
int runHeadless(const std::vector<std::string>& arguments);
int drawForParent();
int printInfo(const std::string& path, bool asJson);

/// Without waiting for abandoned jobs or for Python's thread, and without the clean-up that they would trip
/// over.
[[noreturn]] void leave(int status);

}  // namespace td
