"""Steps that follow what is pushed."""

import signal as signals
import subprocess
import sys
import threading
import warnings
from collections import deque

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

import tensordesk as td
from any_step import SIDE, any_input, facts_of, outputs_of, step_of
from helpers import assert_equal_to_rounding, output_of, wait_for


@pytest.fixture
def ws():
    return td.Workspace()


def noise(*shape, seed=1):
    return np.random.default_rng(seed).standard_normal(shape).astype("f4")


def test_a_window_holds_the_newest_samples_and_never_changes(ws):
    feed = ws.feed("1 kHz", 2, "500 ms", "V")
    assert (feed.shape, feed.state) == ((0, 2), "running")
    samples, seen, end = noise(60_000, 2), [], 0
    for size in np.random.default_rng(2).choice([0, 1, 7, 130, 499, 500, 501, 2000], 80):
        feed.push(samples[end : (end := end + size)])
        seen.append((feed.value, samples[max(end - 500, 0) : end]))
    for window, expected in seen:
        np.testing.assert_array_equal(np.asarray(window), expected)
        np.testing.assert_allclose(window.axes[0].coords, np.arange(-len(expected), 0) / 1000)
    assert (window.unit, window.axes[0].unit, window.axes[1].name) == ("V", "s", "channel")


def test_new_data_is_no_edit(ws):
    feed = ws.feed(100, name="probe")
    total = td.sum(feed)
    td.abs(feed)
    ws.undo()
    script = ws.script()
    feed.push([1, 2, 3])
    assert (float(total), ws.script()) == (6, script)
    assert "probe = ws.feed(fs=100" in script
    ws.redo()
    assert len(ws.steps) == 3


def test_steps_are_checked_against_the_full_window_and_wait_for_it(ws):
    feed = ws.feed(1000, seconds=1, unit="V")
    spectrum = td.welch(feed, nperseg=256)
    with pytest.raises(td.InputError, match="no samples yet"):
        _ = spectrum.value
    feed.push(noise(100))
    with pytest.raises(td.InputError, match="nperseg"):
        _ = spectrum.value
    assert spectrum.state == "waiting"
    feed.push(samples := noise(1500))
    frequencies, expected = signal.welch(samples[-1000:].astype(float), 1000, nperseg=256)
    assert_equal_to_rounding(spectrum, expected)
    np.testing.assert_allclose(spectrum.value.axes[0].coords, frequencies)
    assert (spectrum.state, spectrum.unit) == ("done", "V²/Hz")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", sorted(set(td.operations()) - {"hold", "trigger", "drop"}))
def test_every_operation_gives_what_it_does_for_an_array(name, ws):
    def arranged(step):
        return td.calibrate(td.transpose(step), "time", start=0)

    feed = ws.feed(8, SIDE, 2, "V", "float64")
    first, second = (np.asarray(any_input(np.random.default_rng(seed))) for seed in (1, 2))
    feed.push(first)
    live = step_of(name, arranged(feed), ws)
    outputs_of(live)
    feed.push(second)
    still = step_of(name, arranged(feed.freeze()), ws)
    assert [*map(facts_of, outputs_of(live).values())] == [*map(facts_of, outputs_of(still).values())]


def test_a_slow_step_skips_to_the_newest_window_and_holds_up_no_other(ws):
    go, seen = threading.Event(), deque()

    @td.operation
    def dawdling(x):
        seen.append(int(np.asarray(x)[-1]))
        go.wait()
        return x

    feed = ws.feed(1, seconds=1)
    feed.push([0])
    slow, quick = td.dawdling(feed), td.sum(feed)
    wait_for(lambda: bool(seen))
    for number in range(1, 100):
        feed.push([number])
        assert float(quick) == number
    go.set()
    assert (np.asarray(slow).tolist(), [*seen]) == ([99], [0, 99])


def test_steps_follow_without_being_asked(ws):
    seen = deque()

    @td.operation
    def noting(x):
        seen.append(float(np.asarray(x)[-1]))
        return x

    feed = ws.feed(10)
    td.noting(feed)
    for number in (1, 2):
        feed.push([number])
        wait_for(lambda number=number: number in seen)


