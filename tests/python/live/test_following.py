"""Files that are still being written."""

import io
import warnings

import numpy as np
import pytest
from scipy.io import wavfile

import tensordesk as td
from helpers import wait_for

SAMPLES = np.random.default_rng(1).integers(-9000, 9000, (6000, 2), np.int16)


@pytest.fixture
def ws():
    return td.Workspace()


def grow(path, content):
    with open(path, "ab") as file:
        file.write(content)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n")])
def test_a_table_gives_its_whole_lines(ws, tmp_path, encoding, ending):
    rows = [
        f"{index / 4};{one}.5;{other}.25".replace(".", ",") for index, (one, other) in enumerate(SAMPLES[:60])
    ]
    content = ending.join(["time (s);force (N);load (N)", *rows, ""]).encode(encoding)
    (tmp_path / "whole.csv").write_bytes(content)
    whole = td.open(tmp_path / "whole.csv")
    (path := tmp_path / "log.csv").touch()
    log, recent = ws.follow(path), ws.follow(path, "2 s")
    for start in range(0, len(content), 37):
        grow(path, content[start : start + 37])
        count = content[: start + 37].decode(encoding, "ignore").count(ending[0]) - 1
        with warnings.catch_warnings(action="ignore"):
            assert max(len(log), len(recent)) <= count + 1
        assert (log.state, recent.state) == ("running", "running")
        if count > 8:
            np.testing.assert_array_equal(np.asarray(log), np.asarray(whole)[:count])
            np.testing.assert_array_equal(np.asarray(recent), np.asarray(whole)[count - 8 : count])
    assert (log.name, log.value.axes, log.unit) == ("log", whole.axes, "N")
    np.testing.assert_array_equal(recent.value.axes[0].coords, np.arange(52, 60) / 4)


@pytest.mark.parametrize("size", [None, 0, 400, 0xFFFFFFFF], ids=["planned", "none", "stale", "placeholder"])
def test_a_wav_file_is_followed_whatever_its_header_says(ws, tmp_path, size):
    wavfile.write(buffer := io.BytesIO(), 1000, SAMPLES)
    content = buffer.getvalue()
    if size is not None:
        content = content[:40] + size.to_bytes(4, "little") + content[44:]
    grow(path := tmp_path / "a.wav", content[:30])
    sound = ws.follow(path, 1)
    for start in range(30, len(content), 3001):
        grow(path, content[start : start + 3001])
        count = (path.stat().st_size - 44) // 4
        np.testing.assert_array_equal(np.asarray(sound), SAMPLES[:count][-1000:] / 32768)
    assert sound.value.axes[0].coords[0] == 5


def test_raw_samples_are_followed_and_recorded(ws, tmp_path):
    grow(path := tmp_path / "a.bin", SAMPLES[:10].tobytes())
    with pytest.raises(td.FileError, match="dtype"):
        ws.follow(path)
    with pytest.raises(td.InputError, match="give fs"):
        ws.follow(path, 1, dtype="int16")
    raw = ws.follow(path, 0.1, dtype="int16", shape=(-1, 2), fs=1000)
    highest = td.max(raw)
    raw.record(tmp_path / "b.wav")
    grow(path, SAMPLES[10:].tobytes() + b"\1\2\3")
    assert int(highest) == SAMPLES[-100:].max()
    np.testing.assert_array_equal(wavfile.read(tmp_path / "b.wav")[1], SAMPLES[10:])


@pytest.mark.parametrize("mishap", ["cut short", "replaced", "rewritten", "removed"])
def test_a_file_that_is_no_longer_the_same_stops_its_step(ws, tmp_path, mishap):
    (path := tmp_path / "a.csv").write_text("5\n3\n9\n4\n")
    log = ws.follow(path)
    total = td.sum(log)
    assert float(total) == 21
    text = "7\n1\n2\n" if mishap == "cut short" else "7\n1\n2\n0\n0\n0\n"
    with open(path, "r+") as file:
        if mishap in ("replaced", "removed"):
            path.rename(tmp_path / "old.csv")
            (tmp_path / "new.csv").write_text(text)
            (tmp_path / "new.csv").rename(path if mishap == "replaced" else tmp_path / "away.csv")
        else:
            file.write(text)
            file.truncate()
    wait_for(lambda: log.state == "failed")
    with pytest.warns(UserWarning, match="cut short|replaced|No such file"):
        assert np.asarray(log).ravel().tolist() == [5, 3, 9, 4]
    path.write_text(text)
    log.resume()
    assert (log.state, log.warnings, float(total)) == ("running", [], 10)


def test_it_opens_paused_beside_its_workspace(ws, tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "here/a.csv").write_text("5;1\n3;7\n9;2\n")
    td.sum(ws.follow(tmp_path / "here/a.csv", delimiter=";", index=False), name="total")
    with pytest.raises(td.FileError, match="is read by"):
        ws.save(tmp_path / "here/a.csv")
    ws.save(tmp_path / "here/a.tdesk")
    (tmp_path / "here").rename(tmp_path / "there")
    opened = td.Workspace.load(tmp_path / "there/a.tdesk")
    assert opened["a"].state == "paused"
    opened["a"].resume()
    assert float(opened["total"]) == 27


def test_what_cannot_be_followed_says_so(ws, tmp_path):
    np.save(tmp_path / "a.npy", SAMPLES)
    with pytest.raises(td.UnsupportedError, match="can be followed"):
        ws.follow(tmp_path / "a.npy")
    with pytest.raises(td.FileError, match="No such file"):
        ws.follow(tmp_path / "b.csv")
    assert ws.steps == []


def test_steps_wait_for_a_file_that_has_too_few_rows(ws, tmp_path):
    (path := tmp_path / "a.csv").write_text("time,v\n")
    log = ws.follow(path, 4)
    total = td.sum(td.abs(log))
    ws.plot(total)
    assert (len(log), total.state) == (0, "waiting")
    with pytest.raises(td.InputError, match="no samples yet"):
        float(total)
    grow(path, b"0,1\n0.5,-2\n1,7\n1.5,3\n")
    assert float(total) == 13
    spectrum = td.welch(log, nperseg=8)
    grow(path, b"2,1\n2.5,0\n3,4\n3.5,1\n4,1\n")
    assert (float(total), spectrum.value.axes[0].coords[-1]) == (19, 1)
