"""SciPy's transforms on this engine: `scipy.fft.set_backend(td.scipy_backend)`."""

import operator
from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from ._errors import InputError
from ._operations import function_for

_TRANSFORMS = {kind + rank for kind in ("fft", "ifft", "rfft", "irfft") for rank in ("", "2", "n")}


def _whole_numbers(values: Any) -> list[int]:
    return [operator.index(each) for each in ([values] if np.ndim(values) == 0 else values)]


def _transformed(name: str, given: dict[str, Any]) -> Any:
    values = np.asarray(given["x"])
    if "n" in given:
        where = {"n": given["n"], "axis": operator.index(given["axis"])}
    else:
        # Left out, the axes are the last ones; here they would be those of time.
        sizes = None if given["s"] is None else _whole_numbers(given["s"])
        count = values.ndim if sizes is None else len(sizes)
        axes = _whole_numbers(range(-count, 0) if given["axes"] is None else given["axes"])
        if sizes is not None and -1 in sizes:
            sizes = [
                values.shape[axis] if size == -1 else size for size, axis in zip(sizes, axes, strict=True)
            ]
        where = {"s": sizes, "axes": axes}
    result = function_for(name)(values, norm=given["norm"], **where)
    # SciPy's callers write to what they get.
    return np.asarray(memoryview(result._native.surrender()))


class _ScipyBackend:
    """What the engine does not offer, or would refuse, is left to SciPy, whose errors callers expect."""

    __ua_domain__ = "numpy.scipy.fft"

    def __ua_function__(self, method: Callable[..., Any], positional: Any, named: Any) -> Any:
        if method.__name__ not in _TRANSFORMS:
            return NotImplemented
        call = signature(method).bind(*positional, **named)
        call.apply_defaults()
        if call.arguments.get("plan") is not None or call.arguments["norm"] == "none":
            return NotImplemented
        try:
            return _transformed(method.__name__, call.arguments)
        except (InputError, TypeError, ValueError, IndexError):
            return NotImplemented


scipy_backend = _ScipyBackend()
