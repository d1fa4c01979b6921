"""Playing and listening through a real sound server, whose input hears its output."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

import tensordesk as td
from conftest import ROOT
from helpers import recording, sine, wait_for


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.start()

    def start(self):
        (self.folder / "socket").unlink(missing_ok=True)
        self.process = subprocess.Popen([ROOT / "tests/support/sound_server.sh", self.folder])
        wait_for(lambda: self.ask("info").returncode == 0)

    def ask(self, *words, program="pactl"):
        command = [program, f"--server=unix:{self.folder}/socket", *words]
        return subprocess.run(command, capture_output=True, text=True, env={"HOME": self.folder})

    def listeners(self):
        return len(self.ask("list", "short", "source-outputs").stdout.splitlines())

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def server(monkeypatch):
    if not shutil.which("pulseaudio"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PulseAudio is not installed")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("ALSA_CONFIG_PATH", f"{folder}/alsa.conf")
        running = Server(Path(folder))
        yield running
        running.stop()


@pytest.fixture
def ws(server):
    workspace = td.Workspace()
    yield workspace
    for step in workspace:
        if isinstance(step, td.LiveStep):
            step.record(None)
            step.pause()


def heard(ws, play, seconds):
    """What comes back of a sound that lasts so long. If the machine stalls, it is longer, and is repeated."""
    for _ in range(8):
        sound = ws.listen(seconds=120, channels=2)
        _ = sound.value
        play()
        wait_for(lambda sound=sound: not np.asarray(sound)[-4800:].any())
        sound.pause()
        samples = np.asarray(sound)
        loud = np.flatnonzero(samples.any(1))
        if len(loud) and abs(loud[-1] - loud[0] - 48_000 * seconds) < 50:
            assert (sound.dropped, sound.value.axes[0].step) == (0, 1 / 48_000)
            return samples[loud[0] : loud[-1]].astype(float)
    pytest.fail("it never came back whole")


def tone_in(samples, frequency):
    """Its level in dBFS, and the largest sample of all else, away from the ends."""
    middle = samples[2400:-2400]
    phases = 2 * np.pi * frequency * np.arange(len(middle)) / 48_000
    basis = np.c_[np.sin(phases), np.cos(phases)]
    weights = np.linalg.lstsq(basis, middle, rcond=None)[0]
    return 20 * np.log10(np.hypot(*weights)), abs(middle - basis @ weights).max()


def test_a_tone_comes_back_at_its_level_without_a_gap(ws):
    samples = heard(ws, lambda: td.play(recording(0.1 * sine(1000), unit="")).wait(), 1)
    for channel in samples.T:
        level, rest = tone_in(channel, 1000)
        assert (level, rest) == (pytest.approx(-20, abs=0.1), pytest.approx(0, abs=1e-5))


def test_another_program_is_heard_at_its_own_level(ws, server, tmp_path):
    wavfile.write(tmp_path / "a.wav", 48_000, (np.c_[sine(1000, 0.5) / 10, sine(500, 0.5) / 2]).astype("f4"))
    left, right = heard(ws, lambda: server.ask(tmp_path / "a.wav", program="paplay"), 0.5).T
    assert tone_in(left, 1000)[0] == pytest.approx(-20, abs=0.1)
    assert tone_in(right, 500)[0] == pytest.approx(-6.02, abs=0.1)


@pytest.mark.parametrize(("rate", "frequency", "speed"), [(44_100, 1000, 1), (100, 2, 500), (500e3, 1000, 1)])
def test_any_rate_plays_at_its_speed_and_one_level(ws, rate, frequency, speed):
    pressure = recording(101_325 + 1e-3 * sine(frequency, 0.4 * speed, rate), rate, "Pa")
    level, rest = tone_in(heard(ws, lambda: td.play(pressure, speed).wait(), 0.4)[:, 0], 1000)
    assert level == pytest.approx(-20, abs=0.1)
    assert rest < 2e-3


def test_a_loop_goes_on_until_it_is_stopped(server):
    assert [(each.name, each.fs) for each in td.sound_devices()] == [("default", 48_000)]
    sound = td.play(sine(440, 0.2), fs="48 kHz", loop=True)
    wait_for(lambda: sound.position > 0.1)
    wait_for(lambda: sound.position < 0.1)
    assert sound.playing
    sound.stop()
    assert not sound.playing


def test_the_microphone_is_on_only_while_a_step_listens(ws, server, tmp_path):
    sound = ws.listen(name="sound")
    assert server.listeners() == 1
    ws.save(tmp_path / "a.tdesk")
    sound.record(tmp_path / "a.wav")
    sound.pause()
    assert server.listeners() == 1
    sound.record(None)
    wait_for(lambda: server.listeners() == 0)
    sound.resume()
    ws.undo()
    wait_for(lambda: server.listeners() == 0)
    ws.redo()
    opened = td.Workspace.load(tmp_path / "a.tdesk")
    assert (sound.state, opened["sound"].state, server.listeners()) == ("paused", "paused", 0)
    opened["sound"].resume()
    assert server.listeners() == 1
    del opened
    wait_for(lambda: server.listeners() == 0)


def test_an_unplugged_device_stops_its_step_which_can_resume(ws, server):
    sound = ws.listen()
    playing = td.play(sine(440), fs=48_000, loop=True)
    wait_for(lambda: bool(np.asarray(sound).any()))
    server.stop()
    wait_for(lambda: sound.state == "failed")
    with pytest.warns(UserWarning, match="may be unplugged"):
        assert np.asarray(sound).any()
    with pytest.raises(td.FileError, match="may be unplugged"):
        playing.wait()
    with pytest.raises(td.UnsupportedError, match="no sound input"):
        sound.resume()
    server.start()
    sound.resume()
    assert sound.state == "running"
    assert not np.asarray(sound).any()


def test_what_cannot_be_played_or_heard_is_refused(ws):
    for call, message in [
        (lambda: td.play(np.ones(9)), "fs="),
        (lambda: td.play(td.spectrogram(recording(sine(440)))), "only a waveform"),
        (lambda: td.play(recording(sine(440)), 0), "speed"),
        (lambda: td.play(recording(sine(440)), output="attic"), 'choose "default"'),
        (lambda: ws.listen("attic"), 'choose "default"'),
    ]:
        with pytest.raises(td.InputError, match=message):
            call()


def test_without_a_device_it_says_so_and_no_more(tmp_path):
    (tmp_path / "alsa.conf").write_text(f'pcm.default {{ type pulse server "unix:{tmp_path}/none" }}')
    script = "import tensordesk as td; print(td.sound_devices()); td.Workspace().listen()"
    environment = os.environ | {
        "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"),
        "JACK_DEFAULT_SERVER": "none",
    }
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (result.stdout, result.stderr[:9]) == ("[]\n", "Traceback")
    assert result.stderr.endswith("UnsupportedError: there is no sound input\n")
