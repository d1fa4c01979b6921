"""JCAMP-DX. nmrglue unpacks the numbers; its own reader takes only the first spectrum, and only of NMR."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import FileError
from .arrays import Array, Contents, axis_at, distinct, name_and_unit, text_of
from .limits import library, reserve
from .remote import reader

Records = dict[str, str]

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]?\d+)?|\?"
_TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE", "DATATABLE")
_ABSCISSAS = {
    "1/CM": ("wavenumber", "1/cm"),
    "CM-1": ("wavenumber", "1/cm"),
    "MICROMETERS": ("wavelength", "µm"),
    "NANOMETERS": ("wavelength", "nm"),
    "NM": ("wavelength", "nm"),
    "SECONDS": ("time", "s"),
    "MILLISECONDS": ("time", "ms"),
    "MINUTES": ("time", "min"),
    "HZ": ("frequency", "Hz"),
    "PPM": ("shift", "ppm"),
    "M/Z": ("mass", "m/z"),
}


def _blocks(text: str) -> Iterator[list[Records]]:
    """For each block, the records that hold at each of its tables."""
    opened: list[tuple[Records, list[Records]]] = []
    for record in re.split(r"(?m)^[ \t]*##", re.sub(r"\$\$.*", "", text))[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE" or not opened:
            opened.append(({}, []))
        records, tables = opened[-1]
        if label == "END":
            yield opened.pop()[1]
        elif label in _TABLES:
            form, _, lines = value.partition("\n")
            tables.append(records | {"form": re.sub(r"\s", "", form).upper(), "lines": lines})
        else:
            records[label] = value.strip()
    if any(tables for _, tables in opened):
        raise FileError("it is cut off before ##END=")


def _numbers(text: str) -> list[float]:
    return [np.nan if each == "?" else float(each) for each in re.findall(_NUMBER, text)]


def _squeezed(number: re.Match[str]) -> str:
    return ("@abcdefghi" if number[1] == "-" else "@ABCDEFGHI")[int(number[2])]


def _ordinates(lines: str, count: int) -> list[float]:
    """The values of a table whose lines each begin with an abscissa."""
    if not re.search(r"[@%A-DF-Za-df-s]", lines):
        return [value for line in lines.splitlines() for value in _numbers(line)[1:]]
    repeats = sum(
        int(f"{'STUVWXYZs'.index(first) + 1}{rest}") for first, rest in re.findall(r"([S-Zs])(\d*)", lines)
    )
    if repeats > 2 * count:
        raise FileError(f"it repeats more values than the {count} that it states")
    unpack = library("nmrglue.fileio.jcampdx")._parse_pseudo
    values: list[float] = []
    checked = False
    for line in filter(str.strip, lines.splitlines()):
        packed = re.sub(r"^\s*[-+]?[\d.]+(?:[Ee][-+]\d+)?", "", line)
        packed = re.sub(r"[\s,]", "", re.sub(r"(?:[\s,]*([-+])|[\s,]+)(\d)", _squeezed, packed))
        # Line by line, since nmrglue neither checks a line's repeated value nor allows a count after it.
        if (row := unpack([f"0{packed}"])) is None:
            raise FileError(f"the line {line[:30]!r} is damaged")
        if (
            checked
            and row
            and not np.isclose(row[0], values[-1], rtol=1e-9, atol=1e-6)
            and len(values) < count
        ):
            raise FileError(f"the line {line[:30]!r} does not begin with the value that ends the one before")
        values += row[checked:]
        checked = bool(re.search(r"[%J-Rj-r][\d.]*(?:[S-Zs]\d*)?$", packed))
    return values


def _stated(records: Records, symbol: str) -> Records:
    """What is said of one variable, under the labels that NTUPLES uses."""
    if "SYMBOL" not in records:
        labels = {"UNITS": f"{symbol}UNITS", "FACTOR": f"{symbol}FACTOR", "FIRST": f"FIRST{symbol}"}
        labels |= {"LAST": f"LAST{symbol}", "VARDIM": "NPOINTS"}
        return {label: records.get(own, "") for label, own in labels.items()}
    position = [each.strip().upper() for each in records["SYMBOL"].split(",")].index(symbol)
    return {
        label: "".join(records.get(label, "").split(",")[position : position + 1]).strip()
        for label in ("VARNAME", "UNITS", "FACTOR", "FIRST", "LAST", "VARDIM")
    }


def _number(text: str, default: float = np.nan) -> float:
    return next(iter(_numbers(text.replace(",", "."))), default)


def _name_and_unit(variable: Records, default: str) -> tuple[str, str]:
    name, unit = name_and_unit(variable["UNITS"])
    if not unit:
        name, unit = variable.get("VARNAME", ""), variable["UNITS"]
    return _ABSCISSAS.get(unit.upper(), (name.lower() or default, unit))


def _page(records: Records) -> tuple[str, Array]:
    """One table, and the symbol of its values."""
    even = re.match(r"\((\w+)\+\+\((\w+)\.\.", records["form"])
    listed = re.match(r"\((\w)(\w)(\w*)(?:\.\.|\))", records["form"])
    if not (form := even or listed):
        raise FileError(f"a table of the form {records['form'][:30]} is not read")
    x, y = _stated(records, form[1]), _stated(records, form[2])
    name, unit = _name_and_unit(x, "x")
    count = int(_number(records.get("NPOINTS") or x["VARDIM"], 0))
    reserve(40 * count)
    if even:
        values = np.array(_ordinates(records["lines"], count))
        first, last = _number(x["FIRST"]), _number(x["LAST"])
        axis = axis_at(name, np.linspace(first, last, len(values)), unit)
    else:
        width = 2 + len(re.sub("[MA]", "", form[3]))  # Multiplicities and assignments are text.
        numbers = np.array(_numbers(re.sub(r"<[^>]*>", "", records["lines"])))
        points = numbers.reshape(-1, width)
        values, axis = points[:, 1], axis_at(name, points[:, 0] * _number(x["FACTOR"], 1), unit)
    if count and len(values) != count and (even or "SYMBOL" not in records):
        raise FileError(f"it has {len(values)} values and states {count}")
    attrs: dict[str, Any] = {
        label.lower(): records[label] for label in ("TITLE", "DATATYPE") if records.get(label)
    }
    if frequency := _number(records.get(".OBSERVEFREQUENCY", ""), 0):
        attrs["observe_frequency"] = frequency * 1e6
    return form[2], Array(values * _number(y["FACTOR"], 1), [axis], y["UNITS"], attrs, auxiliary=not even)


def _joined(tables: list[Records]) -> list[Array]:
    """Real and imaginary pages become complex, and pages on one abscissa a matrix."""
    pages: list[tuple[Records, Array]] = []
    symbols: list[str] = []
    for records in tables:
        symbol, array = _page(records)
        if symbol == "I" and symbols[-1:] == ["R"]:
            pages[-1][1].values = pages[-1][1].values + 1j * array.values
        else:
            pages.append((records, array))
        symbols.append(symbol)
    records, first = pages[0]
    alike = all(
        (array.axes, array.values.shape, array.unit) == (first.axes, first.values.shape, first.unit)
        for _, array in pages
    )
    if len(pages) == 1 or not alike or "PAGE" not in records:
        for records, array in pages:
            array.attrs |= {"page": records["PAGE"]} if len(pages) > 1 and "PAGE" in records else {}
        return [array for _, array in pages]
    variable = _stated(records, records["PAGE"].partition("=")[0].strip().upper())
    name, unit = _name_and_unit(variable, "page")
    places = [_number(each["PAGE"].partition("=")[2]) for each, _ in pages]
    across: Any = (
        axis_at(variable["VARNAME"].lower() or name, places, unit) if np.isfinite(places).all() else "page"
    )
    return [
        Array(
            np.stack([array.values for _, array in pages]),
            [across, *(first.axes or ())],
            first.unit,
            first.attrs,
        )
    ]


@reader(".jdx", ".dx", ".jcamp", ".jcm", title="JCAMP-DX", signatures=[b"##TITLE", b"##JCAMP"])
def read_jcamp(path: Path) -> Contents:
    arrays = [array for tables in _blocks(text_of(path)) if tables for array in _joined(tables)]
    if not arrays:
        raise FileError("it holds no spectrum or table of peaks")
    # Peaks that were picked from a spectrum come after it, and need their key.
    arrays.sort(key=lambda array: array.auxiliary)
    if arrays[0].auxiliary:
        arrays = [replace(array, auxiliary=False) for array in arrays]
    names = (str(each.attrs.get("page") or each.attrs.get("datatype", "spectrum")).lower() for each in arrays)
    return dict(
        zip(distinct(" ".join(name.replace("/", "-").split()) for name in names), arrays, strict=True)
    )
