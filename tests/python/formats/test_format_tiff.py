import os

import numpy as np
import pytest
import tifffile

import tensordesk as td
from helpers import random_array


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def test_public_files(data):
    paths = list(data.glob("tiff/*.tif"))
    assert len(paths) > 8
    for path in paths:
        # tifffile cannot decode LZW by itself, so those files are compared with their twin.
        expected = tifffile.imread(path.with_name("shapes_uncompressed.tif") if "lzw" in path.name else path)
        if "predictor3" in path.name:
            np.testing.assert_allclose(td.open(path), expected / 255, rtol=1e-6)
        else:
            np.testing.assert_array_equal(td.open(path), expected, strict=True)
    z, _, x = td.open(data / "tiff/imagej_stack.tif").axes
    assert (z.name, z.step, z.unit, x.step) == ("z", 2.5, "µm", pytest.approx(1 / 5.928571))
    assert [axis.name for axis in td.open(data / "tiff/4D-series.ome.tif").axes] == ["time", "z", "y", "x"]


def test_three_grey_pages_are_not_colours(path):
    pages = np.arange(105, dtype=np.uint8).reshape(3, 5, 7)
    tifffile.imwrite(path, pages, photometric="minisblack", metadata=None)
    np.testing.assert_array_equal(td.open(path), pages, strict=True)
    assert [axis.name for axis in td.open(path).axes] == ["page", "y", "x"]


@pytest.mark.parametrize("code", "bhilBHILefdFD")
def test_seeded_layouts_both_ways(path, code):
    generator = np.random.default_rng(ord(code))
    for _ in range(8):
        pick = lambda *choices: choices[generator.integers(len(choices))]  # noqa: E731
        shape, colour = pick(
            ((2, 19, 37), {"photometric": "minisblack"}),
            ((2, 19, 37, 3), {"photometric": "rgb"}),
            ((3, 19, 37), {"photometric": "rgb", "planarconfig": "separate"}),
        )
        array = random_array(generator, shape, np.dtype(code))
        layout = pick({"tile": (16, 16)}, {"rowsperstrip": 4}) | pick({}, {"compression": "zlib"})
        order = pick("<", ">")
        tifffile.imwrite(
            path,
            array,
            byteorder=order,
            bigtiff=pick(False, True),
            metadata=pick({}, None),
            **colour,
            **layout,
        )
        np.testing.assert_array_equal(td.open(path), array, strict=True)
        td.save(path, td.open(path))
        np.testing.assert_array_equal(tifffile.imread(path), array, strict=True)


def test_single_bits_both_ways(path):
    mask = np.random.default_rng(1).random((5, 13)) > 0.5
    tifffile.imwrite(path, mask)
    np.testing.assert_array_equal(td.open(path), mask, strict=True)
    td.save(path, mask)
    np.testing.assert_array_equal(tifffile.imread(path), mask, strict=True)


@pytest.mark.parametrize(
    "flavour",
    [
        {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um", "spacing": 2, "finterval": 0.5}},
        {
            "imagej": True,
            "truncate": True,
            "resolution": (4, 4),
            "metadata": {"unit": "um", "spacing": 2, "finterval": 0.5},
        },
        {"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeZ": 2, "TimeIncrement": 0.5}},
    ],
    ids=["imagej", "imagej with one listed page", "ome"],
)
def test_hyperstacks(path, flavour):
    array = np.arange(2 * 3 * 2 * 5 * 6, dtype=np.uint16).reshape(2, 3, 2, 5, 6)
    tifffile.imwrite(path, array, **flavour | {"metadata": flavour["metadata"] | {"axes": "TZCYX"}})
    stack = td.open(path)
    np.testing.assert_array_equal(stack, array)
    steps = [(stack.axes[name].step, stack.axes[name].unit) for name in ("time", "z", "channel", "x")]
    assert steps == [(0.5, "s"), (2, "µm"), (1, ""), (0.25, "µm")]


def test_pages_of_other_sizes_and_a_thumbnail(path):
    with tifffile.TiffWriter(path) as file:
        file.write(np.ones((2, 2), "u1"), subfiletype=1, metadata=None)
        file.write(np.ones((8, 9), "u1"), metadata=None)
    assert td.open(path).shape == (8, 9)
    tifffile.imwrite(path, np.ones((5, 6), "f4"), append=True, metadata=None)
    assert [entry.shape for entry in td.contents(path)] == [(8, 9), (5, 6), (2, 2)]


