#pragma once

#include <memory>

#include "engine/workspace/workspace.h"
#include "ui/console/interpreter.h"

namespace td {

/// A console on the process's one Python thread, which starts on first use and is never stopped.
std::unique_ptr<Interpreter> makeInterpreter(std::shared_ptr<Workspace> workspace);

/// Starts Python for the sake of its formats, which any thread can then use.
void loadPythonFormats();

/// Runs `python` with these arguments on this thread, with `np`, `td` and `ws` defined. Returns the exit
/// status.
int runPython(const std::vector<std::string>& arguments);

}  // namespace td
