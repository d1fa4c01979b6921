"""Folders in Zarr's formats 2 and 3, through zarr."""

import base64
import json
import math
import struct
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Box, Contents, Lazy
from .cf import Variable, arrays
from .limits import library, reserve
from .remote import reader

_DESCRIPTIONS = ("zarr.json", ".zarray", ".zgroup")
_DEEPEST = 32
# Opening a chunk takes as long as unpacking about this many bytes.
_CHUNK_OVERHEAD = 20_000


def _description(folder: Path) -> dict[str, Any] | None:
    """What the folder says of itself, with format 2's attributes where format 3 has them."""
    for name in _DESCRIPTIONS:
        if (folder / name).is_file():
            stated: dict[str, Any] = json.loads((folder / name).read_bytes())
            if name != "zarr.json" and (folder / ".zattrs").is_file():
                stated["attributes"] = json.loads((folder / ".zattrs").read_bytes())
            return stated | {"attributes": stated.get("attributes") or {}}
    return None


def _variable(folder: Path, stated: dict[str, Any]) -> Variable:
    if "pickle" in json.dumps([stated.get(part) for part in ("filters", "compressor", "codecs")]).lower():
        raise FileError("it holds pickles, which can run code, and is refused")
    # NumPy has this module from version 1.25, and zarr needs one name in it.
    vars(np).setdefault("dtypes", SimpleNamespace(ObjectDType=type(np.dtype(object))))
    zarr = library("zarr")
    # Given a name, the library would fetch whatever looks like an address.
    store = (getattr(zarr.storage, "LocalStore", None) or zarr.storage.DirectoryStore)(str(folder))
    array = zarr.open_array(store, mode="r")
    attrs = dict(stated["attributes"])
    names = attrs.pop("_ARRAY_DIMENSIONS", None)
    # xarray keeps its fill value here in format 2, where 0 is only zarr's default, and as bytes in format 3.
    if names is not None and stated.get("fill_value"):
        attrs.setdefault("_FillValue", array.fill_value)
    elif isinstance(fill := attrs.get("_FillValue"), str) and fill.endswith("="):
        attrs["_FillValue"] = struct.unpack("<d", base64.b64decode(fill))[0]
    names = names or stated.get("dimension_names") or [None] * array.ndim

    def read(box: Box) -> Any:
        # A thin slice unpacks all of each chunk that it touches.
        chunks = math.prod(
            (part.stop - part.start) // size + 2 for part, size in zip(box, array.chunks, strict=True)
        )
        reserve(math.prod(array.chunks) * array.dtype.itemsize + _CHUNK_OVERHEAD, times=chunks)
        return array[box]

    return Variable(Lazy(array.shape, array.dtype, read), tuple(name or "" for name in names), attrs)


def _apply_scales(contents: Contents, images: list[dict[str, Any]]) -> None:
    """OME-Zarr's axes. An image's smaller copies are auxiliary."""
    for image in images:
        for level, dataset in enumerate(image["datasets"]):
            array = contents.get(dataset["path"])
            if not isinstance(array, Array):
                continue
            array.auxiliary, axes = level > 0, []
            changes = [
                *dataset.get("coordinateTransformations", []),
                *image.get("coordinateTransformations", []),
            ]
            for position, stated in enumerate(image.get("axes", "tczyx")):
                axis, start, step = stated if isinstance(stated, dict) else {"name": stated}, 0.0, 1.0
                for change in changes:
                    factor = change["scale"][position] if "scale" in change else 1
                    shift = change["translation"][position] if "translation" in change else 0
                    start, step = start * factor + shift, step * factor
                name = {"t": "time", "c": "channel"}.get(axis["name"], axis["name"])
                axes.append(Axis(str(name), start, step or 1, axis.get("unit", "")))
            array.axes = axes


def _group(folder: Path, attributes: dict[str, Any], unpack: bool, depth: int) -> Contents:
    variables, others = {}, Contents()
    for member in sorted(folder.iterdir()):
        # A link could lead out of the folder, or round in a circle.
        if member.is_symlink() or not (stated := _description(member)):
            continue
        if "shape" in stated:
            try:
                variables[member.name] = _variable(member, stated)
            except (FileError, ValueError, TypeError, KeyError) as error:
                others[member.name] = FileError(str(error))
        elif depth < _DEEPEST:
            inner = _group(member, stated["attributes"], unpack, depth + 1)
            others |= {f"{member.name}/{key}": item for key, item in inner.items()}
    contents = arrays(variables, unpack) | others
    _apply_scales(contents, attributes.get("ome", attributes).get("multiscales", []))
    return contents


@reader(".zarr", title="Zarr")
def read_zarr(path: Path, unpack: bool = True) -> Contents:
    """unpack: Whether to apply the scale and offset, and turn fill values into NaN."""
    if not (stated := _description(path)):
        raise FileError(f"it is not a folder with one of {', '.join(_DESCRIPTIONS)}")
    if "shape" in stated:
        return arrays({"data": _variable(path, stated)}, unpack)
    return _group(path, stated["attributes"], unpack, 0)
