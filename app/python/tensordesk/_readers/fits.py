"""The images and tables of a FITS file, through Astropy."""

import functools
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Contents, Lazy, axis_at, distinct, is_numeric, simple
from .cf import unpacked
from .channels import Channel, table
from .limits import library, reserve
from .remote import reader

# The standard's units, where a header states none.
_UNITS = dict.fromkeys(("RA", "DEC", "GLON", "GLAT", "ELON", "ELAT"), "deg") | {"FREQ": "Hz", "TIME": "s"}
_UNITS |= dict.fromkeys(("VRAD", "VOPT", "VELO"), "m/s")
_PLACING = re.compile(r"(CTYPE|CUNIT|CRVAL|CRPIX|CDELT|CROTA)\d|(CD|PC)\d_\d")
_DESCRIPTIVE = ("OBJECT", "TELESCOP", "INSTRUME", "DATE-OBS", "EXPTIME", "FILTER")


def _axis(header: Any, number: int, shape: tuple[int, ...]) -> Axis | str | None:
    """Along the tangent plane at the reference pixel, for a projection of the sky."""
    numbers = range(1, len(shape) + 1)
    has_matrix = any(f"CD{i}_{j}" in header for i in numbers for j in numbers)

    def change(world: int, pixel: int) -> float:
        if has_matrix:
            return float(header.get(f"CD{world}_{pixel}", 0))
        return float(header.get(f"CDELT{world}", 1) * header.get(f"PC{world}_{pixel}", world == pixel))

    kind = str(header.get(f"CTYPE{number}", "")).strip()
    plain = "xyz"[number - 1] if len(shape) > 1 and number <= 3 else None
    column = [change(world, number) for world in numbers]
    stated = has_matrix or any(f"{word}{number}" in header for word in ("CDELT", "CRVAL"))
    if not stated or not any(column) or kind.endswith("-TAB"):
        return kind or plain
    unit = str(header.get(f"CUNIT{number}", "")).strip() or _UNITS.get(kind.partition("-")[0], "")
    step, size = column[number - 1], shape[-number]
    stated_angle = header.get("CROTA2", 0) if number <= 2 and not has_matrix else 0
    across = math.hypot(*column[: number - 1], *column[number:])
    angle = abs(math.radians(math.remainder(stated_angle, 360))) + math.atan2(across, abs(step))
    if angle * max(shape[-2:]) / 2 > 1 or not step:  # By over a pixel at the edge.
        # The pixels of a turned image have a size, but no one coordinate for each row.
        return Axis(plain or "", 0, math.hypot(*column), unit)
    name = "" if kind.upper() in ("", "LINEAR", "PIXEL") else kind
    name, reference = name or plain or "", float(header.get(f"CRVAL{number}", 0))
    first = (1 - float(header.get(f"CRPIX{number}", 0))) * step
    if kind.endswith("-LOG"):
        return axis_at(name, reference * np.exp((first + step * np.arange(size)) / reference), unit)
    if number == 1 and header.get("DC-FLAG") == 1:
        return axis_at(name, 10 ** (reference + first + step * np.arange(size)), unit)
    if kind[4:] in ("-F2W", "-F2V", "-F2A", "-W2F", "-W2V", "-V2F", "-V2W", "-A2F", "-GRI", "-GRA"):
        spectral = library("astropy.wcs").WCS(header).sub([number])
        return axis_at(name, spectral.wcs_pix2world(np.arange(size), 0)[0], str(spectral.wcs.cunit[0]))
    return Axis(name, reference + first, step, unit)


def _image(part: Any, attrs: dict[str, Any]) -> Array:
    header, shape, bits = part.header.copy(), tuple(part.shape), part.header["BITPIX"]
    dtype = np.dtype("u1" if bits == 8 else f"{'i' if bits > 0 else 'f'}{abs(bits) // 8}")

    @functools.cache
    def stored() -> Any:
        if isinstance(part, library("astropy.io.fits").CompImageHDU):  # The rest is mapped.
            reserve(math.prod(shape) * dtype.itemsize)
        return part.data

    scale, zero, blank = (
        header.get("BSCALE", 1),
        header.get("BZERO", 0),
        header.get("BLANK") if bits > 0 else None,
    )
    if bits > 8 and (scale, zero, blank) == (1, 2 ** (bits - 1), None):
        # This is how the format spells unsigned numbers.
        unsigned = np.dtype(f"u{bits // 8}")
        values = Lazy(shape, unsigned, lambda box: stored()[box].astype(unsigned) ^ unsigned.type(zero))
    else:
        packing = {"scale_factor": scale, "add_offset": zero, "_FillValue": blank}
        values = unpacked(Lazy(shape, dtype, lambda box: stored()[box]), packing)
    axes = [_axis(header, number, shape) for number in range(len(shape), 0, -1)]
    attrs |= simple({name: header[name] for name in header if _PLACING.fullmatch(name)})
    return Array(values, axes, str(header.get("BUNIT", "")).strip(), attrs)


def _column(part: Any, column: Any) -> Channel:
    values = np.asarray(part.data[column.name])
    if is_numeric(values) and isinstance(column.null, int):
        values = np.where(values == column.null * (column.bscale or 1) + (column.bzero or 0), np.nan, values)
    elif is_numeric(values) and column.null:  # A table of text has a word for it.
        cells = np.char.strip(np.asarray(part.data)[column.name])
        values = np.where(cells == column.null.strip().encode(), np.nan, values)
    return Channel(column.name, column.unit or "", values)


@reader(".fits", ".fit", ".fts", ".fits.gz", ".fits.fz", ".fz", title="FITS", signatures=[b"SIMPLE  ="])
def read_fits(path: Path) -> Contents:
    fits = library("astropy.io.fits")
    file = fits.open(path, do_not_scale_image_data=True, lazy_load_hdus=False)
    with path.open("rb") as stream:
        packed = stream.read(6) != b"SIMPLE"
    contents: Contents = {}
    for number, key in enumerate(distinct(part.name or "extension" for part in file)):
        part, place = file[number], file.fileinfo(number)
        stated = {
            name: owner.header[name]
            for owner in (file[0], part)
            for name in _DESCRIPTIVE
            if name in owner.header
        }
        # Some programs leave out the padding of the last block.
        if not packed and place["datLoc"] + min(place["datSpan"], part.size) > path.stat().st_size:
            raise FileError(f"it is cut off within {key}")
        if isinstance(part, fits.GroupsHDU):
            contents[key] = FileError("it holds random groups, as UVFITS does, which are not read")
        elif isinstance(part, fits.PrimaryHDU | fits.ImageHDU | fits.CompImageHDU):
            if part.shape and math.prod(part.shape):
                contents[key] = _image(part, simple(stated))
        elif isinstance(part, fits.BinTableHDU | fits.TableHDU) and part.header["NAXIS2"]:
            contents |= table(key, [_column(part, column) for column in part.columns], None, simple(stated))
    return contents
