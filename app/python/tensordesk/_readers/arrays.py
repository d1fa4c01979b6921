"""What a reader gives, and what all need to make it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._axis import Axis
from .._errors import FileError

Box = tuple[slice, ...]


@dataclass
class Array:
    """`values` is anything with a shape and a type that a `Box` can cut."""

    values: Any
    axes: Sequence[Axis | str | None] | None = None
    unit: str = ""
    attrs: dict[str, Any] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    auxiliary: bool = False


Contents = dict[str, Array | FileError]


def auxiliary(contents: Contents) -> Contents:
    return {
        key: replace(item, auxiliary=True) if isinstance(item, Array) else item
        for key, item in contents.items()
    }


class Lazy:
    """Values that a function reads. It gets a slice for each axis, with start, stop and step filled in."""

    def __init__(self, shape: Iterable[int], dtype: DTypeLike, read: Callable[[Box], Any]) -> None:
        self.shape = tuple(int(extent) for extent in shape)
        self.dtype = np.dtype(dtype)
        self._read = read

    def __getitem__(self, box: Box | slice) -> Any:
        parts = box if isinstance(box, tuple) else (box,)
        parts += (slice(None),) * (len(self.shape) - len(parts))
        return self._read(
            tuple(slice(*part.indices(size)) for part, size in zip(parts, self.shape, strict=True))
        )


def series(length: int, dtype: DTypeLike, read: Callable[[int, int], Any]) -> Lazy:
    """One axis of values, of which a function reads those from a start to a stop."""
    return Lazy([length], dtype, lambda box: read(box[0].start, box[0].stop)[:: box[0].step])


def is_numeric(values: Any) -> bool:
    return np.dtype(values.dtype).kind in "biufc"


def with_samples(values: Any) -> Any:
    """Records of colours as a last axis."""
    names = values.dtype.names

    def read(box: Box) -> Any:
        colours = np.asarray(values[box[:-1]])
        return np.stack([colours[name] for name in names[box[-1]]], axis=-1)

    return Lazy([*values.shape, len(names)], values.dtype[0], read)


def axis_at(name: str, coordinates: ArrayLike, unit: str = "") -> Axis:
    """An axis that is even if the coordinates are, to within the rounding of their type."""
    given = np.asarray(coordinates)
    values = given.astype(float)
    if not np.isfinite(values).all():
        raise FileError(f"some coordinates of {name} are missing or damaged")
    if len(values) > 1 and values[0] != values[-1]:
        even, step = np.linspace(values[0], values[-1], len(values), retstep=True)
        precision = np.finfo(given.dtype if given.dtype.kind == "f" else float).eps
        if np.abs(values - even).max() <= min(2 * precision * np.abs(values).max(), abs(step) / 100):
            return Axis(name, float(values[0]), float(step), unit)
    return Axis(name, unit=unit, coords=values)


def seconds(times: Any) -> tuple[Any, dict[str, Any]]:
    """Durations in seconds, or dates in seconds from the first, with the attribute that keeps that."""
    second = np.timedelta64(1, "s")
    if times.dtype.kind == "m":
        return times / second, {}
    known = times[~np.isnat(times)]
    if not known.size:
        return np.full(times.shape, np.nan), {}
    return (times - known[0]) / second, {"start_time": float((known[0] - np.datetime64(0, "s")) / second)}


def distinct(names: Iterable[str]) -> list[str]:
    """Names for keys or labels. One that is repeated or empty gets a number."""
    given = list(names)
    counts, taken = Counter(given), set(given)
    numbers: Counter[str] = Counter()
    for position, name in enumerate(given):
        if counts[name] > 1 or not name:
            while given[position] in taken:
                numbers[name] += 1
                given[position] = f"{name} {numbers[name]}".strip()
            taken.add(given[position])
    return given


def name_and_unit(heading: str) -> tuple[str, str]:
    """The parts of "Speed (m/s)" or "Speed [m/s]". A number in brackets is no unit."""
    match = re.fullmatch(r"(.*?)[\s_]*[(\[]([^()\[\]]*[^\d\s()\[\]][^()\[\]]*)[)\]]", heading.strip())
    return (match[1], match[2]) if match else (heading, "")


def simple(properties: Mapping[str, Any]) -> dict[str, Any]:
    """The properties that are text or one number, but for those that mean something else to a tensor."""
    reserved = ("kind", "degree", "form", "carrier", "start_time", "annotations", "vector")
    values = {
        name: value.item() if isinstance(value, np.number) else value for name, value in properties.items()
    }
    return {
        name: value
        for name, value in values.items()
        if name not in reserved
        and (isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 2**63))
    }


def decoded(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


def text_of(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", decoded(path.read_bytes()))
