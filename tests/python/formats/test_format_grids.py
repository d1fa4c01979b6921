"""NIfTI, FITS, netCDF-3, Zarr, PNG, JPEG and a microscope's format: arrays with their axes."""

import gzip
import json
import struct
import zlib

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

import tensordesk as td

COUNTS = np.arange(120, dtype=np.int16).reshape(2, 3, 4, 5)


def axes_of(tensor):
    return [(axis.name, axis.unit, axis.start, axis.step) for axis in tensor.axes]


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("kind", ["Nifti1Image", "Nifti2Image"])
def test_nifti_is_scaled_and_placed(tmp_path, library, name, kind):
    affine = np.array([[0, 2, 0, -10], [-3, 0, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1]])
    image = getattr(library("nibabel"), kind)(COUNTS, affine)
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 750
    image.header.set_slope_inter(0.5, 1)
    image.to_filename(tmp_path / name)
    found = td.open(tmp_path / name)
    assert_array_equal(found, COUNTS / 2 + 1)
    assert axes_of(found) == [
        ("y", "mm", 20, -3),
        ("x", "mm", -10, 2),
        ("z", "mm", 30, 4),
        ("time", "ms", 0, 750),
    ]


def test_fits_images_and_tables(tmp_path, library):
    fits = library("astropy.io.fits")
    spectra = fits.ImageHDU(COUNTS[0, 0], name="SPECTRA")
    spectra.header.update(BLANK=3, BUNIT="Jy", CTYPE1="FREQ", CRVAL1=1.4e9, CRPIX1=3, CDELT1=1e3)
    columns = [
        fits.Column("FLUX", "E", "mJy", array=[4, 5, 6]),
        fits.Column("TIME", "D", "d", array=[1, 2, 3]),
    ]
    unsigned = np.array([[0, 40_000, 65_535]], np.uint16)
    path = tmp_path / "a.fits"
    fits.HDUList(
        [fits.PrimaryHDU(unsigned), spectra, fits.BinTableHDU.from_columns(columns, name="CURVE")]
    ).writeto(path)
    assert_array_equal(np.asarray(td.open(path, "PRIMARY")), unsigned, strict=True)
    found = td.open(path, "SPECTRA")
    assert_array_equal(found, np.where(COUNTS[0, 0] == 3, np.nan, COUNTS[0, 0]))
    assert (found.unit, axes_of(found)[1]) == ("Jy", ("FREQ", "Hz", 1.4e9 - 2e3, 1e3))
    curve = td.open(path, "CURVE")
    assert (np.asarray(curve).tolist(), curve.unit, axes_of(curve)) == (
        [4, 5, 6],
        "mJy",
        [("TIME", "d", 1, 1)],
    )


@pytest.mark.parametrize("version", [1, 2])
def test_netcdf_3_follows_cf(tmp_path, version):
    path = tmp_path / "a.nc"
    with scipy.io.netcdf_file(path, "w", version=version) as file:
        file.createDimension("time", None)
        time = file.createVariable("time", "f8", ["time"])
        time[:], time.units = [10, 10.5, 11, 11.5], "days since 2000-01-01"
        level = file.createVariable("level", "i2", ["time"])
        level[:], level.units, level.scale_factor, level._Unsigned = [2, -2, -1, 7], "m", 0.5, "true"
        level._FillValue, level.valid_min = np.int16(-1), np.int16(3)
    found = td.open(path)
    assert_array_equal(found, [np.nan, 32_767, np.nan, 3.5])
    assert (found.unit, axes_of(found)) == ("m", [("time", "d", 0, 0.5)])
    assert found.attrs["start_time"] == np.datetime64("2000-01-11", "s").astype(int)
    assert_array_equal(td.open(path, unpack=False), [2, -2, -1, 7])
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(td.FileError, match="cut off"):
        td.open(path)