def test_inputs_that_meet_are_of_one_window(ws):
    feed = ws.feed(1000, seconds=1, dtype="float64")
    feed.push(np.arange(-1000, 0))
    twice = feed + feed
    apart = td.max(td.abs(td.negative(td.negative(twice)) - feed - feed))
    stop = threading.Event()

    def push():
        for start in range(0, 10**9, 10):
            if stop.is_set():
                return
            feed.push(np.arange(start, start + 10))

    thread = threading.Thread(target=push)
    thread.start()
    try:
        for _ in range(50):
            assert float(apart) == 0
            assert np.all(np.diff(np.asarray(feed)) == 1)
            assert not np.asarray(twice - feed * 2).any()
    finally:
        stop.set()
        thread.join()


def test_a_pause_holds_the_window_and_loses_nothing(ws):
    feed = ws.feed(1, seconds=4)
    total = td.sum(feed)
    feed.push([1, 2])
    feed.pause()
    feed.push([3, 4, 5])
    assert (feed.state, np.asarray(feed).tolist(), float(total)) == ("paused", [1, 2], 3)
    frozen = feed.freeze()
    feed.resume()
    assert (np.asarray(feed).tolist(), float(total)) == ([2, 3, 4, 5], 14)
    assert (frozen.name, type(frozen), np.asarray(frozen).tolist()) == ("frozen", td.Step, [1, 2])


def test_lost_samples_keep_their_place(ws):
    feed = ws.feed(1)
    feed.push([1])
    feed.push([2], lost=2)
    with pytest.warns(UserWarning, match="lost 2 samples"):
        np.testing.assert_array_equal(np.asarray(feed), [1, np.nan, np.nan, 2])
    assert feed.dropped == 2


@pytest.mark.parametrize(
    ("settings", "block", "message"),
    [
        ({"channels": 2}, np.ones((2, 5)), r"shape \(samples, 2\)"),
        ({}, [1j], "complex128"),
        ({}, ["1"], "holds float32"),
        ({}, [1e300], "cannot hold"),
        ({"dtype": "int16"}, [40_000], "cannot hold"),
        ({"dtype": np.int16}, [0.5], "cannot hold"),
        ({"unit": "V"}, td.tensor([1.0], unit="mV"), "convert"),
    ],
)
def test_a_block_that_does_not_fit_is_refused(ws, settings, block, message):
    feed = ws.feed(10, **settings)
    with pytest.raises(td.InputError, match=message):
        feed.push(block)
    assert len(feed) == 0


@pytest.mark.parametrize(
    "settings", [{"fs": 0}, {"fs": "3 m"}, {"seconds": 1e15}, {"channels": 0}, {"dtype": "x"}, {"carrier": 5}]
)
def test_wrong_settings_add_no_step(ws, settings):
    with pytest.raises(td.InputError, match=next(iter(settings))):
        ws.feed(**{"fs": 10} | settings)
    assert ws.steps == []


def test_an_edit_begins_anew_and_undo_brings_the_samples_back_paused(ws):
    feed = ws.feed(1, seconds=2)
    feed.push([1, 2])
    feed.set(name="renamed").set(seconds=3).push([3, 4, 5, 6])
    assert (np.asarray(feed).tolist(), feed.state) == ([4, 5, 6], "running")
    ws.undo()
    assert (np.asarray(feed).tolist(), feed.state) == ([1, 2], "paused")


def test_a_workspace_opens_paused_and_without_samples(ws, tmp_path):
    sound = ws.listen("simulated", 1, 8000, channels=2, name="sound")
    feed = ws.feed(10, unit="V", name="probe")
    td.rms(feed, name="level")
    ws.plot(td.welch(sound, name="psd"))
    feed.push([3])
    assert len(sound) > 0
    ws.save(tmp_path / "a.tdesk", embed=True)
    opened = td.Workspace.load(tmp_path / "a.tdesk")
    assert opened.script() == ws.script()
    assert [(opened[name].state, opened[name].shape) for name in ("sound", "probe")] == [
        ("paused", (0, 2)),
        ("paused", (0,)),
    ]
    opened["probe"].resume()
    opened["probe"].push([2])
    assert (float(opened["level"]), opened["level"].unit) == (2, "V")

    wavfile.write(tmp_path / "a.wav", 10, np.full(5, 4, "f4"))
    replayed = td.Workspace.load(tmp_path / "a.tdesk", {"probe": tmp_path / "a.wav"})["level"]
    assert (float(replayed), replayed.unit) == (4, "V")


