import json
import os
import tarfile

import numpy as np
import pytest

import tensordesk as td


def recording(folder, content, datatype, captures=(), **fields):
    (folder / "a.sigmf-data").write_bytes(content)
    core = lambda given: {f"core:{name}": value for name, value in given.items()}  # noqa: E731
    meta = {"global": core({"datatype": datatype, **fields}), "captures": [core(each) for each in captures]}
    (folder / "a.sigmf-meta").write_text(json.dumps(meta))
    return folder / "a.sigmf-meta"


@pytest.mark.parametrize("extension", ["meta", "data"])
def test_the_public_recording_opens_by_either_file(data, extension):
    logo = td.open(data / f"sigmf/sigmf_logo.sigmf-{extension}")
    expected = np.fromfile(data / "sigmf/sigmf_logo.sigmf-data", "<i2").reshape(-1, 2)
    np.testing.assert_array_equal(logo, expected, strict=True)
    assert logo.axes["time"].step == 1 / 48000


@pytest.mark.parametrize("order", ["le", "be"])
@pytest.mark.parametrize("part", ["f32", "f64", "i32", "i16", "i8", "u32", "u16", "u8"])
def test_every_sample_type(tmp_path, part, order):
    bits = int(part[1:])
    dtype = np.dtype(f"{'<' if order == 'le' else '>'}{part[0]}{bits // 8}")
    values = np.random.default_rng(1).integers(0, 2 ** min(bits, 32), 12).astype(dtype)
    name = part if bits == 8 else f"{part}_{order}"
    np.testing.assert_array_equal(td.open(recording(tmp_path, values.tobytes(), f"r{name}")), values)

    scaled = values if part[0] == "f" else values / 2 ** (bits - 1) - (part[0] == "u")
    expected = (scaled[::2] + 1j * scaled[1::2]).astype(np.complex128 if part == "f64" else np.complex64)
    pairs = td.open(recording(tmp_path, values.tobytes(), f"c{name}", num_channels=2))
    np.testing.assert_array_equal(pairs, expected.reshape(3, 2), strict=True)
    values.tofile(tmp_path / "a.iq")
    np.testing.assert_array_equal(td.open(tmp_path / "a.iq", dtype=f"c{name}"), expected, strict=True)


def test_headers_between_captures_and_a_change_of_frequency(tmp_path):
    captures = [
        {"sample_start": 0, "header_bytes": 2, "frequency": 1e6},
        {"sample_start": 3, "header_bytes": 1, "frequency": 2e6},
    ]
    path = recording(tmp_path, b"HH\1\2\3H\4\5TTT", "ru8", captures, trailing_bytes=3, sample_rate=2)
    with pytest.warns(UserWarning, match="differ in frequency"):
        assert np.asarray(td.open(path)).tolist() == [1, 2, 3, 4, 5]
    second = td.open(path, "captures/1")
    assert (np.asarray(second).tolist(), second.attrs["carrier"], second.axes[0].start) == ([4, 5], 2e6, 1.5)


def test_what_is_saved_is_plain_sigmf(tmp_path):
    values = np.array([1 + 2j, 3 - 4j], np.complex64)
    values.tofile(tmp_path / "a.cf32")
    td.save(tmp_path / "b.sigmf-data", td.open(tmp_path / "a.cf32", fs=2e6, carrier=1e9))
    meta = json.loads((tmp_path / "b.sigmf-meta").read_text())
    assert (meta["global"]["core:datatype"], meta["global"]["core:sample_rate"]) == ("cf32_le", 2e6)
    assert meta["captures"] == [{"core:sample_start": 0, "core:frequency": 1e9}]
    assert (tmp_path / "b.sigmf-data").read_bytes() == values.tobytes()


@pytest.mark.parametrize(
    ("datatype", "fields", "message"),
    [
        ("cf24_le", {}, "is not a type"),
        ("cf64_le", {}, "cut off within a sample"),
        ("ri8", {"num_channels": 0}, "num_channels must be"),
        ("ri8", {"sample_rate": "fast"}, "sample_rate must be a number"),
        ("ri8", {"dataset": "../a.sigmf-data"}, "same folder"),
        ("ri8", {"dataset": "b.bin"}, "b.bin: No such file"),
        ("ri8", {"captures": [{"sample_start": 9}]}, "cut off before the capture"),
        ("ri8", {"x": json.loads("[" * 100 + "]" * 100)}, "nests more than 64"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_metadata(tmp_path, datatype, fields, message):
    with pytest.raises(td.FileError, match=message):
        td.open(recording(tmp_path, bytes(8), datatype, **fields))


@pytest.mark.parametrize("name", ["a.bin", "a.dat", "capture"])
def test_raw_samples(tmp_path, name):
    values = np.arange(-6, 6, dtype=">i2").reshape(4, 3)
    (tmp_path / name).write_bytes(b"HEAD" + values.tobytes())
    for options in [{"dtype": ">i2"}, {"dtype": "int16", "byteorder": "big"}, {"dtype": "ri16_be"}]:
        raw = td.open(tmp_path / name, offset=4, shape=(-1, 3), fs=10, **options)
        assert (np.asarray(raw).tolist(), raw.dtype, raw.axes["time"].step) == (values.tolist(), "i2", 0.1)
    with pytest.raises(td.FileError, match="give dtype="):
        td.open(tmp_path / name)
    with pytest.raises(td.FileError, match="needs 15 samples, and 14 are there"):
        td.open(tmp_path / name, dtype="int16", shape=(5, 3))
    with pytest.warns(UserWarning, match="4 bytes, was not read"):
        td.open(tmp_path / name, dtype="float64")


def test_the_scale_and_the_midpoint(tmp_path):
    (tmp_path / "a.cu8").write_bytes(bytes([0, 255]))
    assert np.asarray(td.open(tmp_path / "a.cu8", scale=False)).tolist() == [255j]
    assert np.asarray(td.open(tmp_path / "a.cu8", midpoint=127.5)).tolist() == [(-1 + 1j) * 127.5 / 128]


def test_a_recording_larger_than_memory(tmp_path):
    path = recording(tmp_path, b"\0\x40\0\xc0", "ci16_le")
    os.truncate(tmp_path / "a.sigmf-data", 2**40)
    huge = td.open(path)
    assert (huge.shape, np.asarray(huge[:: 2**37]).tolist()) == ((2**38,), [0.5 - 0.5j, 0])


def with_annotations(path, annotations):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"annotations": annotations}))
    return path


