"""To and from xarray, with axes and units."""

from typing import Any

import numpy as np

from ._axis import Axis
from ._described import Described
from ._errors import InputError
from ._values import plain

# The exact axis, with what an inverse transform would restore. It goes in `encoding`, which no file gets.
_EXACT = "tensordesk_axis"


def _unnamed(position: int) -> str:
    return f"dim_{position}"


def to_xarray(source: Described) -> Any:
    import xarray  # noqa: PLC0415 - it is optional

    names = [axis.name or _unnamed(position) for position, axis in enumerate(source.axes)]
    coordinates = {
        name: xarray.Variable(
            name,
            axis.labels or axis.coords,
            {"units": axis.unit} if axis.unit and not axis.labels else {},
            {_EXACT: axis.to_dict()},
        )
        for name, axis in zip(names, source.axes, strict=True)
        if set(axis.to_dict()) - {"name", "size"}
    }
    attributes = source.attrs | ({"units": source.unit} if source.unit else {})
    return xarray.DataArray(np.array(source), coordinates, names, attrs=attributes)


def _axis_from(name: str, coordinate: Any) -> Axis:
    values = coordinate.values
    if fields := coordinate.encoding.get(_EXACT):
        exact = Axis.from_dict({**fields, "name": name})
        if np.array_equal(values, exact.labels or exact.coords) and (
            exact.labels or exact.unit == coordinate.attrs.get("units", "")
        ):
            return exact
    if values.dtype.kind in "Mm":
        elapsed = values - values[:1] if values.dtype.kind == "M" else values
        return Axis(name, coords=elapsed / np.timedelta64(1, "s"), unit="s")
    if values.dtype.kind in "iuf":
        return Axis(name, coords=values, unit=str(coordinate.attrs.get("units", "")))
    return Axis(name, labels=[str(each) for each in values])


def parts_of_xarray(array: Any) -> tuple[Any, list[Axis | str], str, dict[str, Any]]:
    """Its values, axes, unit and attributes."""
    if not hasattr(array, "dims") or hasattr(array, "data_vars"):
        raise InputError(f"expected a DataArray, such as dataset[name], not a {type(array).__name__}")
    axes: list[Axis | str] = []
    for position, dimension in enumerate(array.dims):
        name = "" if dimension == _unnamed(position) else str(dimension)
        axes.append(_axis_from(name, array.coords[dimension]) if dimension in array.coords else name)
    attributes = {
        key: value
        if isinstance(value, bool | int | float | complex | str | list | dict | None)
        else str(value)
        for key, value in plain(array.attrs).items()
    }
    return array.values, axes, str(attributes.pop("units", "")), attributes
