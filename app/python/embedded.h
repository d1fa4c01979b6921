#pragma once

#include <memory>

#include "engine/workspace/workspace.h"
#include "ui/console/interpreter.h"

namespace td {

/// A console on the process's one Python thread, which starts on first use and is never stopped.
std::unique_ptr<Interpreter> makeInterpreter(std::shared_ptr<Workspace> workspace);

/// Runs a script on this thread as `python` would, with `np`, `td` and `ws` defined. `arguments` is sys.argv.
/// Returns the exit status.
int runScript(const std::vector<std::string>& arguments);

}  // namespace td
