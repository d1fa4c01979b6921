"""Sets channels, or the columns of a table, side by side."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Box, Contents, Lazy, axis_at, distinct, is_numeric, name_and_unit, seconds

Item = TypeVar("Item")

_TIME_NAMES = ("t", "time", "times", "timestamp", "time stamp", "time_stamp", "datetime", "elapsed time")
_TIME_SUFFIXES = ("s", "ms", "us", "ns", "sec", "seconds", "min")


class Channel(NamedTuple):
    name: str
    unit: str
    values: Any


def grouped(pairs: Iterable[tuple[Hashable, Item]]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for likeness, item in pairs:
        groups.setdefault(likeness, []).append(item)
    return list(groups.values())


def side_by_side(
    key: str,
    channels: Sequence[Channel],
    rows: Axis | str,
    attrs: dict[str, Any],
    warnings: Sequence[str] = (),
    across: str = "channel",
) -> Contents:
    """Rows × channel under `key`, or one channel alone. Where units differ, each has a key below that."""
    if len(channels) == 1:
        name, unit, values = channels[0]
        return {key: Array(values, [rows], unit, {"name": name} | attrs, warnings)}
    names = distinct(channel.name for channel in channels)
    dtype = np.result_type(*{channel.values.dtype for channel in channels})

    def read(box: Box) -> Any:
        return np.stack([np.asarray(each.values[box[:1]], dtype) for each in channels[box[1]]], axis=1)

    whole = Array(Lazy([channels[0].values.shape[0], len(names)], dtype, read), None, "", attrs, warnings)
    if len({channel.unit for channel in channels}) == 1:
        return {key: replace(whole, axes=[rows, Axis(across, labels=names)], unit=channels[0].unit)}
    named = dict(zip(names, channels, strict=True))
    labels = [f"{name} ({each.unit})" if each.unit else name for name, each in named.items()]
    units = [channel.unit for channel in channels]
    together: Contents = {key: replace(whole, axes=[rows, Axis(across, labels=labels, units=units)])}
    return together | {
        f"{key}/{name}": Array(each.values, [rows], each.unit, attrs, auxiliary=True)
        for name, each in named.items()
    }


def _as_time(column: Channel) -> Channel | None:
    name, unit = name_and_unit(column.name)
    stem, _, suffix = name.rpartition("_")
    if suffix in _TIME_SUFFIXES:
        name, unit = stem, suffix
    # A capital T is as often a temperature.
    if (
        column.values.dtype.kind in "iuf"
        and name.lower() in _TIME_NAMES
        and (name != "T" or unit in _TIME_SUFFIXES)
    ):
        return Channel(name, column.unit or unit, column.values)
    return None


def time_column(columns: Sequence[Channel]) -> tuple[Channel, Channel] | None:
    """The column of time, by its type or else its name: as it is, and with the unit that its name tells."""
    flat = [column for column in columns if len(column.values.shape) == 1]
    times = [(each, each) for each in flat if each.values.dtype.kind in "mM"]
    times += [(each, time) for each in flat if (time := _as_time(each))]
    return times[0] if times and len(columns) > 1 else None


def _row_axis(column: Channel) -> tuple[Axis, dict[str, Any], list[str]]:
    values, unit, warnings = np.asarray(column.values[:]), column.unit, []
    attrs: dict[str, Any] = {}
    if values.dtype.kind in "OUS":
        return Axis(column.name, labels=[str(each) for each in values]), {}, []
    if values.dtype.kind in "mM":
        (values, attrs), unit = seconds(values), "s"
    known = np.flatnonzero(np.isfinite(values))
    if 1 < len(known) < len(values):
        warnings.append(
            f"{len(values) - len(known)} values of {column.name} are missing, and are put between the rest"
        )
        rows = np.arange(len(values))
        inside = rows.clip(known[0], known[-1])
        step = np.median(np.diff(values[known]) / np.diff(known))
        values = np.interp(inside, known, values[known]) + (rows - inside) * step
    return axis_at(column.name, values, unit), attrs, warnings


def table(
    key: str,
    columns: Sequence[Channel],
    index: Channel | Axis | None = None,
    attrs: dict[str, Any] | None = None,
    across: str = "column",
) -> Contents:
    """The columns of numbers, along `index` or else time. Columns of matrices get their own keys."""
    rows: Axis | str = "row"
    attrs, warnings = dict(attrs or {}), list[str]()
    if index is None and (time := time_column(columns)):
        index, columns = time[1], [column for column in columns if column is not time[0]]
    if isinstance(index, Channel):
        rows, start, warnings = _row_axis(index)
        attrs |= start
    elif index is not None:
        rows = index
    if others := [column.name for column in columns if not is_numeric(column.values)]:
        warnings.append(f"left out, since they hold no numbers: {', '.join(others)}")
    numbers = [column for column in columns if is_numeric(column.values)]
    if not numbers:
        return {key: FileError("it has no column of numbers")}
    plain = [column for column in numbers if len(column.values.shape) == 1]
    contents = side_by_side(key, plain, rows, attrs, warnings, across) if plain else {}
    for name, unit, values in numbers:
        if len(values.shape) > 1:
            contents[f"{key}/{name}"] = Array(values, [rows, *[None] * (len(values.shape) - 1)], unit, attrs)
    return contents
