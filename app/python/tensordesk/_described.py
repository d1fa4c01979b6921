"""What tensors and steps have in common."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from numbers import Number
from typing import Any, Self

import numpy as np

from . import _native
from ._axis import Axes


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


class Operand(Described):
    """Indexing and operators, each of which is an operation."""

    # NumPy's arrays then leave `array + tensor` to us.
    __array_priority__ = 100

    def sel(self, **selection: Any) -> Self:
        """Select by coordinate: a half-open `slice`, or one coordinate or label, which drops the axis."""
        return self._apply("sel", self, selection=selection)

    def __getitem__(self, index: Any) -> Self:
        return self._apply("getitem", self, index=index if isinstance(index, tuple) else (index,))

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
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")

    def _apply(self, operation: str, *inputs: Any, **arguments: Any) -> Self:
        # That module builds on this one, and an import statement would be a quarter of a tiny call's time.
        result: Self = sys.modules["tensordesk._operations"].function_for(operation)(*inputs, **arguments)
        return result
