"""Python functions as operations."""

import inspect
import keyword
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native, _operations, _workspace
from ._definitions import Definition
from ._errors import InputError
from ._functions import Function, declared, parameters_of
from ._tensor import Tensor, tensor


def _as_tensor(result: Any, like: Tensor) -> Tensor:
    """An array of the first input's shape gets its axes. Its unit cannot be known."""
    if isinstance(result, Tensor):
        return result
    if result is None:
        raise InputError("the function returned nothing")
    return tensor(result, list(like.axes) if np.shape(result) == like.shape else None)


def _register(function: Function, options: dict[str, Any]) -> Function:
    package = sys.modules[__package__]
    name = function.__name__
    outputs = list(options.get("outputs", ["result"]))
    if not name.isidentifier() or name.startswith("_") or name in (*package.__all__, "format"):
        raise InputError(f"{name!r} cannot be the name of an operation")
    if not outputs or any(not each.isidentifier() or keyword.iskeyword(each) for each in outputs):
        raise InputError(f"outputs: expected names, not {outputs}")
    parameters = parameters_of(function, "an operation", ("device", "name", "workspace"))
    inputs = [each.name for each in parameters if each.default is each.empty]
    if not inputs:
        raise InputError(f"{name}: an operation needs an input, which is a parameter without a default")

    definition = Definition(function, "operation", (), options)

    def evaluate(natives: list[_native.Tensor], arguments: dict[str, Any]) -> list[_native.Tensor]:
        tensors = [Tensor(each) for each in natives]
        results = definition.function()(**dict(zip(inputs, tensors, strict=True)), **arguments)
        several = len(outputs) > 1 and isinstance(results, tuple | list)
        return [_as_tensor(each, tensors[0])._native for each in (results if several else [results])]

    documentation = inspect.getdoc(function) or "A Python function."
    fields = {
        "name": name,
        "title": options.get("title", name.replace("_", " ").capitalize()),
        "menu": options.get("menu", "Compute/Python"),
        "description": " ".join(documentation.split("\n\n")[0].split()),
        "inputs": inputs,
        "outputs": outputs,
        "parameters": declared(function, [each for each in parameters if each.name not in inputs]),
        "definition": definition.source,
    }
    _native.define_operation(fields, evaluate)
    _operations.forget_functions()
    vars(package).pop(name, None)
    for workspace in list(_workspace.living):
        workspace._engine.follow_operations()
    return _operations.function_for(name)


def operation(
    function: Function | None = None,
    /,
    *,
    title: str | None = None,
    menu: str | None = None,
    outputs: Sequence[str] | None = None,
) -> Any:
    """Make a function an operation, with a menu entry, a form and a place in saved workspaces.

    Its parameters without defaults are its inputs, and get tensors. The others get a field that suits their
    annotation or default. It returns a tensor or an array, or one for each of `outputs`. Defining it again
    recomputes the steps that use it.
    """
    given = {"title": title, "menu": menu, "outputs": outputs}
    options = {key: value for key, value in given.items() if value is not None}
    return _register(function, options) if function else lambda later: _register(later, options)