def test_a_report_states_the_window(ws, tmp_path):
    feed = ws.feed(100, seconds=1)
    feed.push(noise(100))
    ws.plot(td.welch(feed))
    ws.report(tmp_path / "r.html")
    assert "The window of live data" in (tmp_path / "r.html").read_text()


def test_spectra_are_averaged_as_powers_and_held_until_reset(ws):
    feed = ws.feed(64, seconds=1, unit="V", dtype="float64")
    amplitudes = td.spectrum(feed)
    held = [
        td.hold(amplitudes),
        td.hold(amplitudes, "peak"),
        td.hold(td.db(amplitudes)),
        td.hold(td.welch(feed, nperseg=16)),
    ]
    forgetting = td.hold(td.mean(feed), seconds=0.5)
    blocks, expected = noise(3, 64).astype(float), 0
    for block in blocks:
        feed.push(block)
        values = [np.asarray(each) for each in held]
        expected = block.mean() + (expected - block.mean()) * np.exp(-2) * (expected != 0)
        assert float(forgetting) == pytest.approx(expected)
    each = np.sqrt(2 * signal.periodogram(blocks, 64, "hann", detrend=False, scaling="spectrum")[1][:, 1:-1])
    np.testing.assert_allclose(values[0][1:-1], np.sqrt(np.mean(each**2, 0)))
    np.testing.assert_allclose(values[1][1:-1], each.max(0))
    np.testing.assert_allclose(values[2][1:-1], 10 * np.log10(np.mean(each**2, 0)))
    np.testing.assert_allclose(values[3], signal.welch(blocks, 64, nperseg=16)[1].mean(0))
    assert (held[0].unit, held[0].value.axes, held[0].value.attrs["held"]) == ("V", amplitudes.value.axes, 3)
    held[1].restart()
    np.testing.assert_allclose(np.asarray(held[1])[1:-1], each[-1])


def test_a_trigger_keeps_the_start_of_a_knock_until_the_next(ws):
    feed = ws.feed(1000, seconds=1, unit="V", dtype="float64")
    captured = td.trigger(feed, "500 mV", "200 ms")
    feed.push(np.zeros(1000))
    with pytest.warns(UserWarning, match="not been crossed"):
        assert np.isnan(np.asarray(captured)).all()
    knock = np.cos(np.arange(180) * 0.7) * np.exp(-np.arange(180) / 80)
    for height in (2, 3):
        for block in np.split(np.r_[np.zeros(120), height * knock, np.zeros(1200)], 30):
            feed.push(block)
            with warnings.catch_warnings(action="ignore"):
                _ = captured.value
        np.testing.assert_array_equal(np.asarray(captured), np.r_[np.zeros(20), height * knock])
    np.testing.assert_allclose(captured.value.axes[0].coords, np.arange(-20, 180) / 1000)


@pytest.mark.parametrize(("edge", "slope"), [("rising", 1), ("falling", -1)])
def test_a_trigger_stands_a_noisy_tone_still(edge, slope):
    tone = np.sin(np.arange(5000) * 0.02) + noise(5000) / 50
    captured = np.asarray(td.trigger(td.calibrate(tone, fs=1), edge=edge))
    assert slope * captured[50] == pytest.approx(0.53, abs=0.06)
    assert slope * (captured[70] - captured[30]) > 0.5


@pytest.mark.parametrize(("name", "dtype"), [("a.wav", "float32"), ("a.sigmf-meta", "complex64")])
def test_a_recording_has_every_sample_whatever_the_window(ws, tmp_path, name, dtype):
    feed = ws.feed(8000, 3, 0.01, "V", dtype)
    samples = (noise(5000, 3) * (1j if dtype == "complex64" else 1)).astype(dtype)
    feed.push(samples[:10])
    feed.record(path := tmp_path / name)
    feed.push(samples[:1000])
    feed.pause()
    feed.push(samples[1000:])
    for refused in (
        lambda: feed.set(seconds=1),
        lambda: ws.save(path),
        lambda: ws.feed(1).record(path, overwrite=True),
    ):
        with pytest.raises(td.Error, match="being recorded"):
            refused()
    assert feed.recording == str(path)
    feed.record(None)
    feed.push(samples)
    with pytest.raises(td.FileError, match="overwrite"):
        feed.record(path)
    opened = td.open(path)
    np.testing.assert_array_equal(np.asarray(opened), samples)
    np.testing.assert_allclose(opened.axes[0].coords, np.arange(5000) / 8000)
    if name == "a.wav":
        np.testing.assert_array_equal(wavfile.read(path)[1], samples)
    else:
        assert opened.unit == "V"


