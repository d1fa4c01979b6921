"""Variables with named dimensions under the CF conventions, as netCDF and Zarr hold them."""

import math
import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Box, Contents, Lazy, axis_at, is_numeric, seconds, simple
from .limits import library, reserve

_PACKING = (
    "scale_factor",
    "add_offset",
    "_FillValue",
    "missing_value",
    "_Unsigned",
    "valid_min",
    "valid_max",
)
_NEUTRAL = ("scale_factor", 1), ("add_offset", 0)
# Up to this many whole numbers are looked through, to keep their type if none is missing.
_FEW = 1 << 22
_SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86400}
_WORDS = ("nanosecond", "microsecond", "millisecond", "second", "minute", "hour", "day")
_SYMBOLS = dict(zip(_WORDS, _SECONDS, strict=True)) | {"sec": "s", "hr": "h", "us": "µs"}


class Variable(NamedTuple):
    values: Any
    dimensions: tuple[str, ...]
    attrs: dict[str, Any]
    default_fill: Any = None


def unpacked(stored: Any, attrs: dict[str, Any], default_fill: Any = None) -> Any:
    """The values that stored numbers stand for, with NaN for those that are missing."""
    own = np.dtype(stored.dtype).newbyteorder("=")
    unsigned = own.kind == "i" and str(attrs.get("_Unsigned")).lower() == "true"
    meant = np.dtype(f"u{own.itemsize}") if unsigned else own

    def stated(name: str, default: Any = None) -> Any:
        value = attrs.get(name, default)
        with suppress(ValueError):
            numbers = np.atleast_1d(
                float(value) if isinstance(value, str) else [] if value is None else value
            )
            return numbers.astype(own).view(meant) if unsigned and numbers.dtype.kind == "i" else numbers
        return np.array([])

    scale, offset = (np.array([*np.ravel(attrs.get(name, [])), usual], float)[0] for name, usual in _NEUTRAL)
    scaled = (scale, offset) != (1, 0)
    fills = [*stated("_FillValue", default_fill), *stated("missing_value")]
    fills = [own.type(fill) if own.kind == "f" else fill for fill in fills if fill == fill]
    low, high = (stated(name) for name in ("valid_min", "valid_max"))
    if len(both := stated("valid_range")) == 2:
        low, high = both[:1], both[1:]

    def read(box: Box, dtype: Any) -> Any:
        numbers = np.asarray(stored[box], own).view(meant)
        values = np.array(numbers * np.full(1, scale) + offset if scaled else numbers, dtype).reshape(
            numbers.shape
        )
        missing = np.isin(numbers, fills)
        for limit, beyond in (low, np.less), (high, np.greater):
            # Limits in fractions, for whole numbers with a scale, are those of the unpacked values.
            if len(limit):
                compared = values if scaled and limit.dtype.kind == "f" and own.kind != "f" else numbers
                missing |= beyond(compared, compared.dtype.type(limit[0]) if own.kind == "f" else limit[0])
        return np.where(missing, np.nan, values) if missing.any() else values

    dtype = meant
    if scaled:
        dtype = np.result_type(meant, float)
    elif own.kind in "iu" and (fills or len(low) or len(high)):
        everything = tuple(slice(0, extent, 1) for extent in stored.shape)
        if math.prod(stored.shape) > _FEW or read(everything, meant).dtype != meant:
            dtype = np.dtype(float)
    return Lazy(stored.shape, dtype, lambda box: read(box, dtype))


def _dated(name: str, values: Any, unit: str, calendar: str) -> tuple[Axis, dict[str, Any]]:
    match = re.fullmatch(r"\s*(\w\w+?|\w)s?\s+since\s+(.*)", unit, re.IGNORECASE)
    if match and len(values) and (symbol := _SYMBOLS.get(match[1].lower(), match[1].lower())) in _SECONDS:
        with suppress(ValueError):
            cftime = library("cftime")
            date = cftime.num2date(0, f"seconds since {match[2]}", calendar)
            start = float(cftime.date2num(date, "microseconds since 1970-01-01", calendar)) / 1e6
            # The first is taken off before rounding, which would lose the digits of nanoseconds.
            whole = values.astype(np.int64) if values.dtype.kind in "iu" else values.astype(float)
            return axis_at(name, whole - whole[0], symbol), {
                "start_time": start + float(values[0]) * _SECONDS[symbol]
            } | ({} if "gregorian" in calendar or calendar == "standard" else {"calendar": calendar})
    return axis_at(name, values, unit), {}


def _axis(name: str, variable: Variable) -> tuple[Axis, dict[str, Any]]:
    reserve(8 * math.prod(variable.values.shape))
    if is_numeric(variable.values):
        values = unpacked(variable.values, variable.attrs, variable.default_fill)[:]
        calendar = str(variable.attrs.get("calendar", "standard")).lower()
        return _dated(name, values, str(variable.attrs.get("units", "")), calendar)
    values = np.asarray(variable.values[:])
    if values.dtype.kind in "mM":
        elapsed, attrs = seconds(values)
        return axis_at(name, elapsed, "s"), attrs
    texts = [b"".join(row) for row in values] if values.ndim == 2 else values.tolist()
    labels = [each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in texts]
    return Axis(name, labels=[label.strip() for label in labels]), {}


def _coordinate(dimension: str, variable: Variable, variables: dict[str, Variable]) -> str | None:
    """The variable that is named as the dimension, or else the times or names that lie along it."""
    for name in dimension, *str(variable.attrs.get("coordinates", "")).split():
        if other := variables.get(name):
            characters = other.values.dtype == "S1"
            tells = (
                name == dimension
                or " since " in str(other.attrs.get("units"))
                or not is_numeric(other.values)
            )
            if tells and other.dimensions[: -1 if characters else None] == (dimension,):
                return name
    return None


def arrays(variables: dict[str, Variable], unpack: bool) -> Contents:
    """Coordinates, their bounds and the like are auxiliary, and come last."""
    helpers = {
        name
        for variable in variables.values()
        for role in ("coordinates", "bounds", "climatology", "grid_mapping")
        for name in str(variable.attrs.get(role, "")).split()
    } | {name for name, variable in variables.items() if variable.dimensions in ((name,), ())}
    numeric = [name for name, variable in variables.items() if is_numeric(variable.values)]
    if helpers.issuperset(numeric):
        helpers = set()
    known: dict[str, tuple[Axis, dict[str, Any]]] = {}
    contents: Contents = {}
    for name in sorted(numeric, key=helpers.__contains__):
        variable = variables[name]
        attrs, warnings = simple(variable.attrs), []
        axes: list[Axis | str] = []
        for dimension, size in zip(variable.dimensions, variable.values.shape, strict=True):
            source = _coordinate(dimension, variable, variables)
            axes.append(dimension)
            if source and source != name and size and variables[source].values.shape[0] == size:
                try:
                    known[source] = known.get(source) or _axis(source, variables[source])
                    axes[-1] = known[source][0]
                    attrs |= known[source][1]
                except FileError as error:
                    warnings.append(f"{error}, so it is left without")
        values = variable.values
        if unpack:
            values = unpacked(values, variable.attrs, variable.default_fill)
            attrs = {key: value for key, value in attrs.items() if key not in _PACKING}
        unit = str(attrs.pop("units", ""))
        contents[name] = Array(values, axes, unit, attrs, warnings, auxiliary=name in helpers)
    return contents
