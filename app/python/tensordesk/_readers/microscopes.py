"""The formats of microscopes and their spectrometers, through RosettaSciIO."""

from pathlib import Path
from typing import Any

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Contents, Lazy, axis_at, distinct, is_numeric, name_and_unit, simple, with_samples
from .limits import library, reserve
from .remote import reader

# Left out are extensions that we read ourselves or that mostly mean something else, such as .xml and .img.
_PLUGINS = {
    "blockfile": (".blo",),
    "bruker": (".bcf", ".spx"),
    "digitalmicrograph": (".dm3", ".dm4"),
    "digitalsurf": (".sur",),
    "edax": (".spc", ".spd"),
    "emd": (".emd",),
    "jeol": (".pts", ".eds"),
    "mrc": (".mrc", ".mrcs", ".ali"),
    "phenom": (".elid",),
    "quantumdetector": (".mib",),
    "renishaw": (".wdf",),
    "ripple": (".rpl",),
    "semper": (".unf",),
    "tia": (".ser", ".emi"),
    "trivista": (".tvf",),
    "tvips": (".tvips",),
}
_PLUGIN_FOR = {extension: name for name, extensions in _PLUGINS.items() for extension in extensions}


def _axis(stated: dict[str, Any], size: int) -> Axis | str:
    name, unit = (value if isinstance(value := stated.get(field), str) else "" for field in ("name", "units"))
    unit = unit.removeprefix("[").removesuffix("]")
    if len(coordinates := stated.get("axis", ())) == size:
        return axis_at(name, coordinates, unit)
    start, step = float(stated.get("offset") or 0), float(stated.get("scale") or 0)
    return Axis(name, start, step, unit) if step and np.isfinite(start + step) else name


def _array(signal: dict[str, Any], alone: bool) -> Array | FileError:
    data, stated = signal["data"], signal.get("axes", [])
    if len(stated) != data.ndim:
        stated = [{}] * data.ndim
    elif all("index_in_array" in axis for axis in stated):
        stated = sorted(stated, key=lambda axis: axis["index_in_array"])
    axes = [_axis(axis, size) for axis, size in zip(stated, data.shape, strict=True)]

    def read(box: tuple[slice, ...]) -> Any:
        if not hasattr(data, "compute"):
            return data[box]
        reserve(data.nbytes // data.npartitions, times=data.npartitions)
        return data[box].compute(scheduler="synchronous")

    values = Lazy(data.shape, data.dtype, read)
    if values.dtype.names:
        values, axes = with_samples(values), [*axes, "sample"]
    if not is_numeric(values):
        return FileError("it holds no numbers")
    about = signal.get("metadata", {}).get("Signal", {})
    # A photograph in colour shows where the others were measured.
    overview = bool(data.dtype.names) and not alone
    gain = simple(about.get("Noise_properties", {}).get("Variance_linear_model", {}))
    return Array(values, axes, name_and_unit(str(about.get("quantity", "")))[1], gain, auxiliary=overview)


@reader(*_PLUGIN_FOR, title="Microscopes (RosettaSciIO)")
def read_microscope(path: Path) -> Contents:
    if (plugin := _PLUGIN_FOR.get(path.suffix.lower())) is None:
        raise FileError(f"its extension is none of {' '.join(_PLUGIN_FOR)}")
    read = library(f"rsciio.{plugin}").file_reader
    try:
        signals = read(str(path), lazy=True)
    except NotImplementedError:
        signals = read(str(path))
    titles = (each.get("metadata", {}).get("General", {}).get("title") or "data" for each in signals)
    keys = distinct(str(title).replace("/", "-") for title in titles)
    return {key: _array(signal, len(signals) == 1) for key, signal in zip(keys, signals, strict=True)}
