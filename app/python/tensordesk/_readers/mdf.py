"""ASAM's measurement data format, through asammdf."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Contents, Lazy, axis_at, distinct, is_numeric
from .channels import Channel, table
from .limits import library, reserve
from .remote import reader

# By the kind of a master channel.
_MASTERS = {1: ("time", "s"), 2: ("angle", "rad"), 3: ("distance", "m"), 4: ("index", "")}
_FUNCTIONS = r"(?:a|arc)?(?:sin|cos|tan)h?|exp|log|log10|ln|sqrt|abs|pow"
_ARITHMETIC = re.compile(
    rf"(?:[-+*/^%&|~<>=!(),\s]|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|x1?|{_FUNCTIONS})*+", re.I
)


def _require_arithmetic(conversion: Any) -> None:
    """The library hands formulas to Python's `eval`."""
    if not _ARITHMETIC.fullmatch(formula := getattr(conversion, "formula", "") or ""):
        raise FileError(f"the formula {formula[:60]!r} is more than arithmetic")
    for part in (getattr(conversion, "referenced_blocks", None) or {}).values():
        _require_arithmetic(part)


def _channel(file: Any, group: int, index: int, length: int) -> Channel:
    channel = file.groups[group].channels[index]
    _require_arithmetic(channel.conversion)

    def get(start: int, count: int, raw: bool) -> Any:
        where = {"group": group, "index": index, "record_offset": start, "record_count": count}
        return file.get(**where, raw=raw, samples_only=True, ignore_invalidation_bits=True)

    stored, invalid = get(0, 1, raw=True)
    if stored.dtype.names and channel.name in stored.dtype.names:  # An array, beside its axes.
        stored = stored[channel.name]
    conversion = channel.conversion if is_numeric(stored) else None
    # Where a table gives names for the numbers, such as gears, the numbers are the data.
    named = conversion is not None and any(
        isinstance(part, bytes) for part in (getattr(conversion, "referenced_blocks", None) or {}).values()
    )
    exact = conversion is None and invalid is None
    dtype = stored.dtype if exact or not is_numeric(stored) else np.result_type(stored.dtype, float)

    def read(box: tuple[slice, ...]) -> Any:
        values, invalid = get(box[0].start, box[0].stop - box[0].start, raw=True)
        values = values[channel.name] if values.dtype.names else values
        if named:
            values = _partly_named(conversion, values)
        elif conversion is not None:
            values = conversion.convert(values)
        if invalid is not None:
            values = np.where(np.reshape(invalid, (-1,) + (1,) * (values.ndim - 1)), np.nan, values)
        return values[(slice(None, None, box[0].step), *box[1:])]

    unit = channel.unit if getattr(channel, "unit", "") else file.get_channel_unit(group=group, index=index)
    return Channel(channel.name, unit, Lazy([length, *stored.shape[1:]], dtype, read))


def _partly_named(conversion: Any, values: Any) -> Any:
    """A table may also scale most numbers and name a few, such as "sensor fault". Those are missing."""
    if all(isinstance(part, bytes | None) for part in conversion.referenced_blocks.values()):
        return values
    distinct_values, positions = np.unique(values, return_inverse=True)
    converted = conversion.convert(distinct_values, as_object=True)
    numbers = np.array([np.nan if isinstance(each, bytes | str) else each for each in converted], float)
    return numbers[positions].reshape(values.shape)


def _rows(file: Any, number: int) -> tuple[Axis, int, int]:
    """The axis of a group, its length, and the kind of its master."""
    group = file.groups[number]
    length, source = group.channel_group.cycles_nr, number
    if number not in file.masters_db:
        source = getattr(group.channel_group, "cg_master_index", -1)
    if source not in file.masters_db:
        return Axis("row"), length, 0
    master = file.groups[source].channels[file.masters_db[source]]
    _require_arithmetic(master.conversion)
    reserve(8 * length)
    coordinates, kind = file.get_master(number), getattr(master, "sync_type", 1)
    if len(coordinates) < length:
        raise FileError(f"it has {len(coordinates)} of {length} records, so the file is damaged or cut off")
    name, unit = _MASTERS.get(kind, _MASTERS[1])
    return axis_at(name, coordinates[:length], unit), length, kind


def _annotations(events: list[Any], kind: int) -> list[dict[str, Any]]:
    ends = {event.range_start: event.value for event in events if event.range_type == 2}
    return [
        {
            "label": event.name or event.comment or "event",
            "start": event.value,
            "stop": ends.get(number, event.value),
        }
        for number, event in enumerate(events)
        if event.sync_type == kind and event.range_type != 2
    ]


@reader(".mf4", ".mdf", title="ASAM MDF", signatures=[b"MDF     ", b"UnFinMF "])
def read_mdf(path: Path) -> Contents:
    file = library("asammdf").MDF(path, process_bus_logging=False)
    names = (getattr(group.channel_group, "acq_name", "") or "group" for group in file.groups)
    contents: Contents = {}
    for number, key in enumerate(distinct(names)):
        indices = [
            index
            for index in range(len(file.groups[number].channels))
            if index != file.masters_db.get(number)
        ]
        if not indices or not file.groups[number].channel_group.cycles_nr:
            continue
        try:
            rows, length, kind = _rows(file, number)
            channels = [_channel(file, number, index, length) for index in indices]
        except FileError as error:
            contents[key] = error
            continue
        attrs = {"start_time": file.header.start_time.timestamp()}
        if annotations := _annotations(getattr(file, "events", []), kind):
            attrs["annotations"] = annotations
        contents |= table(key, channels, rows, attrs, "channel")
    return contents
