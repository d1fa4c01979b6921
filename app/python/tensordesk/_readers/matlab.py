"""The arrays inside MATLAB's objects, through mat-io. The MAT plugin reads the rest, and calls this."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Contents, auxiliary, axis_at, is_numeric, name_and_unit, seconds
from .channels import Channel, table
from .limits import library, reserve
from .remote import reader

_DEEPEST = 64
# A variable of a table that is wider than this, such as a spectrum in each row, is an array of its own.
_MOST_COLUMNS = 8
_TEXTS = ("string", "categorical", "function_handle", "function_handle_workspace")


def _class(value: Any) -> str:
    return str(getattr(value, "classname", None) or "")


def _fields(value: Any) -> dict[str, Any]:
    """The properties of one object, or the fields of one struct."""
    if isinstance(properties := getattr(value, "properties", None), dict):
        # A class that saves itself keeps all in one struct.
        return (_fields(properties["any"]) if set(properties) == {"any"} else {}) or properties
    if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
        return {name: value.flat[0][name] for name in value.dtype.names}
    return {}


def _texts(cells: Any) -> list[str]:
    return ["".join(map(str, np.ravel(cell))) for cell in np.ravel(cells, "F")]


def _numbers(value: Any) -> Any:
    """A numeric array as it is, and dates or durations as NumPy's. Anything else is None."""
    if _class(value) in ("datetime", "duration"):
        dated = _class(value) == "datetime"
        stored = np.asarray(_fields(value).get("data" if dated else "millis", np.empty((0, 0))))
        known = np.isfinite(stored)
        # A date's imaginary part holds what its real one has no digits for. Nanoseconds reach over 292 years.
        scale, unit = (10**6, "ns") if np.abs(stored[known]).max(initial=0) < 9e12 else (10**3, "us")
        fraction, whole = np.modf(np.where(known, stored.real, 0))
        ticks = whole.astype(np.int64) * scale + np.rint(
            (fraction + np.nan_to_num(stored.imag)) * scale
        ).astype(np.int64)
        return np.where(known, ticks, np.iinfo(np.int64).min).astype(f"{'M' if dated else 'm'}8[{unit}]")
    if hasattr(value, "toarray"):
        reserve(value.shape[0] * value.shape[1] * value.dtype.itemsize)
        return value.toarray()
    return np.asarray(value) if isinstance(value, np.ndarray) and is_numeric(value) else None


def _columns(data: Any, names: list[str], units: list[str], count: int) -> Iterator[Channel]:
    for position, (name, variable) in enumerate(zip(names, data.ravel(), strict=True)):
        unit, values = "".join(units[position : position + 1]), _numbers(variable)
        if values is None:
            yield Channel(name, "", np.broadcast_to(np.array(None), [count]))
        elif values.ndim > 2 or values.shape[1] > _MOST_COLUMNS:
            yield Channel(name, unit, values)
        else:
            for number, column in enumerate(values.T, 1):
                yield Channel(name if values.shape[1] == 1 else f"{name}_{number}", unit, column)


def _longest(fields: dict[str, Any], *labels: str) -> list[str]:
    """Newer versions keep the true names beside those that older ones allow."""
    return next((names for label in labels if (names := _texts(fields.get(label, [])))), [])


def _table(key: str, fields: dict[str, Any]) -> Contents:
    stated, count = _fields(fields["props"]) | fields, int(fields["nrows"].item())
    names = _longest(stated, "VariableNames2048", "VariableNamesOriginal", "varnames")
    columns = list(_columns(fields["data"], names, _texts(stated.get("VariableUnits", [])), count))
    rows = _texts(fields["rownames"])
    return table(key, columns, Axis("row", labels=rows) if rows else None)


def _timetable(key: str, fields: dict[str, Any]) -> Contents:
    count = int(fields["numRows"].item())
    names = _longest(fields, "varNames2048", "varNamesOrig", "varNames")
    columns = list(_columns(fields["data"], names, _texts(fields["varUnits"]), count))
    if (times := _numbers(fields["rowTimes"])) is not None:
        return table(key, columns, Channel("time", "s", times.ravel()))
    regular = _fields(fields["rowTimes"])
    origin, step = _numbers(regular["origin"]).ravel(), regular["stepSize"]
    if _class(step) == "calendarDuration":
        parts = _fields(_fields(step)["components"])
        months, days, milliseconds = (
            np.arange(count) * int(parts[name].sum()) for name in ("months", "days", "millis")
        )
        month = origin.astype("M8[M]")
        times = (month + months) + (origin - month) + days.astype("m8[D]") + milliseconds.astype("m8[ms]")
        return table(key, columns, Channel("time", "s", times))
    by_rate = regular["specifiedAsRate"].item()
    interval = 1 / regular["sampleRate"].item() if by_rate else _fields(step)["millis"].item() / 1000
    start, attrs = seconds(origin)
    return table(key, columns, Axis("time", start[0], interval, "s"), attrs)


