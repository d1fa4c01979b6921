#pragma once

#include <pybind11/complex.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "engine/base/error.h"
#include "engine/base/value.h"
#include "engine/jobs/foreground.h"

namespace td {

namespace py = pybind11;

/// Takes plain data only; the Python side turns NumPy's types and paths into that first.
Value valueFrom(py::handle object, int depth = 0);
py::object toPython(const Value& value);

/// For calls that compute or may wait.
using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// Raises what a signal asks for, such as KeyboardInterrupt. Call it without the GIL.
void checkSignals();

/// Runs `work` without the GIL, such that Ctrl+C in the console stops it.
template <class Work>
auto interruptibly(const Work& work) {
  ForegroundWork foreground;
  try {
    return work(foreground.progress());
  } catch (const Cancelled&) {
    checkSignals();
    throw;
  }
}

void bindTensors(py::module_& module);
void bindOperations(py::module_& module);
void bindWorkspace(py::module_& module);

}  // namespace td

namespace pybind11::detail {

template <>
struct type_caster<td::Value> {
  PYBIND11_TYPE_CASTER(td::Value, const_name("object"));

  bool load(handle source, bool /*convert*/) {
    value = td::valueFrom(source);
    return true;
  }
  static handle cast(const td::Value& source, return_value_policy /*policy*/, handle /*parent*/) {
    return td::toPython(source).release();
  }
};

}  // namespace pybind11::detail
