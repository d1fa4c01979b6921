"""Touchstone 1 and 2, through scikit-rf."""

import io
import re
from pathlib import Path

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Contents, auxiliary, axis_at, distinct, text_of
from .channels import Channel, side_by_side
from .limits import library
from .remote import reader

_OPTION_LINE = re.compile(r"(?m)^[ \t]*#([^!\n]*)")
# The power of the ohm in each parameter. Version 1 stores them divided by that power of the reference.
_OHMS = {"s": 0, "z": 1, "y": -1, "h": [[1, 0], [0, -1]], "g": [[-1, 0], [0, 1]]}


def _for_library(text: str) -> tuple[str, str]:
    """The file as if it held S, which the library would turn all else into, and what it does hold."""
    if not (line := _OPTION_LINE.search(text)):
        raise FileError("it has no line of options, such as # GHz S MA R 50")
    # The format allows them in any order, and the library in one.
    words = line[1].lower().split()
    choices = ("ghz", "mhz", "khz", "hz"), tuple(_OHMS), ("ma", "db", "ri")
    unit, parameter, form = (next((word for word in words if word in each), each[0]) for each in choices)
    references = [word for word in words if word != "r" and not any(word in each for each in choices)]
    text = f"{text[: line.start()]}# {unit} s {form} r {' '.join(references) or 50}{text[line.end() :]}"
    text = re.sub(r"(?is)\[begin information].*?\[end information]", "", text)
    # It would transpose the triangle of a two-port before it fills in the other.
    if re.search(r"(?i)\[matrix format]\s*(lower|upper)", text):
        text = re.sub(r"(?i)(?=\[network data])", "[Two-Port Data Order] 12_21\n", text)
    return text, parameter


@reader(
    ".[syzgh][0-9]p",
    ".s[0-9][0-9]p",
    ".s[0-9][0-9][0-9]p",
    ".ts",
    title="Touchstone",
    signatures=[b"[Version] 2."],
)
def read_touchstone(path: Path) -> Contents:
    text, parameter = _for_library(text_of(path))
    stream = io.StringIO(text)
    stream.name = "network.ts" if re.search(r"(?im)^\s*\[version]", text) else path.name
    file = library("skrf.io.touchstone").Touchstone(stream)
    if not len(file.f) or file.frequency_nb not in (None, len(file.f)):
        raise FileError(f"it has {len(file.f)} frequencies, and states {file.frequency_nb or 'no number'}")
    if file.s_flat.shape[1] not in (file.rank**2, file.rank * (file.rank + 1) // 2):
        raise FileError(f"its numbers do not fit {file.rank} ports")
    values, references = file.s, file.z0[0].real
    if file.version.startswith("1") and parameter != "s":
        values = values * np.sqrt(np.outer(references, references)) ** np.array(_OHMS[parameter])
    numbers = [f"{mode.strip('S')}{number}" for number, mode in enumerate(file.port_modes, 1)]
    ports = distinct(file.port_names) if file.port_names and all(file.port_names) else numbers
    axes = [axis_at("frequency", file.f, "Hz"), Axis("output", labels=ports), Axis("input", labels=ports)]
    attrs = {"parameter": parameter.upper(), "reference_impedance": references.tolist()}
    contents: Contents = {
        parameter.upper(): Array(values, axes, {"z": "Ω", "y": "S"}.get(parameter, ""), attrs)
    }
    if file.noise is not None:
        frequency, figure, magnitude, angle, resistance = file.noise.T
        resistance = resistance * (references[0] if file.version.startswith("1") else 1)
        columns = [
            Channel("minimum noise figure", "dB", figure),
            Channel("optimum reflection", "", magnitude),
            Channel("its angle", "deg", angle),
            Channel("noise resistance", "Ω", resistance),
        ]
        contents |= auxiliary(side_by_side("noise", columns, axis_at("frequency", frequency, "Hz"), {}))
    return contents
