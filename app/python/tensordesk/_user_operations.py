"""Python functions as operations."""

import inspect
import keyword
import sys
import traceback
import types
import typing
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _native, _operations, _workspace
from ._definitions import Definition
from ._errors import InputError
from ._tensor import Tensor, tensor
from ._values import plain

Function = Callable[..., Any]


def _type_of(parameter: inspect.Parameter, hint: Any) -> tuple[str, list[Any]]:
    """The kind of field that edits it, and its choices."""
    if isinstance(hint, types.UnionType) or typing.get_origin(hint) is typing.Union:
        others = [each for each in typing.get_args(hint) if each is not type(None)]
        hint = others[0] if len(others) == 1 else Any
    if typing.get_origin(hint) is typing.Literal:
        return "choice", list(typing.get_args(hint))
    if parameter.name == "axis":
        return "axis", []
    # `gain=2` is no promise that 2.5 is wrong.
    kind = hint or (float if type(parameter.default) is int else type(parameter.default))
    return (kind.__name__ if kind in (bool, int, float, str) else "any"), []


def _declared(parameter: inspect.Parameter, hint: Any, documentation: str) -> dict[str, Any]:
    kind, choices = _type_of(parameter, hint)
    lines = (line.strip().partition(": ") for line in documentation.splitlines())
    return {
        "name": parameter.name,
        "label": parameter.name.replace("_", " ").capitalize(),
        "type": kind,
        "description": next((text for name, _, text in lines if name == parameter.name), ""),
        "default": plain(parameter.default),
        "choices": choices,
    }


def _as_tensor(result: Any, like: Tensor) -> Tensor:
    """An array of the first input's shape gets its axes. Its unit cannot be known."""
    if isinstance(result, Tensor):
        return result
    if result is None:
        raise InputError("the function returned nothing")
    return tensor(result, list(like.axes) if np.shape(result) == like.shape else None)


def described(error: BaseException, trace: types.TracebackType | None) -> str:
    """For a step's error, with the line of the user's function."""
    frames = [
        frame
        for frame in traceback.extract_tb(trace)[1:2]
        if Path(frame.filename).parent != Path(__file__).parent
    ]
    return f"{type(error).__name__}: {error}" + "".join(f" (line {frame.lineno})" for frame in frames)


def _register(function: Function, options: dict[str, Any]) -> Function:
    package = sys.modules[__package__]
    name = function.__name__
    outputs = list(options.get("outputs", ["result"]))
    if not name.isidentifier() or name.startswith("_") or name in package.__all__:
        raise InputError(f"{name!r} cannot be the name of an operation")
    if not outputs or any(not each.isidentifier() or keyword.iskeyword(each) for each in outputs):
        raise InputError(f"outputs: expected names, not {outputs}")
    declared = list(inspect.signature(function).parameters.values())
    for each in declared:
        if each.name in ("device", "name", "workspace") or each.kind not in (
            each.POSITIONAL_OR_KEYWORD,
            each.KEYWORD_ONLY,
        ):
            raise InputError(f"{name}: an operation cannot take {each}")
    inputs = [each.name for each in declared if each.default is each.empty]
    if not inputs:
        raise InputError(f"{name}: an operation needs an input, which is a parameter without a default")

    definition = Definition(function, options)

    def evaluate(natives: list[_native.Tensor], arguments: dict[str, Any]) -> list[_native.Tensor]:
        tensors = [Tensor(each) for each in natives]
        results = definition.function()(**dict(zip(inputs, tensors, strict=True)), **arguments)
        several = len(outputs) > 1 and isinstance(results, tuple | list)
        return [_as_tensor(each, tensors[0])._native for each in (results if several else [results])]

    documentation = inspect.getdoc(function) or "A Python function."
    hints = typing.get_type_hints(function)
    fields = {
        "name": name,
        "title": options.get("title", name.replace("_", " ").capitalize()),
        "menu": options.get("menu", "Compute/Python"),
        "description": " ".join(documentation.split("\n\n")[0].split()),
        "inputs": inputs,
        "outputs": outputs,
        "parameters": [
            _declared(each, hints.get(each.name), documentation)
            for each in declared
            if each.name not in inputs
        ],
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
