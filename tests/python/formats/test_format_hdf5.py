import contextlib
import ctypes
import os
import subprocess
import sys

import h5py
import numpy as np
import pytest

import tensordesk as td
from helpers import assert_equal_to_rounding, random_array


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.h5"


def test_public_files(data):
    paths = list((data / "hdf5").iterdir())
    assert len(paths) > 4
    for path in paths:
        with h5py.File(path) as file:
            names = []
            file.visit(names.append)
            numeric = [name for name in names if getattr(file[name], "dtype", np.dtype("O")).kind in "biufc"]
            # netCDF stands in for a dimension without coordinates by a dataset that holds nothing.
            numeric = [
                name for name in numeric if "not a netCDF variable" not in str(file[name].attrs.get("NAME"))
            ]
            assert set(numeric) <= {entry.key for entry in td.contents(path)}
            for name in numeric:
                np.testing.assert_array_equal(td.open(path, name, unpack=False), file[name][()], strict=True)


def test_the_axes_of_public_files(data):
    time = td.open(data / "hdf5/H-H1_LOSC_4_V2-1126259446-32.hdf5", "strain/Strain").axes["time"]
    assert (time.start, time.step, time.unit) == (1126259446, 1 / 4096, "second")

    basin = td.open(data / "hdf5/basin_mask.nc")
    assert [(axis.name, axis.unit) for axis in basin.axes] == [
        ("Z", "m"),
        ("Y", "degree_north"),
        ("X", "degree_east"),
    ]
    assert (basin.axes["X"].start, basin.axes["X"].step) == (0.5, 1)
    stored = td.open(data / "hdf5/basin_mask.nc", unpack=False)
    np.testing.assert_array_equal(np.isnan(basin), np.asarray(stored) == stored.attrs["missing_value"])

    assert td.contents(data / "hdf5/lrcs3701.nx5")[0].key == "Histogram1/data/data"
    counts = td.open(data / "hdf5/lrcs3701.nx5", "Histogram1/data/data")
    with h5py.File(data / "hdf5/lrcs3701.nx5") as file:
        edges = file["Histogram1/data/time_of_flight"][()]
    np.testing.assert_array_equal(counts.axes["time_of_flight"].coords, (edges[1:] + edges[:-1]) / 2)
    assert (counts.unit, counts.axes["polar_angle"].unit) == ("counts", "degrees")

    path = data / "hdf5/example2_v3.1.hspy"
    x = td.open(path, td.contents(path)[0].key).axes["x"]
    assert (x.start, x.step, x.unit) == (137.10422703623772, 0.17443285882472992, "1/nm")


@pytest.mark.parametrize("code", [*"?bhilBHILefdFD", ">f2", ">f8", ">c8", ">u4"])
def test_every_type_both_ways(path, code):
    for shape in [(2, 1, 3), (), (0, 4)]:
        array = random_array(np.random.default_rng(1), shape, np.dtype(code))
        with h5py.File(path, "w") as file:
            file["group/x"] = array
        td.save(path, td.open(path))
        with h5py.File(path) as file:
            np.testing.assert_array_equal(
                file["data"], array.astype(array.dtype.newbyteorder("=")), strict=True
            )


def test_records_and_matlabs_complex_numbers(path):
    records = np.array(
        [(1, b"a", (2.5, 3.5))], [("n", ">i2"), ("s", "S3"), ("z", [("imag", "f4"), ("real", "f4")])]
    )
    with h5py.File(path, "w") as file:
        file["t"] = records
    assert [(entry.key, entry.dtype) for entry in td.contents(path)] == [("t/n", "i2"), ("t/z", "c8")]
    assert np.asarray(td.open(path, "t/z")).tolist() == [3.5 + 2.5j]


def test_saved_axes_are_dimension_scales(path):
    axes = [td.Axis("time", 1, 0.5, "s"), td.Axis("side", labels=["l", "µ"])]
    td.save(path, td.tensor(np.ones((3, 2)), axes, unit="Pa"))
    with h5py.File(path, "a") as file:
        time, side = file["data"].dims
        assert (time.label, time[0][()].tolist(), time[0].attrs["units"]) == ("time", [1, 1.5, 2], "s")
        assert side[0].asstr()[()].tolist() == ["l", "µ"]
        del file["data"].attrs["tensordesk_description"]
    back = td.open(path)
    assert (back.axes[0].coords.tolist(), back.axes["side"].labels, back.unit) == (
        [1, 1.5, 2],
        ["l", "µ"],
        "Pa",
    )