def test_a_description_that_does_not_fit_gives_plain_pages(path):
    tifffile.imwrite(path, np.ones((2, 5, 6), "u1"), description="ImageJ=1\nslices=7\n", metadata=None)
    with pytest.warns(UserWarning, match="of 7 pages, and 2 are alike"):
        assert td.open(path).shape == (2, 5, 6)


def test_a_large_stack_is_read_by_the_page(path):
    array = np.arange(5_000_000, dtype=np.int32).reshape(5, 1000, 1000)
    tifffile.imwrite(path, array)
    lazy = td.open(path)
    np.testing.assert_array_equal(lazy[::-2, 5:900:7, 3], array[::-2, 5:900:7, 3])
    os.truncate(path, 1000)
    with pytest.raises(td.FileError, match="has changed since it was opened"):
        np.asarray(lazy)


@pytest.mark.parametrize(("factor", "dtype"), [(1, "u1"), (256, "u1"), (257, "u1"), (255, "u2")])
def test_a_palette_gives_the_colours_that_it_shows(path, factor, dtype):
    generator = np.random.default_rng(0)
    colours, indices = generator.integers(0, 256, (256, 3)), generator.integers(0, 256, (5, 7), "u1")
    tifffile.imwrite(path, indices, photometric="palette", colormap=(factor * colours.T).astype("u2"))
    x = td.open(path)
    shown = colours[indices] * (factor if dtype == "u2" else 1)
    np.testing.assert_array_equal(x, shown.astype(dtype), strict=True)
    assert [axis.name for axis in x.axes] == ["y", "x", "sample"]
    np.testing.assert_array_equal(td.open(path, unpack=False), indices)


def test_a_grey_palette_gives_one_value_for_a_pixel(path):
    falling = np.tile(257 * np.arange(255, -1, -1, dtype="u2"), (3, 1))
    tifffile.imwrite(path, np.array([[0, 5]], "u1"), photometric="palette", colormap=falling)
    assert np.asarray(td.open(path)).tolist() == [[255, 250]]


@pytest.mark.parametrize(
    ("dtype", "text", "stored"),
    [("i2", "-9999", -9999), ("u1", "0", 0), ("f4", "-3.40282e+38", np.finfo("f4").min), ("f4", "0.1", 0.1)],
)
def test_no_data_is_missing(path, dtype, text, stored):
    tifffile.imwrite(path, np.array([[stored, 7]], dtype), extratags=[(42113, "s", 0, text)])
    np.testing.assert_array_equal(td.open(path), np.array([[np.nan, 7]], "f4"), strict=True)


def test_a_tile_that_is_left_out_is_no_data(path):
    tiles = iter([np.ones((16, 16), "i2"), None])
    tifffile.imwrite(
        path, tiles, shape=(16, 32), dtype="i2", tile=(16, 16), extratags=[(42113, "s", 0, "-5")]
    )
    np.testing.assert_array_equal(np.asarray(td.open(path))[3, 15:17], [1, np.nan])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"cf": 0, "c0": -32768, "c1": 0.5}, [-32768, -32763]),
        ({"cf": 1, "c0": -1, "c1": 2, "c2": 3, "zeroclip": "true"}, [0, 319]),
        ({"cf": 4, "c0": 2, "c1": 0.1}, [2, 2 * np.e]),
        ({"cf": 20}, [0, 10]),
    ],
)
def test_the_calibration_of_imagej(path, fields, expected):
    tifffile.imwrite(path, np.array([[0, 10]], "u2"), imagej=True, metadata={**fields, "vunit": r"\u00B0C"})
    x = td.open(path)
    np.testing.assert_allclose(x, [expected], rtol=1e-7)
    assert x.unit == "°C"


def test_a_calibration_that_is_unknown_is_not_passed_over(path):
    tifffile.imwrite(path, np.array([[0, 10]], "u2"), imagej=True, metadata={"cf": 8, "vunit": "a"})
    with pytest.raises(td.FileError, match="unpack=False"):
        td.open(path)
