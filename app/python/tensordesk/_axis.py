"""Axes: a name, a unit, and even, uneven or labelled coordinates."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InputError
from ._values import plain


class Axis:
    """One dimension of a tensor. An even axis takes its size from the tensor that it is given to."""

    def __init__(
        self,
        name: str = "",
        start: float = 0,
        step: float = 1,
        unit: str = "",
        *,
        coords: ArrayLike | None = None,
        labels: Sequence[str] | None = None,
        units: Sequence[str] | None = None,
    ) -> None:
        if coords is not None and (start, step) != (0, 1):
            raise InputError("coords: cannot go with start or step")
        if hasattr(coords, "__array__") and np.asarray(coords).dtype.kind in "mM":
            raise InputError(
                'coords: give times as numbers, such as (t - t[0]) / np.timedelta64(1, "s"), and a unit'
            )
        fields = {
            "name": name,
            "start": start,
            "step": step,
            "unit": unit,
            "coords": coords,
            "labels": labels,
            "units": units,
        }
        self._native = _native.Axis(plain(fields))

    @classmethod
    def _wrap(cls, native: _native.Axis) -> "Axis":
        axis = cls.__new__(cls)
        axis._native = native
        return axis

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Axis":
        """The axis that `to_dict` described."""
        return cls._wrap(_native.Axis(plain(fields)))

    def to_dict(self) -> dict[str, Any]:
        """All of the axis as plain data, with what an inverse transform would restore."""
        return self._native.to_dict()

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def unit(self) -> str:
        return self._native.unit

    @property
    def size(self) -> int:
        return self._native.size

    @property
    def coords(self) -> NDArray[np.float64]:
        return np.asarray(memoryview(self._native.coordinates()))

    @property
    def start(self) -> float:
        return self._native.start

    @property
    def step(self) -> float | None:
        """None if the coordinates are uneven, as are those of an FFT before `fftshift`."""
        return self._native.step

    @property
    def labels(self) -> list[str] | None:
        return self._native.labels

    @property
    def units(self) -> list[str] | None:
        """The unit of the values at each label, where those differ."""
        return None if self._native.units is None else list(self._native.units)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Axis)
            and (self.name, self.unit, self.labels) == (other.name, other.unit, other.labels)
            and self._native.has_coordinates_of(other._native)
        )

    def __hash__(self) -> int:
        return hash((self.name, self.unit, self.size))

    def __reduce__(self) -> tuple[Any, ...]:
        return Axis.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"<Axis {self._native.summary()}>"


class Axes:
    """A tensor's axes, by position or by name."""

    def __init__(self, description: _native.Description) -> None:
        self._description = description
        self._axes = [Axis._wrap(axis) for axis in description.axes]

    def __getitem__(self, key: int | str) -> Axis:
        return self._axes[self._description.axis_index(plain(key))]

    def __len__(self) -> int:
        return len(self._axes)

    def __iter__(self) -> Iterator[Axis]:
        return iter(self._axes)

    def __contains__(self, key: object) -> bool:
        return any(key in (axis, axis.name) for axis in self._axes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Axes) and self._axes == other._axes

    def __hash__(self) -> int:
        return hash(tuple(self._axes))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_axes, (self._axes,)

    def __repr__(self) -> str:
        return repr(self._axes)


def _unpickled_axes(axes: list[Axis]) -> Axes:
    return Axes(_native.Description([axis._native for axis in axes]))