def test_the_nexus_default_comes_first(path):
    with h5py.File(path, "w") as file:
        file["a"], file["entry/plot/q"], file["entry/plot/y"] = [1], [1, 2, 4], np.ones((2, 3))
        file.attrs["default"], file["entry"].attrs["default"] = "entry", "plot"
        file["entry/plot"].attrs.update(signal="y", axes=[".", "q"], q_indices=1)
        file["entry/plot/q"].attrs["units"] = np.bytes_(b"\xb5m")
    assert td.contents(path)[0].key == "entry/plot/y"
    q = td.open(path, "/entry/plot/y").axes["q"]
    assert (q.coords.tolist(), q.unit) == ([1, 2, 4], "\ufffdm")


def test_packed_values_and_a_rate(path):
    with h5py.File(path, "w") as file:
        file["x"] = np.array([2, -99, 4], "i2")
        file["x"].attrs.update(scale_factor=0.5, add_offset=10, _FillValue=-99, sample_rate=50)
    np.testing.assert_array_equal(td.open(path), [11, np.nan, 12])
    assert np.asarray(td.open(path, unpack=False)).tolist() == [2, -99, 4]
    assert td.open(path).axes["time"].step == 0.02


def test_a_scale_that_does_not_fit_leaves_the_values(path):
    with h5py.File(path, "w") as file:
        file["x"], file["t"] = [1, 2], [1, 2, 3, 4]
        file["t"].make_scale()
        file["x"].dims[0].attach_scale(file["t"])
    with pytest.warns(UserWarning, match="no coordinates: .* for an axis of 2"):
        assert td.open(path).shape == (2,)


@pytest.mark.parametrize("storage", [{}, {"chunks": (70, 9, 300), "compression": "lzf"}], ids=str)
def test_seeded_views_of_a_large_dataset(path, storage):
    array = np.arange(200 * 30 * 750, dtype=np.float32).reshape(200, 30, 750)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=array, **storage)
    lazy = td.open(path)
    generator = np.random.default_rng(2)
    for _ in range(25):
        index = tuple(
            slice(int(generator.integers(size)), None, int(generator.choice([1, 1, 2, -1, -7])))
            for size in array.shape
        )
        order = generator.permutation(3).tolist()
        np.testing.assert_array_equal(td.transpose(lazy[index], order), array[index].transpose(order))
    np.testing.assert_array_equal(lazy, array)
    np.testing.assert_array_equal(td.reshape(lazy, (-1,))[745:70_000:3], array.ravel()[745:70_000:3])
    assert_equal_to_rounding(td.welch(lazy), np.asarray(td.welch(array)))


def test_a_file_that_changes_while_open(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (2**40,), "f4", chunks=(1024,))[:2] = 1
    huge = td.open(path)
    assert np.asarray(huge[:3]).tolist() == [1, 1, 0]
    with h5py.File(path, "w") as file:
        file["x"] = [5]
    assert np.asarray(td.open(path)).tolist() == [5]
    with pytest.raises(td.FileError, match="has changed since it was opened"):
        np.asarray(huge[:3])
    os.truncate(path, 1000)
    with pytest.raises(td.FileError, match="cut off"):
        td.open(path)


