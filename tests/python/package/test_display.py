"""The program itself on an X server, worked from outside. The other tests of the window draw offscreen."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from scipy.io import wavfile

from conftest import PROGRAM
from helpers import wait_for

WATCHER = """
import os, pathlib, time
pathlib.Path("ready").touch()
while len(ws.steps) < 2:
    time.sleep(0.01)
pathlib.Path("seen.py").write_text(ws.script())
td.save("spectrum.npy", ws.steps[1].value)
os._exit(0)
"""


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Xvfb or xdotool is missing")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


def test_keys_from_the_x_server_make_a_spectrum(display, tmp_path):
    wavfile.write(tmp_path / "tone.wav", 8000, np.sin(2 * np.pi * np.arange(16000) / 8).astype("f4"))
    (tmp_path / "watcher.py").write_text(WATCHER)
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "CACHE", "DATA")}
    environment = os.environ | homes | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}

    def xdotool(*arguments):
        subprocess.run(["xdotool", *arguments], env=environment, check=True, timeout=120)

    command = [PROGRAM, "--script", "watcher.py", "tone.wav"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as window:
        try:
            wait_for(lambda: (tmp_path / "ready").exists() or window.poll())
            xdotool("search", "--sync", "--onlyvisible", "--name", "Tensordesk", "windowfocus", "--sync")
            xdotool("key", "ctrl+k", *"welch", "Return")
            assert window.wait(timeout=120) == 0
        finally:
            window.kill()
    assert "td.welch(tone" in (tmp_path / "seen.py").read_text()
    spectrum = np.load(tmp_path / "spectrum.npy")
    assert spectrum.argmax() / (len(spectrum) - 1) * 4000 == 1000
