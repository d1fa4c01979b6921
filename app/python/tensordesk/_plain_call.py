"""Sorts the arguments of the commonest calls, in a fraction of the time that `inspect` would take."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._tensor import Tensor, borrowed

# NumPy takes microseconds to spell the name of a type.
_TYPE_NAMES = {np.dtype(code): np.dtype(code).name for code in "?ilfdFD"}
Sorted = tuple[list[Any], dict[str, Any]]
NUMBERS = frozenset({bool, int, float, complex})
SCALARS = NUMBERS | {str, type(None)}


def plain_sorter(operation: _native.Operation) -> Callable[[tuple[Any, ...], dict[str, Any]], Sorted | None]:
    """What gives the inputs and arguments of a call on tensors, arrays and scalars, and None for others."""
    if operation.arity != "fixed" or operation.axis_inputs or operation.optional_inputs:
        return lambda positional, named: None
    names, constants, count = operation.inputs, operation.number_inputs, len(operation.inputs)
    parameters = frozenset(each.name for each in operation.parameters if each.none is None)

    def sort(positional: tuple[Any, ...], named: dict[str, Any]) -> Sorted | None:
        if len(positional) != count:
            return None
        for name, value in named.items():
            if name not in parameters or type(value) not in SCALARS:
                return None
        inputs: list[Any] = []
        for index, value in enumerate(positional):
            if type(value) is Tensor:
                inputs.append(value._native)
            elif type(value) is np.ndarray:
                # The engine borrows it itself where it can, which saves making an object for it.
                name = _TYPE_NAMES.get(value.dtype, "") if value.flags.carray else ""
                inputs.append((value, name) if name else borrowed(value))
            elif type(value) in NUMBERS and names[index] in constants:
                named = named | {names[index]: value}
            else:
                return None
        return inputs, named

    return sort