def test_other_files_are_read_only_when_asked(path, tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["x"] = [1, 2]
    np.array([1, 2]).tofile(tmp_path / "other.bin")
    with h5py.File(path, "w") as file:
        file["own"] = [1, 2]
        file["link"] = h5py.ExternalLink("other.h5", "x")
        file["indirect"] = h5py.SoftLink("link")
        file.create_dataset("stored", (2,), int, external=[("other.bin", 0, 16)])
        layout = h5py.VirtualLayout((2,), int)
        layout[:] = h5py.VirtualSource("other.h5", "x", (2,))
        file.create_virtual_dataset("virtual", layout)
    for key in ["link", "indirect", "stored", "virtual"]:
        with pytest.raises(td.FileError, match="follow_links=True"):
            td.open(path, key)
        assert np.asarray(td.open(path, key, follow_links=True)).tolist() == [1, 2]
    assert [entry.key for entry in td.contents(path)] == ["own"]
    (tmp_path / "other.h5").unlink()
    with pytest.raises(td.FileError, match=r"source other\.h5 is missing"):
        td.open(path, "virtual", follow_links=True)


def test_cycles_depth_and_a_missing_filter(path):
    with h5py.File(path, "w") as file:
        file["g/x"] = [1]
        file["g/again"], file["loop"] = file["g"], h5py.SoftLink("loop")
        file["/".join("d" * 70)] = [1]
        file.create_dataset("packed", (4,), "f4", compression=32015, allow_unknown_filter=True)
    with pytest.warns(UserWarning, match="loop|packed|nest") as caught:
        assert td.open(path).shape == (1,)
    assert "nest more than 64 deep" in str(caught[0].message)
    with pytest.raises(td.FileError, match=r"filter 32015 \(Zstandard\)"):
        td.open(path, "packed")


def test_an_open_dataset_does_not_spoil_the_exit(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (2**30,), "f4")
    code = f"import numpy, tensordesk as td; x = td.open({str(path)!r}); numpy.asarray(x[:2])"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_source_that_its_file_lacks_or_that_goes_later(path, tmp_path):
    with h5py.File(tmp_path / "50%.h5", "w") as file:
        file.create_dataset("x", (2**23,), "f4", chunks=(4096,), compression="gzip")[:2] = 1
    with h5py.File(path, "w") as file:
        for key, source in [
            ("whole", ("50%%.h5", "x")),
            ("renamed", ("50%%.h5", "y")),
            ("deep", (".", "renamed")),
        ]:
            layout = h5py.VirtualLayout((2**23,), "f4")
            layout[:] = h5py.VirtualSource(*source, (2**23,))
            file.create_virtual_dataset(key, layout)
    for key in ["renamed", "deep"]:
        with pytest.raises(td.FileError, match=r"source y is missing from 50%\.h5"):
            td.open(path, key, follow_links=True)
    lazy = td.open(path, "whole", follow_links=True)
    assert np.asarray(lazy[:3]).tolist() == [1, 1, 0]
    (tmp_path / "50%.h5").unlink()
    with pytest.raises(td.FileError, match=r"50%\.h5 has changed"):
        np.asarray(lazy[-3:])


def test_the_complex_type_of_hdf5_2_hides_nothing_else(path):
    with h5py.File(path, "w") as file:
        file["x"], file["z"] = [1.5], np.array([1 + 2j])
    # Class 11 in version 5, of 16 bytes, and then the type of its parts, which h5py encodes after two bytes.
    native = b"\x5b\1\0\0\x10\0\0\0" + h5py.h5t.IEEE_F64LE.encode()[2:]
    content = bytearray(path.read_bytes())
    start = content.index(b"\x16\2\0\0\x10\0\0\0")
    content[start : start + len(native)] = native
    path.write_bytes(content)
    with pytest.warns(UserWarning, match='"z": .*complex type'):
        assert np.asarray(td.open(path)).tolist() == [1.5]
    with pytest.raises(td.FileError, match=r"HDF5 2\.0.*copy it to a new file with h5py"):
        td.open(path, "z")


def test_a_block_of_the_users_before_the_signature(tmp_path):
    with h5py.File(tmp_path / "a.001", "w", userblock_size=1024) as file:
        file["x"] = [1.5, 2]
    assert np.asarray(td.open(tmp_path / "a.001")).tolist() == [1.5, 2]


@pytest.mark.parametrize("chunks", [(1, 2**20), (8, 64), (3, 50_000), (8, 2**20)], ids=str)
def test_blocks_that_share_chunks(path, chunks):
    array = np.arange(8 * 2**20, dtype=np.int32).reshape(8, -1)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=array, chunks=chunks, shuffle=True)
    lazy = td.open(path)
    for start in range(0, 2**20, 90_001):
        for index in [np.s_[:, start : start + 200_000], np.s_[1::4, start::70_001], np.s_[5, start::-3]]:
            np.testing.assert_array_equal(lazy[index], array[index], strict=True)


@contextlib.contextmanager
def memory_limit(size):
    """Beyond what earlier tests still hold. Python has no call for it, so these are the engine's own."""
    engine = ctypes.CDLL(td._native.__file__)
    engine._ZN2td11memoryLimitEv.restype = ctypes.c_int64
    engine._ZN2td11memoryInUseEv.restype = ctypes.c_int64
    before = engine._ZN2td11memoryLimitEv()
    engine._ZN2td14setMemoryLimitEl(ctypes.c_int64(engine._ZN2td11memoryInUseEv() + size))
    try:
        yield
    finally:
        engine._ZN2td14setMemoryLimitEl(ctypes.c_int64(before))


def test_chunks_that_memory_cannot_hold_together(path):
    array = np.random.default_rng(4).standard_normal((16, 2**19), np.float32)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=array, chunks=(1, 2**19), shuffle=True)
    expected = np.asarray(td.welch(array))
    with memory_limit(32 << 20):
        assert_equal_to_rounding(td.welch(td.open(path)), expected)


def test_a_lazy_array_outlives_the_name_of_its_file(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (2**30,), "f4", chunks=(1024,))[-2:] = 1
    huge = td.open(path)
    td.save(path, [5])
    assert np.asarray(huge[-3:]).tolist() == [0, 1, 1]
