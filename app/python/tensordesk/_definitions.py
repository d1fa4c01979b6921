"""A user's function as source that a script or a batch can run again, with the same results."""

import ast
import copy
import inspect
import math
import sys
import textwrap
from collections.abc import Callable, Sequence
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from . import _startup


def _literal(value: Any) -> str:
    """Raises TypeError for what is not plain data."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc" and value.size <= 1000:
        return f"np.array({_literal(value.tolist())}, {value.dtype.name!r})" + "[()]" * (value.ndim == 0)
    if type(value) is float and not math.isfinite(value):
        return f"float('{value}')"
    if type(value) is complex:
        return f"complex({_literal(value.real)}, {_literal(value.imag)})"
    if value is None or type(value) in (bool, int, float, str, bytes):
        return repr(value)
    if type(value) is dict:
        return "{" + ", ".join(f"{_literal(key)}: {_literal(each)}" for key, each in value.items()) + "}"
    if type(value) not in (list, tuple):
        raise TypeError
    items = ", ".join(map(_literal, value))
    return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"


def _binding(name: str, value: Any, own_module: str) -> str | None:
    """The line that gives `name` this value, if one can."""
    if isinstance(value, ModuleType):
        return f"import {value.__name__}" + ("" if value.__name__ == name else f" as {name}")
    home = getattr(value, "__module__", "numpy" if isinstance(value, np.ufunc) else None)
    if home not in (None, "__main__", own_module) and getattr(sys.modules.get(home), name, None) is value:
        return f"from {home} import {name}"
    try:
        return f"{name} = {_literal(value)}"
    except (TypeError, RecursionError):
        return None


class Definition:
    """It keeps the imports and constants that the function names as they are now, since its source does."""

    def __init__(
        self, function: Callable[..., Any], kind: str, words: Sequence[str], options: dict[str, Any]
    ) -> None:
        """`kind` is the decorator, which was given `words` and `options`."""
        self._function = function
        self._kept: dict[str, Any] = {}
        self.source = f"# Define the {kind} {function.__name__} here. Its source was not at hand.\n"
        if _startup.loading:
            self.source = f"# The {kind} {function.__name__} loads at start, from {_startup.loading[-1]}.\n"
            return
        if not isinstance(function, FunctionType) or hasattr(function, "__wrapped__"):
            return
        try:
            source = textwrap.dedent(inspect.getsource(function))
            (node,) = ast.parse(source).body
        except (OSError, SyntaxError, ValueError):
            return
        known = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
        vars(node)["decorator_list"] = []  # The header takes their place.
        names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        lines = []
        for name in sorted((names & set(known)) - {function.__name__, *function.__code__.co_varnames}):
            line = _binding(name, known[name], function.__module__)
            if line:
                self._kept[name] = copy.deepcopy(known[name]) if line.startswith(f"{name} =") else known[name]
            if line != "import tensordesk as td":
                lines.append(line or f"# Define {name} here.")
        if any("np.array(" in line for line in lines) and "import numpy as np" not in lines:
            lines.append("import numpy as np")
        lines.sort(key=lambda line: not line.startswith(("import ", "from ")))
        spelled = ", ".join([*map(repr, words), *(f"{key}={value!r}" for key, value in options.items())])
        header = f"@{kind if '.' in kind else f'td.{kind}'}" + (f"({spelled})" if spelled else "")
        self.source = "\n".join(
            [*lines, *[""] * bool(lines), header, *source.splitlines()[node.lineno - 1 :], ""]
        )

    def function(self) -> Callable[..., Any]:
        """With what was kept, and any other name as it is by now."""
        original = self._function
        if not self._kept:
            return original
        cells = tuple(
            CellType(self._kept[name]) if name in self._kept else cell
            for name, cell in zip(original.__code__.co_freevars, original.__closure__ or (), strict=True)
        )
        return FunctionType(original.__code__, original.__globals__ | self._kept, closure=cells)
