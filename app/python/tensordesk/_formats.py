"""Python functions as file formats."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from . import _native, _workspace
from ._definitions import Definition
from ._errors import Error, FileError, InputError, warn
from ._functions import Function, declared, described, parameters_of
from ._lazy import being_read, filled, is_sliceable, stamp_of
from ._tensor import Tensor, from_xarray, tensor

Reader = TypeVar("Reader", bound=Function)
_Entry = tuple[str, _native.Tensor | None, str, list[str], bool]


class Found(NamedTuple):
    """An array with what a reader has to say about it. An auxiliary one is never opened without its key."""

    tensor: Any
    warnings: Sequence[str] = ()
    auxiliary: bool = False


def _as_tensor(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if value is None:
        raise InputError("the function returned nothing")
    if "xarray" in sys.modules and isinstance(value, sys.modules["xarray"].DataArray):
        return from_xarray(value)
    return tensor(value, lazy=True) if is_sliceable(value) else tensor(filled(value))


def _entries(result: Any, key: str = "") -> list[_Entry]:
    """What cannot be a tensor does not stop the rest."""
    if isinstance(result, Mapping):
        inner = ((f"{key}/{name}" if key else str(name), value) for name, value in result.items())
        return [entry for name, value in inner for entry in _entries(value, name)]
    value, warnings, auxiliary = result if isinstance(result, Found) else Found(result)
    try:
        if isinstance(value, Exception):
            return [(key, None, str(value), [], auxiliary)]
        return [(key, _as_tensor(value).to("cpu")._native, "", list(warnings), auxiliary)]
    except InputError as error:
        return [(key, None, str(error), [], auxiliary)]


def _read_again(title: str) -> None:
    for workspace in list(_workspace.living):
        for step in workspace.steps:
            try:
                workspace._engine.follow_format(step._id, title)
            except Error as error:
                warn([f"step {step.name} was not read again: {error}"])


def _register(function: Function, extensions: Sequence[str], options: dict[str, Any]) -> None:
    parameters = parameters_of(function, "a format", ("format", "fs", "axes", "unit"))
    others = parameters[1:]
    own = [each for each in others if each.name != "key"]
    if not parameters or any(each.default is each.empty or each.name == "path" for each in own):
        raise InputError(f"{function.__name__}: a format takes a path, and then options with defaults")
    users_own = not function.__module__.startswith(f"{__package__}.")

    def read(name: bytes, arguments: dict[str, Any]) -> list[_Entry]:
        file = Path(os.fsdecode(name))
        given = {each.name: arguments.get(each.name) for each in others}
        token = being_read.set((file, stamp_of(file)))
        try:
            return _entries(function(file, **given))
        except Error:
            raise
        except Exception as error:
            raise FileError(
                f"it cannot be read as {title}: {described(error, error.__traceback__)}"
            ) from error
        finally:
            being_read.reset(token)

    title = options.get("title", function.__name__)
    fields = {
        "name": title,
        "extensions": ["." + each.lower().lstrip("*.") for each in extensions],
        "parameters": declared(function, own),
        "users_own": users_own,
        "definition": Definition(function, "format", extensions, options).source if users_own else "",
    }
    _native.define_format(fields, list(options.get("signatures", ())), read)
    _read_again(title)


def format(
    *extensions: str, title: str | None = None, signatures: Sequence[bytes] = ()
) -> Callable[[Reader], Reader]:
    """Make a function the reader of files with these extensions, wherever Tensordesk opens a file.

    It gets a `Path`, and its other parameters become options of `open`. It returns a tensor, an array, or a
    dict of them by key. What can be sliced, such as an h5py dataset, stays in its file.

    signatures: Bytes that such a file begins with. They settle an extension that is shared or unknown.
    """
    if not all(isinstance(each, str) and each.lstrip("*.") for each in extensions):
        raise InputError('a format needs its extensions, as in @td.format(".abc")')
    if isinstance(signatures, bytes) or not all(isinstance(each, bytes) and each for each in signatures):
        raise InputError(f"signatures: expected a list of bytes, not {signatures!r}")
    given = {"title": title, "signatures": list(signatures)}

    def register(function: Reader) -> Reader:
        _register(function, extensions, {key: value for key, value in given.items() if value})
        return function

    return register
