import struct
import zlib

import h5py
import numpy as np
import pytest
from scipy import io, sparse

import tensordesk as td
from helpers import random_array


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.mat"


def scipy_leaves(value, key):
    if sparse.issparse(value):
        yield key, value.toarray()
    elif isinstance(value, io.matlab.MatlabObject):
        return
    elif value.dtype.names or value.dtype == object:
        for index, item in enumerate(value.ravel("F")):
            inner = key if value.dtype.names and value.size == 1 else f"{key}/{index}"
            for name in value.dtype.names or [None]:
                yield from scipy_leaves(item[name], f"{inner}/{name}") if name else scipy_leaves(item, inner)
    elif value.dtype.kind != "U":
        yield key, value


def h5py_leaves(item, key):
    def numbers(dataset):
        return dataset["real"] + 1j * dataset["imag"] if dataset.dtype.names else dataset[()]

    if "MATLAB_sparse" in item.attrs:
        shape = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
        parts = (numbers(item["data"]), item["ir"][()], item["jc"][()]) if "data" in item else shape
        yield key, sparse.csc_matrix(parts, shape=shape).toarray() if "data" in item else np.zeros(shape)
    elif isinstance(item, h5py.Group):
        for name, field in item.items():
            if getattr(field, "dtype", None) == np.dtype(object):
                for index, reference in enumerate(field[()].ravel()):
                    yield from h5py_leaves(item.file[reference], f"{key}/{index}/{name}")
            else:
                yield from h5py_leaves(field, f"{key}/{name}")
    elif item.attrs["MATLAB_class"] != b"char":
        yield key, np.zeros(item[()]) if "MATLAB_empty" in item.attrs else numbers(item).T


def reference_leaves(path):
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            return dict(leaf for name in file if name[0] != "#" for leaf in h5py_leaves(file[name], name))
    variables = io.loadmat(path).items()
    return dict(leaf for name, value in variables if name[0] != "_" for leaf in scipy_leaves(value, name))


def test_public_files(data):
    paths = [*data.glob("mat/*.mat"), *data.glob("bearing/*.mat")]
    paths.remove(data / "mat/teststring_7.4_GLNX86.mat")
    assert len(paths) > 25
    for path in paths:
        expected = reference_leaves(path)
        assert {entry.key for entry in td.contents(path)} == set(expected), path.name
        for key, array in expected.items():
            opened = np.asarray(td.open(path, key))
            assert opened.shape == array.shape, (path.name, key)
            np.testing.assert_array_equal(opened, array, err_msg=f"{path.name} {key}")
    assert td.open(data / "mat/logical_sparse.mat").dtype == bool


def test_public_files_without_plain_arrays(data):
    with pytest.raises(td.FileError, match='"teststring": it holds text'):
        td.open(data / "mat/teststring_7.4_GLNX86.mat")


@pytest.mark.parametrize("code", "?bhilBHILfdFD")
def test_every_type_both_ways_keeps_a_unit_axis(path, code):
    array = random_array(np.random.default_rng(1), (2, 1, 3), np.dtype(code))
    io.savemat(path, {"x": array}, do_compression=code.isupper())
    np.testing.assert_array_equal(td.open(path), array, strict=True)
    td.save(path, array)
    np.testing.assert_array_equal(
        io.loadmat(path)["data"], array.astype("u1") if code == "?" else array, strict=True
    )


@pytest.mark.parametrize("compressed", [False, True])
def test_large_arrays_inside_structs_and_cells(path, compressed):
    large = np.random.default_rng(2).standard_normal((300, 40))
    cell = np.array([large + 1j, "text", sparse.eye(3, format="csc"), np.zeros((0, 0))], object)
    io.savemat(path, {"s": {"a": large, "inner": {"c": cell}}, "z": 1}, do_compression=compressed)
    expected = reference_leaves(path)
    assert [entry.key for entry in td.contents(path)] == list(expected)
    for key, array in expected.items():
        np.testing.assert_array_equal(td.open(path, key), array)


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_newer_object_is_named_and_stops_nothing_else(path, compressed):
    io.savemat(path, {"x": [[1.5]]})
    plain = path.read_bytes()
    words = b"".join(element(1, word) for word in [b"results", b"MCOS", b"table"])
    table = element(14, element(6, struct.pack("<II", 17, 0)) + words + plain[128:])
    if compressed:
        table = struct.pack("<II", 15, len(zlib.compress(table))) + zlib.compress(table)
    path.write_bytes(plain[:128] + table + plain[128:])
    with pytest.warns(UserWarning, match='"results": it is a MATLAB object.*table2array'):
        assert np.asarray(td.open(path)).tolist() == [[1.5]]


def test_a_sparse_matrix_is_checked_before_it_is_made_dense(path):
    io.savemat(path, {"x": sparse.csc_matrix(([1.0], ([5], [0])), (2**31 - 1, 1000))})
    with pytest.raises(td.InputError, match="TiB of memory"):
        td.open(path)
    io.savemat(path, {"x": sparse.csc_matrix(([1.0], ([77], [0])), (78, 1))})
    path.write_bytes(path.read_bytes().replace(struct.pack("<i", 77), struct.pack("<i", 78)))
    with pytest.raises(td.FileError, match=r"indices .* damaged"):
        td.open(path)


def test_damaged_compressed_data_are_not_read_as_numbers(path):
    io.savemat(path, {"x": np.random.default_rng(3).integers(0, 256, (1, 5000), "u1")}, do_compression=True)
    content = bytearray(path.read_bytes())
    content[3000] ^= 1
    path.write_bytes(content)
    with pytest.raises(td.FileError, match="damaged"):
        td.open(path)


def test_nesting_that_would_overflow_a_stack(path):
    io.savemat(path, {"x": [[1.5]]})
    plain = path.read_bytes()
    opening = element(6, struct.pack("<II", 1, 0)) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"c")
    for depth, message in [(70, "nests more than 64"), (200_000, "damaged")]:
        sizes = (len(plain) - 136 + level * (len(opening) + 8) for level in range(depth, 0, -1))
        path.write_bytes(
            plain[:128] + b"".join(struct.pack("<II", 14, size) + opening for size in sizes) + plain[128:]
        )
        with pytest.raises(td.FileError, match=message):
            td.open(path)


def test_version_7_3_reads_no_other_file(path, tmp_path):
    np.ones(2).tofile(tmp_path / "other.bin")
    with h5py.File(path, "w", userblock_size=512) as file:
        file["own"] = [[2.0]]
        file.create_dataset("stored", (2, 1), float, external=[(str(tmp_path / "other.bin"), 0, 16)])
        for dataset in file.values():
            dataset.attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert np.asarray(td.open(path, "own")).tolist() == [[2]]
    with pytest.raises(td.FileError):
        td.open(path, "stored")
