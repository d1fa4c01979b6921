"""What tensors and steps have in common."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from numbers import Number
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._axis import Axes
from ._errors import InputError


class Described(ABC):
    """A shape, a type, axes and a unit, known without the samples."""

    @property
    @abstractmethod
    def _description(self) -> _native.Description: ...

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._description.shape)

    @property
    def ndim(self) -> int:
        return len(self._description.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._description.dtype)

    @property
    def unit(self) -> str:
        return self._description.unit

    @property
    def attrs(self) -> dict[str, Any]:
        return self._description.attrs

    @property
    def device(self) -> str:
        return self._description.device

    @property
    def axes(self) -> Axes:
        return Axes(self._description)

    def _summary(self) -> str:
        description = self._description
        if description.is_opaque:
            return description.summary()
        unit = f" in {self.unit}" if self.unit else ""
        return description.summary() + unit + "".join(f"\n  {axis.summary()}" for axis in description.axes)


def _operator(operation: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def apply(self: "Operand", other: Any) -> Any:
        if not (isinstance(other, Number | list | tuple | str) or hasattr(other, "__array__")):
            return NotImplemented
        if isinstance(other, str) and not other.lstrip("+-−.")[:1].isdigit():
            return NotImplemented
        if operation == "multiply":
            # The engine sees descriptions alone, so it knows neither a square nor one of NumPy's numbers.
            if other is self and self.dtype != bool:
                return self._apply("power", self, 2)
            if isinstance(other, np.generic):
                other = sys.modules["tensordesk._tensor"].tensor(other, attrs={"kind": "factor"})
        return self._apply(operation, *((other, self) if reflected else (self, other)))

    return apply


def _logical(operation: str) -> Callable[..., Any]:
    def apply(self: "Operand", other: Any = False) -> Any:
        for each in (self, other):
            if (dtype := each.dtype if hasattr(each, "dtype") else np.asarray(each).dtype).kind != "b":
                raise InputError(
                    f"&, | and ~ are for masks, not for {dtype}; put each comparison in brackets"
                )
        return self._apply(operation, self, other)

    return apply


def _reduction(operation: str) -> Callable[..., Any]:
    def apply(self: "Operand", *positional: Any, **named: Any) -> Any:
        if "out" in named:  # np.mean and its kin look for a method, and their callers want NumPy's answer.
            return getattr(self.values, operation)(*positional, **named)
        return self._apply(operation, self, *positional, **named)

    apply.__doc__ = f"The same as td.{operation}."
    return apply


class Operand(Described):
    """Indexing and operators, each of which is an operation."""

    # NumPy's arrays then leave `array + tensor` to us.
    __array_priority__ = 100

    def sel(self, **selection: Any) -> Self:
        """Select by a half-open `slice`, a list, or one coordinate or label, which drops the axis."""
        return self._apply("sel", self, selection=selection)

    def drop(self, **selection: Any) -> Self:
        """All but these labels, coordinates or ranges."""
        return self._apply("drop", self, selection=selection)

    def __getitem__(self, index: Any) -> Self:
        items = index if isinstance(index, tuple) else (index,)
        masks = [place for place, item in enumerate(items) if getattr(item, "dtype", "") == "bool"]
        if len(masks) != 1 or any(isinstance(item, list | tuple) for item in items):
            return self._apply("getitem", self, index=items)
        return self._masked(items, masks[0])

    def _masked(self, items: tuple[Any, ...], place: int) -> Self:
        """A mask is an input, so that a step follows it, and a long one is no long argument."""
        mask, before, after = items[place], items[:place], items[place + 1 :]
        rest = self
        if any(not isinstance(item, slice) or item != slice(None) for item in before + after):
            rest = self[(*before, slice(None), *after)]
        from_end = any(item is Ellipsis for item in before)
        kept = sum(item is None or isinstance(item, slice) for item in (after if from_end else before))
        axis: int | str = -1 - kept if from_end else kept
        name = mask.axes[0].name if isinstance(mask, Operand) and mask.ndim == 1 else ""
        if len(items) == 1 and name and name in [each.name for each in self.axes]:
            axis = name
        return self._apply("gather", rest, mask, axis=axis)

    @property
    def T(self) -> Self:
        return self._apply("transpose", self)

    @property
    def values(self) -> NDArray[Any]:
        """The same as np.asarray gives."""
        return np.asarray(self)

    sum, prod, mean, median = map(_reduction, ("sum", "prod", "mean", "median"))
    std, var, rms, quantile = map(_reduction, ("std", "var", "rms", "quantile"))
    max, min, argmax, argmin, cumsum = map(_reduction, ("max", "min", "argmax", "argmin", "cumsum"))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[position] for position in range(len(self)))

    def __abs__(self) -> Self:
        return self._apply("abs", self)

    def __neg__(self) -> Self:
        return self._apply("negative", self)

    def __pos__(self) -> Self:
        return self

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", reflected=True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", reflected=True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __and__ = __rand__ = _logical("minimum")
    __or__ = __ror__ = _logical("maximum")
    __invert__ = _logical("equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")

    def _apply(self, operation: str, *inputs: Any, **arguments: Any) -> Self:
        # That module builds on this one, and an import statement would be a quarter of a tiny call's time.
        result: Self = sys.modules["tensordesk._operations"].function_for(operation)(*inputs, **arguments)
        return result
