"""The functions in a Universal File, which are its data sets 58 and 58b, through pyuff."""

from pathlib import Path
from typing import Any

from .._axis import Axis
from .._errors import FileError
from .arrays import Contents, axis_at, decoded, distinct
from .channels import Channel, grouped, side_by_side
from .limits import library
from .remote import reader

_HEADER_LINES = 13
_FUNCTIONS = {
    1: "time response",
    2: "auto spectrum",
    3: "cross spectrum",
    4: "frequency response",
    5: "transmissibility",
    6: "coherence",
    7: "autocorrelation",
    8: "cross-correlation",
    9: "power spectral density",
    10: "energy spectral density",
    12: "spectrum",
}
_POWERS = (2, 3, 9, 10)
_ABSCISSAS = {17: ("time", "s"), 18: ("frequency", "Hz"), 19: ("speed", "rpm"), 20: ("order", "")}


def _stated(function: dict[str, Any], field: str) -> str:
    text = str(function.get(field, ""))
    return "" if text.upper() == "NONE" else text


def _place(function: dict[str, Any], end: str) -> str:
    node, direction = function.get(f"{end}_node"), function.get(f"{end}_dir", 0)
    name = _stated(function, f"{end}_ent_name") or str(node or "")
    if name and 1 <= abs(direction) <= 6:
        name += f":{'+' if direction > 0 else '-'}{('X', 'Y', 'Z', 'RX', 'RY', 'RZ')[abs(direction) - 1]}"
    return name


def _channels(functions: list[dict[str, Any]]) -> list[Channel]:
    names = [_stated(function, "id1") for function in functions]
    if not all(names) or len(set(names)) < len(names):
        places = ["/".join(filter(None, [_place(each, "rsp"), _place(each, "ref")])) for each in functions]
        names = [place or name for place, name in zip(places, names, strict=True)]
    channels = []
    for name, function in zip(names, functions, strict=True):
        unit, below = (_stated(function, f"{part}_axis_units_lab") for part in ("ordinate", "orddenom"))
        if below:
            unit = "/".join(f"({part})" if "/" in part else part for part in (unit or "1", below))
        channels.append(Channel(name, unit, function["data"]))
    return channels


def _abscissa(function: dict[str, Any]) -> Axis:
    implied = (
        17 if function["func_type"] == 1 else 18 if function["func_type"] in (2, 3, 4, 5, 6, 9, 10, 12) else 0
    )
    label = _stated(function, "abscissa_axis_lab").lower()
    name, unit = _ABSCISSAS.get(function["abscissa_spec_data_type"] or implied, (label or "row", ""))
    unit = _stated(function, "abscissa_axis_units_lab") or unit
    if function["abscissa_spacing"] == 0:
        return axis_at(name, function["x"], unit)
    return Axis(name, function["abscissa_min"], function["abscissa_inc"], unit)


def _function(block: bytes) -> dict[str, Any]:
    # pyuff takes the header for UTF-8, and would lose the ² of a unit in Latin-1.
    lines = block.splitlines(keepends=True)
    header, body = decoded(b"".join(lines[:_HEADER_LINES])).encode(), b"".join(lines[_HEADER_LINES:])
    function: dict[str, Any] = library("pyuff.datasets.dataset_58")._extract58(header + body)
    count = function["num_pts"]
    if not 0 <= count <= len(function["data"]):
        raise FileError(f"a function has {len(function['data'])} values and states {count}")
    # Some programs fill up the last line.
    return function | {"x": function["x"][:count], "data": function["data"][:count]}


@reader(".uff", ".unv", ".uff58", title="Universal File (UFF 58)")
def read_uff(path: Path) -> Contents:
    file, data = library("pyuff").UFF(str(path)), path.read_bytes()
    blocks = list(zip(file.get_set_types(), file._block_ind, strict=True))
    if blocks and data[blocks[-1][1][1] + 1 :].split()[1:2] == [b"-1"]:
        raise FileError("its last data set is cut off")
    functions = [_function(data[start : end + 1]) for kind, (start, end) in blocks if kind == 58]
    if not functions:
        raise FileError("it holds no whole function (data set 58 or 58b)")
    groups = grouped(
        ((each["func_type"], each["x"].tobytes(), each.get("abscissa_axis_units_lab")), each)
        for each in functions
    )
    contents: Contents = {}
    keys = distinct(_FUNCTIONS.get(group[0]["func_type"], "function") for group in groups)
    for key, group in zip(keys, groups, strict=True):
        attrs = {"kind": "power"} if group[0]["func_type"] in _POWERS else {}
        contents |= side_by_side(key, _channels(group), _abscissa(group[0]), attrs)
    return contents
