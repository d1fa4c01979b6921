import os
import struct

import numpy as np
import pytest
from scipy.io import wavfile

import tensordesk as td
from helpers import assert_equal_to_rounding, random_array, sparse_npy


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("code", [*"?bhilBHILefdFD", ">f2", ">f8", ">c8", ">u4"])
def test_npy_both_ways(tmp_path, code, order):
    for version, shape in [((1, 0), (2, 1, 3)), ((2, 0), ()), ((3, 0), (0, 4))]:
        array = np.array(random_array(np.random.default_rng(1), shape, np.dtype(code)), order=order)
        with open(tmp_path / "in.NPY", "wb") as file:
            np.lib.format.write_array(file, array, version)
        td.save(tmp_path / "out.npy", td.open(tmp_path / "in.NPY"))
        back = np.load(tmp_path / "out.npy")
        assert (back.shape, back.dtype) == (shape, array.dtype.newbyteorder("="))
        np.testing.assert_array_equal(back, array)


def test_public_npy_files(data):
    paths = [*data.glob("npy/*.npy"), *data.glob("multiway/*.npy")]
    paths.remove(data / "npy/stable-loc-scale-sample-data.npy")
    assert len(paths) > 5
    for path in paths:
        np.testing.assert_array_equal(td.open(path), np.load(path))


@pytest.mark.parametrize("extension", [".npy", ".wav", ".flac"])
def test_a_large_file_is_read_by_the_part(tmp_path, extension):
    array = (np.random.default_rng(2).integers(-(2**15), 2**15, (1_500_000, 3)) / 2**15).astype(np.float32)
    path = tmp_path / f"large{extension}"
    td.save(path, td.calibrate(array, 0, fs=8000))
    lazy = td.open(path, fs=8000)
    for index in [np.s_[:], np.s_[5:900_000:7, 1], np.s_[::-100_000, ::-1], np.s_[77, 1:], np.s_[::-1, 2]]:
        np.testing.assert_array_equal(lazy[index], array[index])
    assert_equal_to_rounding(td.welch(lazy), np.asarray(td.welch(array, fs=8000, axis=0)))

    os.truncate(path, 1000)
    with pytest.raises(td.FileError, match="has changed since it was opened"):
        td.welch(lazy)


def test_a_file_larger_than_memory_opens_and_slices(tmp_path):
    huge = td.open(sparse_npy(tmp_path / "huge.npy", (1 << 20, 1 << 20)))
    assert td.fft(huge[::100_000, -8:]).shape == (11, 8)
    assert td.contents(tmp_path / "huge.npy")[0].shape == huge.shape
    with pytest.raises(td.InputError, match=r"4\.0 TiB of memory"):
        np.asarray(huge)


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_public_wav_files(data):
    # SciPy reads neither RF64 nor µ-law, so the RF64 files are compared with their twins.
    paths = [path for path in data.glob("wav/*.wav") if "ulaw" not in path.name]
    assert len(paths) > 10
    for path in paths:
        rate, samples = wavfile.read(path.with_name(path.name.replace("-rf64", "")))
        if samples.dtype.kind != "f":
            samples = (samples - (128.0 if samples.dtype.kind == "u" else 0)) / 2 ** (
                8 * samples.itemsize - 1
            )
        audio = td.open(path)
        np.testing.assert_array_equal(audio, samples, err_msg=path.name)
        assert audio.axes["time"].step == 1 / rate


def wav_bytes(samples, data_length=None, extra=b""):
    """Mono, 24 bits, at 8 kHz."""
    payload = b"".join(sample.to_bytes(3, "little", signed=True) for sample in samples)
    chunks = b"WAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 1, 8000, 24000, 3, 24) + extra
    chunks += b"data" + struct.pack("<I", data_length or len(payload)) + payload
    return b"RIFF" + struct.pack("<I", data_length or len(chunks)) + chunks


@pytest.mark.parametrize("layout", [{"extra": b"junk\3\0\0\0abc\0"}, {"data_length": 0xFFFFFFFF}], ids=str)
def test_24_bit_levels_after_an_odd_chunk_or_from_a_pipe(tmp_path, layout):
    (tmp_path / "a.wav").write_bytes(wav_bytes([4194304, -4194304], **layout))
    assert np.asarray(td.open(tmp_path / "a.wav")).tolist() == [0.5, -0.5]


def test_flac_warns_of_clipping_and_wav_keeps_all(tmp_path):
    loud = td.calibrate([0.5, 3.0, -3.0], fs=100)
    td.save(tmp_path / "a.wav", loud)
    assert np.asarray(td.open(tmp_path / "a.wav")).tolist() == [0.5, 3, -3]
    with pytest.warns(UserWarning, match="2 samples clipped"):
        td.save(tmp_path / "a.flac", loud)
    np.testing.assert_allclose(td.open(tmp_path / "a.flac"), [0.5, 1, -1], atol=2**-23)


@pytest.mark.parametrize("extension", [".npy", ".wav", ".rf64", ".flac"])
def test_a_file_cut_off_anywhere_is_an_error(tmp_path, extension):
    path = tmp_path / f"cut{extension}"
    td.save(path, td.calibrate(np.random.default_rng(3).uniform(-1, 1, 40).astype(np.float32), fs=100))
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(td.FileError, match=rf"cut\{extension}: .*(cut off|empty)"):
            td.open(path)


def npy_bytes(header):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"time,value\n", "does not begin as an NPY"),
        (npy_bytes("{'descr': '|O', 'fortran_order': False, 'shape': (1,)}"), "pickled"),
        (npy_bytes("{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}"), "records"),
        (npy_bytes(f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({2**40}, {2**40})}}"), "overflows"),
        (npy_bytes("{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}"), "negative"),
        (npy_bytes("__import__('os')"), "damaged"),
        (npy_bytes("(" * 60_000), "nest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npy_headers(tmp_path, content, message):
    (tmp_path / "bad.npy").write_bytes(content)
    with pytest.raises(td.FileError, match=message):
        td.open(tmp_path / "bad.npy")


def test_missing_and_unknown_files(tmp_path):
    (tmp_path / "a.xyz").write_text("1")
    for name, message in [("absent.wav", "No such file"), (".", "a folder"), ("a.xyz", r"known are .*\.npy")]:
        with pytest.raises(OSError, match=message):
            td.open(tmp_path / name)


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    td.save(tmp_path / "a.csv", [1, 2])
    with pytest.raises(td.InputError, match="one or two axes"):
        td.save(tmp_path / "a.csv", np.ones((2, 2, 2)))
    with pytest.raises(td.FileError, match="No such file"):
        td.save(tmp_path / "absent" / "a.csv", [1])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "1\n2\n")]


def test_open_takes_a_rate_axes_and_a_unit(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((50, 2)))
    opened = td.open(tmp_path / "a.npy", fs=25, axes=[None, td.Axis("side", labels=["l", "r"])], unit="Pa")
    assert (opened.axes["time"].step, opened.axes["side"].labels, opened.unit) == (0.04, ["l", "r"], "Pa")