NOTES = [
    {
        "core:sample_start": 10,
        "core:sample_count": 20,
        "core:label": "burst",
        "core:freq_lower_edge": 1e6,
        "core:freq_upper_edge": 2e6,
    },
    {"core:sample_start": 60, "core:sample_count": 5, "core:comment": "=odd", "lab:bits": [1, {"a": None}]},
]


def test_annotations_follow_the_samples_through_a_slice_and_a_save(tmp_path):
    first = {"sample_start": 0, "datetime": "2024-03-01T10:00:00.25Z"}
    x = td.open(with_annotations(recording(tmp_path, bytes(800), "cf32_le", [first], sample_rate=10), NOTES))
    assert x.attrs["annotations"][0] == {"label": "burst", "start": 1, "stop": 3, "low": 1e6, "high": 2e6}
    assert x.attrs["start_time"] == 1709287200.25
    td.save(tmp_path / "b.sigmf-meta", x)
    assert json.loads((tmp_path / "b.sigmf-meta").read_text())["annotations"] == NOTES
    assert td.open(tmp_path / "b.sigmf-meta").attrs == x.attrs

    td.save(tmp_path / "c.sigmf-meta", x[20:50:2])
    saved = json.loads((tmp_path / "c.sigmf-meta").read_text())
    assert saved["annotations"] == [NOTES[0] | {"core:sample_start": 0, "core:sample_count": 5}]
    assert saved["captures"][0]["core:datetime"] == "2024-03-01T10:00:02.250000Z"
    (note,) = td.open(tmp_path / "c.sigmf-meta").attrs["annotations"]
    assert (note["start"], note["stop"]) == pytest.approx((2, 3))


@pytest.mark.parametrize(
    "marks",
    [
        [{"global_index": 100}, {"global_index": 150}],
        [{"datetime": "2023-12-31T23:59:58.000Z"}, {"datetime": "2024-01-01T00:00:03.000Z"}],
    ],
)
def test_a_gap_between_captures_stays_open(tmp_path, marks):
    captures = [{"sample_start": start, **mark} for start, mark in zip((0, 20), marks, strict=True)]
    path = recording(tmp_path, np.arange(40, dtype="f4").tobytes(), "rf32_le", captures, sample_rate=10)
    with pytest.warns(UserWarning, match="samples are missing"):
        x = td.open(with_annotations(path, [{"core:sample_start": 25}]))
    np.testing.assert_allclose(x.axes["time"].coords, np.r_[0:20, 50:70] / 10)
    assert x.attrs["annotations"] == ({"label": "", "start": 5.5, "stop": 7},)
    second = td.open(path, "captures/1")
    assert (second.axes[0].start, second.axes[0].step, float(second[0])) == (5, 0.1, 20)
    assert td.open(path, close_gaps=True).axes[0].step == 0.1


def test_the_rounding_of_a_stamp_is_no_gap(tmp_path):
    captures = [
        {"sample_start": 0, "datetime": "2024-01-01T00:00:00Z"},
        {"sample_start": 16, "datetime": "2024-01-01T00:00:02Z"},
    ]
    assert td.open(recording(tmp_path, bytes(40), "ri8", captures, sample_rate=10)).axes[0].step == 0.1


@pytest.mark.parametrize(("name", "mode"), [("a.sigmf", "w"), ("a.sigmf.gz", "w:gz")])
@pytest.mark.parametrize("first", [0, 3])
def test_an_archive_gives_what_its_files_give(tmp_path, name, mode, first):
    values = np.arange(200, dtype="<i2")
    captures = [{"sample_start": first, "frequency": 1e9}]
    path = with_annotations(recording(tmp_path, values.tobytes(), "ci16_le", captures, sample_rate=10), NOTES)
    with tarfile.open(tmp_path / name, mode) as archive:
        for part in ("data", "meta"):
            archive.add(tmp_path / f"a.sigmf-{part}", f"radio/radio.sigmf-{part}")
    x = td.open(tmp_path / name, scale=False)
    np.testing.assert_array_equal(x, values[::2] + 1j * values[1::2])
    assert (x.attrs, x.axes[0].step) == (td.open(path).attrs, 0.1)
