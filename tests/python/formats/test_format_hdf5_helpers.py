"""The programs in which HDF5 and matio read."""

import os
import select
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest

import tensordesk as td


@pytest.fixture
def path(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (2**30,), "f4", chunks=(1024,), compression="gzip")[:2] = 1
    return tmp_path / "a.h5"


def helpers_of(parent):
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            number, name, _, owner = status.read_text().split()[:4]
        except OSError:
            continue
        if (name, owner) == ("(hdf5_helper)", str(parent)):
            found.append(int(number))
    return found


def make_heap_endless(path):
    """The library steps through a heap by the sizes of its objects, and so stays at one of none."""
    content = bytearray(path.read_bytes())
    start = content.index(b"GCOL") + 16
    content[start : start + 16] = bytes(16)
    path.write_bytes(content)


def test_a_file_that_hangs_hdf5_is_an_error(path, tmp_path):
    lazy = td.open(path)
    td.save(tmp_path / "b.h5", td.tensor([1.0], unit="V"))
    make_heap_endless(tmp_path / "b.h5")
    with pytest.raises(td.FileError, match="could not finish; the file is damaged"):
        td.open(tmp_path / "b.h5")
    assert np.asarray(lazy[:3]).tolist() == [1, 1, 0]


def test_a_file_that_hangs_matio_is_an_error(tmp_path):
    path = tmp_path / "a.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        file["s/a"] = [[1.0]]
        file["s"].attrs["MATLAB_class"] = np.bytes_("struct")
        fields = np.empty(1, h5py.vlen_dtype("S1"))
        fields[0] = np.array([b"a"])
        file["s"].attrs["MATLAB_fields"] = fields
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    make_heap_endless(path)
    with pytest.raises(td.FileError, match="could not finish; the file is damaged"):
        td.open(path)


def test_a_damaged_chunk_is_an_error_when_it_is_read(path):
    with h5py.File(path, "r+") as file:
        file["x"].id.write_direct_chunk((1024,), b"not gzip")
    lazy = td.open(path)
    with pytest.raises(td.FileError, match="damaged"):
        np.asarray(lazy[:2000])
    assert np.asarray(lazy[:3]).tolist() == [1, 1, 0]


def test_seeded_damage_gives_an_array_or_an_error(path):
    td.save(path, td.calibrate(np.ones((4, 2)), 0, fs=10))
    whole = np.fromfile(path, np.uint8)
    generator = np.random.default_rng(5)
    outcomes = set()
    for _ in range(60):
        damaged = whole.copy()
        damaged[generator.choice(np.flatnonzero(whole), 2)] = generator.integers(256, size=2)
        damaged.tofile(path)
        with warnings.catch_warnings(action="ignore"):
            try:
                outcomes.add(type(td.open(path)))
            except td.Error:
                outcomes.add("error")
    assert outcomes == {td.Tensor, "error"}


def test_many_arrays_share_a_few_helpers_which_may_die(path):
    arrays = [td.open(path) for _ in range(50)]
    assert all(np.asarray(array[:1]) == 1 for array in arrays)
    assert 1 <= len(helpers_of(os.getpid())) <= 8
    for helper in helpers_of(os.getpid()):
        os.kill(helper, signal.SIGKILL)
    assert np.asarray(arrays[0][-1:]) == 0


def test_a_helper_holds_nothing_of_its_parents_and_ends_with_it(path):
    code = f"""
import os, sys, h5py, numpy, tensordesk as td
with h5py.File({str(path)!r} + "2", "w"):
    x = td.open({str(path)!r})
h5py.File({str(path)!r} + "2", "w").close()  # Its lock would fail if the helper had inherited the file.
if os.fork() == 0:
    print(numpy.asarray(x[:3]).tolist(), flush=True)
    sys.stdin.read()
    os._exit(0)
sys.stdin.read()
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline() == b"[1.0, 1.0, 0.0]\n"
        (helper,) = helpers_of(parent.pid)
        ended = os.pidfd_open(helper)
        parent.kill()
        # The forked child lives on. The limit is below the time after which an idle helper leaves anyway.
        assert select.select([ended], [], [], 20)[0]
        os.close(ended)