@pytest.mark.parametrize(
    ("name", "message"), [("a.h5", "a recording is"), ("a.flac", "as .wav"), ("no/a.wav", "cannot write")]
)
def test_what_cannot_be_recorded_to_is_refused(ws, tmp_path, name, message):
    with pytest.raises(td.Error, match=message):
        ws.feed(10).record(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


RECORDER = """
import os, resource, sys, numpy as np, tensordesk as td
feed = td.Workspace().feed(1000, 3)
feed.record(sys.argv[1])
{}
for block in np.arange(30_000).reshape(100, 100, 3):
    feed.push(block)
{}
"""


@pytest.mark.filterwarnings("ignore:.*header was never finished")
@pytest.mark.parametrize("name", ["a.wav", "a.sigmf-meta"])
def test_a_kill_or_a_full_disk_leaves_a_recording_that_opens(tmp_path, name):
    script = RECORDER.format("", "os.kill(os.getpid(), 9)")
    assert subprocess.run([sys.executable, "-c", script, tmp_path / name]).returncode == -signals.SIGKILL
    np.testing.assert_array_equal(np.asarray(td.open(tmp_path / name)).ravel(), np.arange(30_000))

    script = RECORDER.format(
        "resource.setrlimit(resource.RLIMIT_FSIZE, (60_005, 60_005))",
        "print(feed.state, feed.recording, feed.warnings)",
    )
    assert "running None ['the recording to" in output_of(
        sys.executable, "-c", script, tmp_path / f"full-{name}"
    )
    kept = np.asarray(td.open(tmp_path / f"full-{name}"))
    assert 4900 <= len(kept) <= 5000
    np.testing.assert_array_equal(kept.ravel(), np.arange(kept.size))


def test_a_script_may_end_while_its_steps_are_live():
    script = (
        "import tensordesk as td; psd = td.welch(td.Workspace().listen('simulated')); print(psd.value.unit)"
    )
    assert output_of(sys.executable, "-c", script) == "1/Hz\n"


@pytest.mark.parametrize("importing", ["load()", "other = Thread(target=load); other.start(); other.join()"])
@pytest.mark.parametrize(("kept", "said"), [("None", "freed\n"), ("td.Workspace().listen('simulated')", "")])
def test_an_ending_script_frees_nothing_that_live_steps_may_use(importing, kept, said):
    # A static object registers its destructor in this way, when it is first used.
    script = f"""
import ctypes
from threading import Thread
def load(): import tensordesk
{importing}
import tensordesk as td
libc = ctypes.CDLL(None)
libc.strdup.restype = ctypes.c_void_p
text = ctypes.c_void_p(libc.strdup(b"freed"))
libc.__cxa_atexit(libc.puts, text, text)  # With no owner, ThreadSanitizer drops the argument.
ctypes.pythonapi.Py_IncRef(ctypes.py_object({kept}))  # Or it might stop in time.
"""
    assert output_of(sys.executable, "-c", script) == said


def test_a_script_may_end_while_a_driver_is_pushing():
    script = (
        "import threading, tensordesk as td\n"
        "feed, began = td.Workspace().feed(8000), threading.Event()\n"
        "def drive():\n    while True: feed.push([0.0] * 80); td.mean(feed.value); began.set()\n"
        "threading.Thread(target=drive, daemon=True).start(); began.wait()"
    )
    assert [output_of(sys.executable, "-c", script) for _ in range(3)] == [""] * 3


def test_a_hold_says_what_it_has_not_seen(ws):
    feed = ws.feed(10, seconds=1)
    feed.push(np.zeros(10))
    highest = td.hold(td.max(feed), "peak")
    assert float(highest) == 0
    feed.push(np.r_[7, np.ones(29)])
    with pytest.warns(UserWarning, match="has not seen 2 s"):
        assert float(highest) == 1
