"""Sorts the arguments of the commonest calls, in a fraction of the time that `inspect` would take."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._tensor import Tensor, borrowed
from ._waiting import FEWEST_ELEMENTS, Waiting, compute_waiting

# NumPy takes microseconds to spell the name of a type.
_TYPE_NAMES = {np.dtype(code): np.dtype(code).name for code in "?ilfdFD"}
Sorted = tuple[list[Any], dict[str, Any]]
NUMBERS = frozenset({bool, int, float, complex})
_READ_ONCE = frozenset({"sum", "mean", "rms", "prod", "max", "min"})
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
                inputs.append(value._waiting or value._native)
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


def waiting_call(
    operation: _native.Operation, inputs: list[Any], arguments: dict[str, Any]
) -> Waiting | None:
    """A pointwise call that can wait: on large tensors of fractions, which nobody can change meanwhile."""
    sizes = [
        FEWEST_ELEMENTS if type(each) is Waiting else -1 if type(each) is tuple else each.plain_size
        for each in inputs
    ]
    if not sizes or max(sizes) < FEWEST_ELEMENTS or min(sizes) < 0:
        return None
    given = [each.description for each in inputs]
    if operation.name == "astype" or any(np.dtype(each.dtype).kind not in "fc" for each in given):
        return None  # These are checked by their values.
    (result,), _, _ = operation.infer(given, arguments, "")
    # One that is broadcast would be computed again for each copy.
    repeated = any(type(each) is Waiting and each.description.shape != result.shape for each in inputs)
    return None if repeated else Waiting(operation, inputs, arguments, result)


def ready(operation: _native.Operation, inputs: list[Any]) -> list[Any]:
    """Compute all that waits, but for what a reduction can compute as it reads."""
    read = inputs[0] if operation.name in _READ_ONCE and type(inputs[0]) is Waiting else None
    compute_waiting(but=read)
    return (
        [read.for_reduction()]
        if read
        else [each.value() if type(each) is Waiting else each for each in inputs]
    )
