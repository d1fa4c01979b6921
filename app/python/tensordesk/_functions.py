"""What operations and formats that are Python functions have in common."""

import inspect
import traceback
import types
import typing
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ._errors import InputError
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


def parameters_of(function: Function, kind: str, taken: Iterable[str]) -> list[inspect.Parameter]:
    """Refuses those that cannot be given by name, and the names that are `taken`."""
    parameters = list(inspect.signature(function).parameters.values())
    for each in parameters:
        if each.name in taken or each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            reason = f"; every one has {each.name} already" if each.name in taken else ""
            raise InputError(f"{function.__name__}: {kind} cannot take {each}{reason}")
    return parameters


def declared(function: Function, parameters: Iterable[inspect.Parameter]) -> list[dict[str, Any]]:
    """The engine's declaration of each, described by its line "name: text" in the docstring."""
    hints = typing.get_type_hints(function)
    lines = [line.strip().partition(": ") for line in (inspect.getdoc(function) or "").splitlines()]
    fields = []
    for each in parameters:
        kind, choices = _type_of(each, hints.get(each.name))
        fields.append(
            {
                "name": each.name,
                "label": each.name.replace("_", " ").capitalize(),
                "type": kind,
                "description": next((text for name, _, text in lines if name == each.name), ""),
                "default": plain(each.default),
                "choices": choices,
            }
        )
    return fields


def described(error: BaseException, trace: types.TracebackType | None) -> str:
    """For a step's error, with the line of the user's function."""
    frames = [
        frame
        for frame in traceback.extract_tb(trace)[1:2]
        if Path(__file__).parent not in Path(frame.filename).parents
    ]
    return f"{type(error).__name__}: {error}" + "".join(f" (line {frame.lineno})" for frame in frames)
