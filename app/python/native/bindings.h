#pragma once

#include <pybind11/complex.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "app/python/native/signals.h"
#include "engine/operation/execution.h"

namespace td {

namespace py = pybind11;

/// Takes plain data only; the Python side turns NumPy's types and paths into that first.
Value valueFrom(py::handle object, int depth = 0);
py::object toPython(const Value& value);
/// One of the classes in `_errors`, made from a message, with its `code` and `parameter`.
py::object withCause(const char* type, const std::string& message, Code code, const std::string& parameter);

/// For calls that compute or may wait.
using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// A view of an aligned array in native byte order, which must outlive it. Call it with the GIL.
Tensor borrowedTensor(const py::buffer& array, const std::string& type);

/// Results, and the warnings that came with them.
using Outcome = std::pair<std::vector<Tensor>, Warnings>;
/// Call it with the GIL. `given` is a list of tensors, in which an array and the name of its type may stand
/// for one.
Outcome runOperation(const Operation& operation, const py::object& given, const Arguments& arguments,
                     const std::string& device);

/// Those of a Python function, as `_functions.declared` gives them.
Parameters parametersFrom(const Value& declared);

void bindTensors(py::module_& module);
void bindOperations(py::module_& module);
void bindUserOperations(py::module_& module);
void bindFormats(py::module_& module);
void bindSound(py::module_& module);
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

template <>
struct type_caster<td::Warning> {
  PYBIND11_TYPE_CASTER(td::Warning, const_name("str"));

  static handle cast(const td::Warning& source, return_value_policy /*policy*/, handle /*parent*/) {
    return td::withCause("Remark", source.text, source.code, source.parameter).release();
  }
};

}  // namespace pybind11::detail
