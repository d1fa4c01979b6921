#pragma once

// How the engine calls into Python, from any of its threads.

#include "app/python/native/bindings.h"

namespace td {

/// Runs `work` with the GIL. A Python caller gets its exception as it is; for any other thread it becomes an
/// Error, since the GUI thread may free that, and never takes the GIL.
void visitPython(const std::function<void()>& work);

/// A reference that any thread can let go of. Call it with the GIL.
std::shared_ptr<PyObject> sharedReference(py::handle object);

/// Keeps the engine's threads out of Python once that shuts down. Call it once, with the GIL.
void endVisitsAtExit();

}  // namespace td