def _timeseries(key: str, fields: dict[str, Any]) -> Contents:
    about = _fields(fields["TimeInfo"])
    values, times = _numbers(fields["Data_"]), np.ravel(fields.get("Time_", []))
    unit = "".join(_texts(about.get("Units", [])))
    times = times if times.size else np.ravel(about.get("Time_", []))
    time = (
        axis_at("time", times, unit)
        if times.size
        else Axis("time", about["Start_"].item(), about["Increment_"].item(), unit)
    )
    # Time comes first in a matrix, and last in anything larger.
    values = np.moveaxis(values, -1, 0) if values.ndim > 2 else values
    values = values.reshape(len(values)) if values.size == len(values) else values
    units = "".join(_texts(_fields(fields.get("DataInfo")).get("Units", [])))
    return {key: Array(values, [time, *["channel" if values.ndim == 2 else None] * (values.ndim - 1)], units)}


def _dataset(key: str, fields: dict[str, Any]) -> Contents:
    """Eigenvector's DataSet, which has a scale and labels for each axis, with their titles."""
    values = _numbers(fields["data"])
    axes: list[Axis | str] = []
    for mode, size in enumerate(values.shape):
        scale, title = fields["axisscale"][mode].reshape(2, -1, order="F")[:, 0]
        labels, heading = fields["label"][mode].reshape(2, -1, order="F")[:, 0]
        name, unit = name_and_unit(
            "".join(_texts(title) or _texts(heading) or _texts(fields["title"][mode].flat[0]))
        )
        if scale.size == size and np.isfinite(scale).all():
            axes.append(axis_at(name, scale.ravel(), unit))
        else:
            axes.append(
                Axis(name, labels=[each.strip() for each in _texts(labels)]) if labels.size == size else name
            )
    return {f"{key}/data": Array(values, axes)}


_CLASSES = {"table": _table, "timetable": _timetable, "timeseries": _timeseries, "dataset": _dataset}


def _walk(key: str, value: Any, inside: bool, above: tuple[int, ...]) -> Contents:
    """The arrays within `value` that lie inside an object. Handles may refer to what holds them."""
    if id(value) in above or len(above) > _DEEPEST or _class(value) in _TEXTS:
        return {}
    if (values := _numbers(value)) is not None:
        if values.dtype.kind in "mM":
            elapsed, attrs = seconds(values)
            return {key: Array(elapsed, None, "s", attrs)} if values.size else {}
        return {key: Array(values)} if inside and values.size else {}
    if isinstance(unread := getattr(value, "properties", None), np.ndarray) and not unread.dtype.names:
        return {key: FileError(f"its {_class(value)} is damaged, or is an object of Java or COM")}
    members = _fields(value)
    if members and _class(value) in _CLASSES:
        # Another class of the same name, or a layout that we do not know, gives its properties as they are.
        with suppress(KeyError, IndexError, AttributeError, ValueError):
            return _CLASSES[_class(value)](key, members)
    if not members and isinstance(value, np.ndarray) and value.dtype.kind in "OV":
        elements = value.ravel("F")
        members = {
            str(i): elements[i : i + 1] if value.dtype.names else elements[i] for i in range(value.size)
        }
    contents: Contents = {}
    for name, member in members.items():
        contents |= _walk(f"{key}/{name}", member, inside or bool(_class(value)), (*above, id(value)))
    # What an object keeps beside its data, such as their size, needs its key.
    if _class(value) and (main := {f"{key}/data", f"{key}/Data"} & set(contents)):
        return {name: contents[name] for name in main} | auxiliary(
            {k: v for k, v in contents.items() if k not in main}
        )
    return contents


def _variables(path: Path) -> dict[str, Any]:
    """mat-io asks for newer libraries than Debian has, but without its conversions needs little of them."""
    if not hasattr(library("pandas").options, "future"):
        library("pandas._config.config").register_option("future.infer_string", False)
    load = library("matio").load_from_mat
    # Left unconverted, an enumeration would fail the whole object that holds it. It has no numbers for us.
    library("matio.subsystem.subsys").MatSubsystem.load_mcos_enumeration = lambda *_, **__: np.empty((0, 0))
    # In NumPy 1, uint64 plus a Python number is a float, and so no index.
    promote = getattr(np, "_set_promotion_state", None) if np.__version__.startswith("1.") else None
    try:
        if promote:
            promote("weak")
        return dict(load(path, raw_data=True))
    finally:
        if promote:
            promote("legacy")


@reader(title="MATLAB objects")
def read_objects(path: Path) -> Contents:
    contents: Contents = {}
    for name, value in _variables(path).items():
        if not name.startswith("__"):
            contents |= _walk(name, value, False, ())
    return contents
