import json
import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

from helpers import assert_equal_to_rounding


def png_size(path):
    content = path.read_bytes()
    assert content.startswith(b"\x89PNG")
    return struct.unpack(">II", content[16:24])


def test_run_passes_arguments_and_status_as_python_does(program, tmp_path):
    (tmp_path / "beside.py").write_text("STATUS = 3")
    (tmp_path / "s.py").write_text("import sys, beside\nprint(__name__, sys.argv)\nsys.exit(beside.STATUS)")
    result = program("run", "s.py", "--help", "-o", "info")
    assert (result.returncode, result.stdout) == (3, "__main__ ['s.py', '--help', '-o', 'info']\n")


def test_run_reports_an_error(program, tmp_path):
    (tmp_path / "s.py").write_text("import tensordesk\ntensordesk.fft([1], n=0)")
    result = program("run", "s.py")
    assert result.returncode == 1
    assert result.stderr.endswith("tensordesk.InputError: fft: n: must be at least 1, not 0\n")


def test_run_saves_figures_that_do_not_depend_on_the_screen(program, tmp_path):
    (tmp_path / "s.py").write_text(
        "import sys\n"
        "td.plot(np.eye(40)).save(sys.argv[1] + '.png', size_mm=(127, 50.8), dpi=100)\n"
        "td.plot(np.arange(9), title='<b>x</b>').save('line.png')"
    )
    for scale in ["1", "1.25"]:
        result = program("run", "s.py", scale, QT_SCALE_FACTOR=scale)
        assert (result.returncode, result.stderr) == (0, "")
    assert (png_size(tmp_path / "1.png"), png_size(tmp_path / "line.png")) == ((500, 200), (1260, 787))
    assert (tmp_path / "1.png").read_bytes() == (tmp_path / "1.25.png").read_bytes()


def test_quitting_does_not_wait_for_a_library_call(program, tmp_path):
    # The factorization would outlast the time limit several times over.
    (tmp_path / "s.py").write_text(
        "import time, numpy as np, tensordesk as td\n"
        "step = td.svd(td.Workspace().add(np.random.default_rng(1).standard_normal((9000, 9000), 'f4')))\n"
        "while step.elapsed < 1.5: time.sleep(0.01)\n"
        "print(step.state)\n"
        "raise SystemExit(4)"
    )
    plain = subprocess.run(
        [sys.executable, "s.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    for result in [program("run", "s.py"), plain]:
        assert (result.returncode, result.stdout, result.stderr) == (4, "running\n", "")


def test_the_demo_without_a_display_writes_files(program, tmp_path):
    result = program("demo")
    folder = tmp_path / "tensordesk-demo"
    assert (result.returncode, result.stderr) == (0, "")
    assert str(folder) in result.stdout
    assert png_size(folder / "waveform.png") == png_size(folder / "spectrum.png")
    frequencies, power = np.loadtxt(folder / "spectrum.csv", delimiter=",", skiprows=1).T
    rate, samples = wavfile.read(folder / "bearing.wav")
    expected = signal.welch(samples.astype(float), rate, nperseg=4096)
    np.testing.assert_array_equal(frequencies, expected[0])
    assert_equal_to_rounding(power.astype(np.float32), expected[1])
    assert program("run", folder / "analysis.py").returncode == 0
    assert program("demo", "-o", "a/b").returncode == 0
    assert sorted(os.listdir(tmp_path / "a/b")) == sorted(os.listdir(folder))


def test_info(program, tmp_path):
    wavfile.write(tmp_path / "a.wav", 100, np.zeros((50, 2), np.int16))
    assert program("info", "a.wav").stdout.splitlines() == [
        "a: 50×2 float32",
        "  time: 50, from 0 to 0.49 s in steps of 0.01",
        "  channel: 2",
    ]
    (entry,) = json.loads(program("info", "a.wav", "--json").stdout)
    assert (entry["name"], entry["shape"], entry["dtype"]) == ("a", [50, 2], "float32")
    assert entry["axes"][0] == {
        "name": "time",
        "size": 50,
        "unit": "s",
        "start": 0,
        "step": 0.01,
        "labels": None,
    }


def test_devices_lists_a_plugin_that_failed(program, tmp_path):
    (tmp_path / "broken.so").write_text("not a library")
    result = program("devices", TENSORDESK_PLUGIN_PATH=str(tmp_path))
    assert result.returncode == 0
    assert result.stdout.startswith("cpu: ")
    assert "broken.so did not load: " in result.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--version"], 0, "tensordesk 0."),
        (["--help"], 0, "devices"),
        (["run", "--help"], 0, "sys.argv"),
        (["info", "absent.npy"], 1, "tensordesk: absent.npy: No such file or directory\n"),
        (["run", "absent.py"], 1, "tensordesk: absent.py: No such file or directory\n"),
        (["demo", "-o", "/dev/null/x"], 1, "Not a directory"),
        ([], 1, "no display"),
        (["info"], 2, "required"),
        (["run"], 2, "required"),
        (["devices", "extra"], 2, "--help"),
        (["--frobnicate"], 2, "--frobnicate"),
    ],
    ids=str,
)
def test_exit_status(program, arguments, status, message):
    result = program(*arguments)
    assert result.returncode == status
    assert message in (result.stderr if status else result.stdout)
