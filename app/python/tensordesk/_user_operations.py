"""Python functions as operations."""

import functools
import inspect
import keyword
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native, _operations, _workspace
from ._axis import Axis
from ._definitions import Definition
from ._errors import InputError
from ._functions import Function, declared, parameters_of
from ._tensor import Tensor, tensor
from ._values import plain


def _as_tensor(result: Any, like: Tensor) -> Tensor:
    """An array of the first input's shape gets its axes. Its unit cannot be known."""
    if isinstance(result, Tensor):
        return result
    if result is None:
        raise InputError("the function returned nothing")
    axes = [Axis.from_dict(axis.to_dict() | {"units": None}) if axis.units else axis for axis in like.axes]
    return tensor(result, axes if np.shape(result) == like.shape else None)


def _rebuilding(rebuild: Function, owner: str, outputs: list[str]) -> tuple[list[str], Function, str]:
    """The outputs that it takes, what the engine calls, and its source."""
    parts = list(inspect.signature(rebuild).parameters)
    if not parts or not set(parts) <= set(outputs):
        raise InputError(f"{rebuild.__name__}: its parameters must be among the outputs {outputs}")
    definition = Definition(rebuild, f"{owner}.rebuild", (), {})

    def evaluate(natives: list[_native.Tensor], _: dict[str, Any]) -> list[_native.Tensor]:
        data = definition.function()(*map(Tensor, natives))
        return [(data if isinstance(data, Tensor) else tensor(data))._native]

    return parts, evaluate, "\n\n" + definition.source


def _register(function: Function, options: dict[str, Any], rebuild: Function | None = None) -> Function:
    package = sys.modules[__package__]
    name = function.__name__
    outputs = list(options.get("outputs", ["result"]))
    if not name.isidentifier() or name.startswith("_") or name in (*package.__all__, "format"):
        raise InputError(f"{name!r} cannot be the name of an operation")
    if not outputs or any(not each.isidentifier() or keyword.iskeyword(each) for each in outputs):
        raise InputError(f"outputs: expected names, not {outputs}")
    plots = dict(options.get("plots", {}))
    for option in "plots", "report":
        if unknown := set(options.get(option, ())) - set(outputs):
            raise InputError(f"{option}: {min(unknown)!r} is not among the outputs {outputs}")
    parts, rebuilding, source = _rebuilding(rebuild, name, outputs) if rebuild else ([], None, "")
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
        "definition": definition.source + source,
        "plots": plain(list(plots.items())),
        "report": plain(options.get("report")),
        "parts": parts,
    }
    _native.define_operation(fields, evaluate, rebuilding)
    _operations.forget_functions()
    vars(package).pop(name, None)
    for workspace in list(_workspace.living):
        workspace._engine.follow_operations()

    def make_model(later: Function) -> Function:
        _register(function, options, later)
        return later

    def current(*positional: Any, **named: Any) -> Any:
        return _operations.function_for(name)(*positional, **named)

    vars(functools.update_wrapper(current, _operations.function_for(name)))["rebuild"] = make_model
    return current


def operation(
    function: Function | None = None,
    /,
    *,
    title: str | None = None,
    menu: str | None = None,
    outputs: Sequence[str] | None = None,
    plots: Mapping[str, Mapping[str, Any]] | None = None,
    report: Sequence[str] | None = None,
) -> Any:
    """Make a function an operation, with a menu entry, a form and a place in saved workspaces.

    Its parameters without defaults are its inputs, and get tensors. The others get a field that suits their
    annotation or default. It returns a tensor or an array, or one for each of `outputs`. Defining it again
    recomputes the steps that use it. `@its_name.rebuild`, on a function of some outputs, makes it a model.

    plots: The outputs that are plotted by default, each with the options of its view.
    report: The outputs that reports and batches quote.
    """
    given = {"title": title, "menu": menu, "outputs": outputs, "plots": plots, "report": report}
    options = {key: value for key, value in given.items() if value is not None}
    return _register(function, options) if function else lambda later: _register(later, options)