def write_zarr(folder, version, values, axes, unit):
    """As the specification has it, with a compressed chunk for each row."""
    chunk = [1, *values.shape[1:]]
    stated = {"zarr_format": version, "shape": values.shape, "fill_value": 0}
    if version == 2:
        stated |= {"chunks": chunk, "dtype": values.dtype.str, "order": "C", "filters": None}
        stated["compressor"] = {"id": "gzip", "level": 1}
        files = {".zarray": stated, ".zattrs": {"_ARRAY_DIMENSIONS": axes, "units": unit}}
    else:
        stated |= {"node_type": "array", "data_type": values.dtype.name, "dimension_names": axes}
        stated["chunk_grid"] = {"name": "regular", "configuration": {"chunk_shape": chunk}}
        stated["chunk_key_encoding"] = {"name": "v2", "configuration": {"separator": "."}}
        stated["codecs"] = [{"name": "bytes", "configuration": {"endian": "little"}}]
        stated["codecs"].append({"name": "gzip", "configuration": {"level": 1}})
        files = {"zarr.json": stated | {"attributes": {"units": unit}}}
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    for number, row in enumerate(values):
        (folder / f"{number}{'.0' * row.ndim}").write_bytes(gzip.compress(row.tobytes()))


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_with_named_dimensions(tmp_path, version):
    store = tmp_path / "a.zarr"
    store.mkdir()
    (store / (".zgroup" if version == 2 else "zarr.json")).write_text(json.dumps({"zarr_format": version}))
    write_zarr(store / "heat", version, COUNTS[0, 0], ["y", "x"], "K")
    write_zarr(store / "x", version, np.arange(5) / 2, ["x"], "mm")
    found = td.open(tmp_path / "a.zarr")
    assert_array_equal(np.asarray(found), COUNTS[0, 0], strict=True)
    assert (found.unit, axes_of(found)) == ("K", [("y", "", 0, 1), ("x", "mm", 0, 0.5)])


def test_zarr_refuses_pickles(tmp_path):
    (tmp_path / "a.zarr").mkdir()
    stated = {"zarr_format": 2, "shape": [1], "chunks": [1], "dtype": "<f8", "filters": [{"id": "pickle"}]}
    (tmp_path / "a.zarr/.zarray").write_text(json.dumps(stated))
    with pytest.raises(td.FileError, match="pickles"):
        td.open(tmp_path / "a.zarr")


@pytest.mark.parametrize(("colour_type", "samples"), [(0, 1), (4, 2), (2, 3), (6, 4)])
def test_png_keeps_sixteen_bits(tmp_path, colour_type, samples):
    values = np.random.default_rng(0).integers(0, 2**16, (3, 5, samples)).astype(">u2")
    rows = b"".join(b"\0" + row.tobytes() for row in values)
    chunks = [
        b"IHDR" + struct.pack(">2I5B", 5, 3, 16, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(rows),
        b"IEND",
    ]
    body = b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    assert_array_equal(
        np.asarray(td.open(tmp_path / "a.png")), values.squeeze().astype(np.uint16), strict=True
    )


def test_pictures_are_what_they_show(tmp_path, library):
    pillow = library("PIL.Image")
    indexed = pillow.fromarray(np.array([[0, 1]], np.uint8), "P")
    indexed.putpalette([200, 100, 50, 1, 2, 3])
    indexed.save(tmp_path / "a.png")
    assert np.asarray(td.open(tmp_path / "a.png")).tolist() == [[[200, 100, 50], [1, 2, 3]]]
    halves = np.repeat(np.array([[40, 200]], np.uint8), 8, axis=1).repeat(8, axis=0)
    turned = pillow.Exif()
    turned[274] = 6
    pillow.fromarray(halves).save(tmp_path / "a.JPG", exif=turned, quality=100)
    found = td.open(tmp_path / "a.JPG")
    assert_array_equal(found, np.rot90(halves, -1))
    assert [axis.name for axis in found.axes] == ["y", "x"]


def test_a_spectrum_image_of_a_microscope(tmp_path):
    COUNTS[0].astype("<i2").tofile(tmp_path / "a.raw")
    stated = {"width": 4, "height": 3, "depth": 5, "offset": 0, "data-length": 2, "data-type": "signed"}
    stated |= {"byte-order": "little-endian", "record-by": "vector", "depth-scale": 10, "depth-origin": 200}
    stated |= {"depth-units": "eV", "width-scale": 0.5, "width-units": "nm"}
    (tmp_path / "a.rpl").write_text(
        "key\tvalue\n" + "".join(f"{key}\t{value}\n" for key, value in stated.items())
    )
    found = td.open(tmp_path / "a.rpl")
    assert_allclose(found, COUNTS[0], rtol=0)
    assert [axis[1:] for axis in axes_of(found)[1:]] == [("nm", 0, 0.5), ("eV", 200, 10)]
