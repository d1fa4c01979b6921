"""NIfTI 1 and 2, through NiBabel."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Contents, Lazy, with_samples
from .limits import library, reserve
from .remote import reader

_LENGTHS = {1: "m", 2: "mm", 3: "µm"}
_FOURTH_AXES = {
    8: ("time", "s"),
    16: ("time", "ms"),
    24: ("time", "µs"),
    32: ("frequency", "Hz"),
    40: ("shift", "ppm"),
    48: ("frequency", "rad/s"),
}


def _axes(image: Any) -> list[Axis | str | None]:
    header = image.header
    units, sizes = int(header["xyzt_units"]), [abs(float(size)) or 1 for size in header["pixdim"][1:5]]
    length = _LENGTHS.get(units & 7, "")
    turn, origin = image.affine[:3, :3], image.affine[:3, 3]
    along = np.abs(turn).argmax(axis=0)
    steps = turn[along, range(3)]
    placed = (header["sform_code"] or header["qform_code"]) and len(set(along)) == 3
    axes: list[Axis | str | None]
    if placed and np.allclose(np.abs(turn).sum(axis=0), np.abs(steps), rtol=1e-4, atol=0):
        axes = [Axis("xyz"[to], origin[to], step, length) for to, step in zip(along, steps, strict=True)]
    else:
        # Oblique slices have no one coordinate each, so they count from the first voxel.
        axes = [Axis("xyz"[along[i] if placed else i], 0, sizes[i], length) for i in range(3)]
    name, unit = _FOURTH_AXES.get(units & 56, ("volume", ""))
    axes.append(
        Axis(name, float(header["toffset"]), sizes[3], unit) if unit and header["pixdim"][4] else "volume"
    )
    return [*axes, None, None, None][: len(image.shape)]


@reader(".nii", ".nii.gz", title="NIfTI")
def read_nifti(path: Path) -> Contents:
    nibabel = library("nibabel")
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    stream = library("gzip").open(path) if packed else path.open("rb")
    second = 540 in (int.from_bytes(stream.peek(4)[:4], order) for order in ("little", "big"))
    kind = nibabel.Nifti2Image if second else nibabel.Nifti1Image
    image = kind.from_file_map(kind.make_file_map({"image": stream}), mmap=False)
    stored = image.dataobj
    size = math.prod(image.shape) * stored.dtype.itemsize
    if not packed and stored.offset + size > path.stat().st_size:
        raise FileError("it is cut off")

    @functools.cache
    def unpacked() -> Any:
        """All of it, since gzip cannot seek, and checks its sum only at the end."""
        reserve(size)
        values = stored.get_unscaled()
        stream.read(1)
        return values

    scaled = not stored.dtype.names and (stored.slope, stored.inter) != (1, 0)

    def read(box: tuple[slice, ...]) -> Any:
        if not packed:
            return stored[box]
        return unpacked()[box] * np.full(1, stored.slope, float) + stored.inter if scaled else unpacked()[box]

    values, axes = (
        Lazy(image.shape, np.result_type(stored.dtype, float) if scaled else stored.dtype, read),
        _axes(image),
    )
    if stored.dtype.names:
        values, axes = with_samples(values), [*axes, "sample"]
    return {"data": Array(values, axes, attrs={"affine": image.affine.tolist()})}
