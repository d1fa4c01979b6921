import struct
import subprocess

import numpy as np
import pytest
from scipy.io import wavfile

import tensordesk as td

SAMPLES = np.random.default_rng(0).integers(-30000, 30000, (1000, 2))


def wav_bytes(stated, kind=b"RIFF", after=b""):
    order = ">" if kind == b"RIFX" else "<"
    wide = struct.pack("<4sI3QI", b"ds64", 28, stated and stated + 72, stated, stated // 4, 0) * (
        kind == b"RF64"
    )
    form = struct.pack(f"{order}4sIHHIIHH", b"fmt ", 16, 1, 2, 8000, 32000, 4, 16)
    sizes = [2**32 - 1] * 2 if wide else [stated and stated + 36, stated]
    whole, data = (struct.pack(f"{order}I", size) for size in sizes)
    return (
        kind + whole + b"WAVE" + wide + form + b"data" + data + SAMPLES.astype(f"{order}i2").tobytes() + after
    )


@pytest.mark.parametrize("kind", [b"RIFF", b"RIFX", b"RF64"])
@pytest.mark.parametrize("stated", [0, 400, 3980])
def test_sizes_that_a_power_cut_left_behind(tmp_path, kind, stated):
    (tmp_path / "a.wav").write_bytes(wav_bytes(stated, kind, after=b"\1"))
    with pytest.warns(UserWarning, match="never finished"):
        x = td.open(tmp_path / "a.wav")
    np.testing.assert_array_equal(x, SAMPLES / 32768)
    assert x.axes["time"].step == 1 / 8000


@pytest.mark.parametrize(
    "after", [b"LIST\4\0\0\0INFO", b"id3 \xff\0\0\0cut", b"TAG" + b"\xe9" * 125, bytes(512)]
)
def test_what_follows_the_samples_is_no_sound(tmp_path, after):
    (tmp_path / "a.wav").write_bytes(wav_bytes(4000, after=after))
    np.testing.assert_array_equal(td.open(tmp_path / "a.wav"), SAMPLES / 32768)


def encoded(folder, command, seconds=3):
    """Silence first, so that the first frames say nothing of the length."""
    time = np.arange(48000 * seconds) / 48000
    sound = (time > 1) * (
        0.5 * np.sin(2 * np.pi * 1000 * time) + 0.01 * np.random.default_rng(0).standard_normal(time.size)
    )
    wavfile.write(folder / "a.wav", 48000, (32767 * np.stack([sound, sound / 2], 1)).astype(np.int16))
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return td.open(folder / command[-1])


@pytest.mark.parametrize(
    ("command", "padding"),
    [
        (["lame", "a.wav", "a.mp3"], 0),
        (["lame", "-V2", "-t", "a.wav", "a.mp3"], 3 * 1152),
        (["opusenc", "a.wav", "a.opus"], 0),
    ],
)
def test_compressed_sound_has_its_length_rate_and_level(tmp_path, command, padding):
    x = encoded(tmp_path, command)
    assert 0 <= x.shape[0] - 3 * 48000 <= padding
    spectrum = td.spectrum(x[60_000:108_000])
    assert spectrum.axes["frequency"].coords[np.argmax(np.asarray(spectrum)[:, 0])] == 1000
    np.testing.assert_allclose(np.max(np.asarray(spectrum), 0), [0.5, 0.25], rtol=0.06)


def test_a_slice_of_a_long_mp3_is_what_the_whole_has_there(tmp_path):
    x = encoded(tmp_path, ["lame", "-f", "-b32", "--resample", "48", "a.wav", "a.mp3"], seconds=45)
    assert "read as it is needed" in repr(x)
    pieces = [np.asarray(x[start : start + 3000, 1]) for start in (2_000_001, 70_000)]
    whole = np.asarray(x)
    np.testing.assert_allclose(pieces, [whole[2_000_001:2_003_001, 1], whole[70_000:73_000, 1]], atol=1e-6)


def test_what_is_no_mp3(tmp_path):
    (tmp_path / "a.mp3").write_text("not sound " * 100)
    with pytest.raises(td.FileError, match="not MP3"):
        td.open(tmp_path / "a.mp3")


def test_chunks_that_lead_in_a_circle_end(tmp_path):
    wavfile.write(tmp_path / "a.wav", 8000, np.ones(20, np.int16))
    content = (tmp_path / "a.wav").read_bytes()[:-4] + b"\1\1\1T\4\0\0\0INFO"
    (tmp_path / "a.wav").write_bytes(content[:4] + (88).to_bytes(4, "little") + content[8:])
    with pytest.warns(UserWarning, match="never finished"):
        np.testing.assert_array_equal(td.open(tmp_path / "a.wav")[:18], np.full(18, 2.0**-15))
