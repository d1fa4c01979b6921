"""Python functions as formats: in scripts, workspaces, batches and the command line."""

import gc
import json
import os
import subprocess
import sys
import textwrap
import weakref

import h5py
import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import assert_equal_to_rounding

READER = """
import numpy as np
import tensordesk as td


@td.format(".abc", title="ABC logger")
def read_abc(path, gain=1.0):
    return td.tensor(gain * np.loadtxt(path)[::-1], [td.Axis("time", step=0.5, unit="s")], unit="V")
"""


def python(folder, source, **variables):
    command = [sys.executable, "-B", "-c", "import tensordesk as td\n" + textwrap.dedent(source)]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)


@pytest.fixture
def settings(tmp_path):
    """The variable under which the reader loads at start."""
    (tmp_path / "a.abc").write_text("1\n2\n4\n")
    (tmp_path / "settings/tensordesk/plugins").mkdir(parents=True)
    (tmp_path / "settings/tensordesk/plugins/abc.py").write_text(READER)
    return {"XDG_CONFIG_HOME": str(tmp_path / "settings")}


class Counting:
    """A long array that notes how much of it is read."""

    def __init__(self, values):
        self._values, self.shape, self.dtype, self.taken = values, values.shape, values.dtype, 0

    def __getitem__(self, index):
        self.taken += self._values[index].size
        return self._values[index]


def test_options_keys_and_the_options_of_every_format(tmp_path):
    @td.format(".KEYS", title="Keyed")
    def read_keyed(path, gain=1, sign: bool = False):
        values = np.loadtxt(path) * gain * (-1 if sign else 1)
        return {"a": values, "group": {"b": np.ma.masked_equal(values, 2)}, "note": "text"}

    (tmp_path / "x.keys").write_text("1\n2\n")
    assert [each.key for each in td.contents(tmp_path / "x.keys")] == ["a", "group/b"]
    x = td.open(tmp_path / "x.keys", "a", gain=2.5, sign=True, fs=4, unit="V")
    assert (np.asarray(x).tolist(), x.axes[0].step, x.unit) == ([-2.5, -5], 0.25, "V")
    np.testing.assert_array_equal(td.open(tmp_path / "x.keys", "group/b"), [1, np.nan])
    with pytest.raises(td.FileError, match="booleans or numbers"):
        td.open(tmp_path / "x.keys", "note")
    with pytest.raises(td.InputError, match="gain"):
        td.open(tmp_path / "x.keys", "a", gain="loud")
    with pytest.raises(td.UnsupportedError, match="only be read"):
        td.save(tmp_path / "y.keys", x)
    assert read_keyed(tmp_path / "x.keys")["note"] == "text"


def test_an_exception_names_the_file_and_the_line(tmp_path):
    @td.format(".broken")
    def read_broken(path):
        return 1 / 0

    (tmp_path / "x.broken").write_text("1")
    with pytest.raises(td.FileError, match=r"x.broken: .*ZeroDivisionError.*line \d+"):
        td.open(tmp_path / "x.broken")


@pytest.mark.parametrize(
    "function", [lambda: 0, lambda path, gain: 0, lambda path, fs=1: 0, lambda path, **more: 0]
)
def test_a_function_that_cannot_be_a_format(function):
    with pytest.raises(td.InputError):
        td.format(".never")(function)


def test_a_format_of_tensordesk_keeps_its_title():
    with pytest.raises(td.InputError, match="another title"):
        td.format(".never", title="HDF5")(lambda path: 0)


def test_a_signature_shares_an_extension_and_format_overrules_it(tmp_path):
    @td.format(".txt", title="Signed", signatures=[b"#signed"])
    def read_signed(path):
        return 2 * td.open(path, format="Text table")

    for name, opening in {"a.txt": "\ufeff#SIGNED\n", "b.txt": "", "c.unknown": "#signed\n"}.items():
        (tmp_path / name).write_text(f"{opening}3\n1\n")
        assert np.sum(td.open(tmp_path / name)) == (8 if opening else 4)
    with pytest.raises(td.FileError, match="there is no format"):
        td.open(tmp_path / "a.txt", format="Unsigned")


def test_a_large_array_stays_in_its_file(tmp_path):
    values = np.random.default_rng(0).standard_normal((3, 1 << 20))
    arrays = []

    @td.format(".long")
    def read_long(path):
        arrays.append(Counting(values))
        return td.tensor(arrays[-1], ["channel", td.Axis("time", step=1e-3, unit="s")], "V", lazy=True)

    (tmp_path / "x.long").write_text("1")
    x = td.open(tmp_path / "x.long")
    np.testing.assert_array_equal(x[::-2, 100:10:-9], values[::-2, 100:10:-9])
    assert arrays[0].taken == 20
    np.testing.assert_array_equal(
        td.reshape(x, [-1])[(1 << 20) - 3 :][:9], values.ravel()[(1 << 20) - 3 :][:9]
    )
    ws = td.Workspace()
    psd = td.welch(ws.open(tmp_path / "x.long"), nperseg=256)
    assert_equal_to_rounding(psd.value, signal.welch(values, 1000, nperseg=256)[1], 200)
    assert psd.unit == "V²/Hz"

    (tmp_path / "x.long").write_text("changed")
    with pytest.raises(td.FileError, match="has changed"):
        np.asarray(x[0, :5])
    first = weakref.ref(arrays.pop(0))
    del x
    gc.collect()
    td.contents(tmp_path / "x.long")
    assert first() is None


def test_a_dataset_of_h5py_is_sliceable(tmp_path):
    td.format(".hidden")(lambda path: h5py.File(path)["v"])
    values = np.arange(3_000_000, dtype=">f8").reshape(-1, 3)
    with h5py.File(tmp_path / "x.hidden", "w") as file:
        file.create_dataset("v", data=values, chunks=(70_000, 1))
    x = td.open(tmp_path / "x.hidden")
    assert "read as it is needed" in repr(x)
    np.testing.assert_array_equal(x, values)


def test_a_workspace_waits_for_its_format_and_never_reads_the_file_otherwise(tmp_path, settings):
    made = python(
        tmp_path, "ws = td.Workspace(); td.sum(ws.open('a.abc', gain=2)); ws.save('w.tdesk')", **settings
    )
    assert made.returncode == 0, made.stderr
    (tmp_path / "reader.py").write_text(READER)
    result = python(
        tmp_path,
        """
        ws = td.Workspace.load("w.tdesk")
        try:
            ws["a"].value
        except td.Error as error:
            print("ABC logger" in str(error))
        ws.save("again.tdesk")
        import reader
        print(float(ws.steps[1].value), float(td.Workspace.load("again.tdesk").steps[1].value))
        open("script.py", "w").write(ws.script() + "print(float(ws.steps[1].value))")
        """,
    )
    assert result.stdout.split() == ["True", "14.0", "14.0"], result.stderr
    assert python(tmp_path, (tmp_path / "script.py").read_text()).stdout == "14.0\n"


def test_a_later_format_does_not_take_the_files_of_a_saved_workspace(tmp_path):
    (tmp_path / "a.later").write_text("3\n1\n")
    ws = td.Workspace()
    ws.open(tmp_path / "a.later")
    ws.save(tmp_path / "w.tdesk")
    td.format(".later", title="Later")(lambda path: np.zeros(5))
    loaded = td.Workspace.load(tmp_path / "w.tdesk")["a"]
    assert (np.sum(loaded.value), td.open(tmp_path / "a.later").shape) == (4, (5,))
    np.save(tmp_path / "b.npy", [7.0])
    loaded.set(path=tmp_path / "b.npy")
    assert np.sum(loaded.value) == 7


def test_defining_it_again_reads_its_steps_again(tmp_path):
    (tmp_path / "a.again").write_text("1")
    td.format(".again", title="Again")(lambda path: np.ones(2))
    ws = td.Workspace()
    total = td.sum(ws.open(tmp_path / "a.again"))
    td.format(".again", title="Again")(lambda path: np.ones(3))
    assert float(total.value) == 3


def test_the_command_line_and_batches_know_what_loads_at_start(tmp_path, settings, program):
    (array,) = json.loads(program("info", "--json", "a.abc", **settings).stdout)
    assert (array["shape"], array["unit"], array["axes"][0]["step"]) == ([3], "V", 0.5)
    python(
        tmp_path, "ws = td.Workspace(); td.max(ws.open('a.abc'), name='top'); ws.save('w.tdesk')", **settings
    )
    for number in (10, 9):
        (tmp_path / f"run{number}.abc").write_text(f"0\n{number}\n")
    command = ("batch", "w.tdesk", "--input", "a=run*.abc", "-o", "out", "--jobs", "1", "--format", "html")
    for gain in (1, 3):
        (tmp_path / "settings/tensordesk/plugins/abc.py").write_text(READER.replace("gain *", f"{gain} *"))
        result = program(*command, **settings)
        assert result.returncode == 0, result.stderr
        rows = (tmp_path / "out/summary.csv").read_text().splitlines()[1:]
        assert [float(row.split(",")[-1]) for row in rows] == [9 * gain, 10 * gain]


def test_an_entry_point_loads_and_a_broken_file_stops_nothing(tmp_path, settings):
    (tmp_path / "settings/tensordesk/plugins/aaa.py").write_text("\n1 / 0")
    (tmp_path / "lab-1.0.dist-info").mkdir()
    (tmp_path / "lab-1.0.dist-info/METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (tmp_path / "lab-1.0.dist-info/entry_points.txt").write_text("[tensordesk]\nlab = lab\n")
    (tmp_path / "lab.py").write_text(
        "import tensordesk as td\n@td.operation\ndef twice(x):\n    return 2 * x\n"
    )
    source = "print(float(td.max(td.twice(td.open('a.abc')))))"
    result = python(tmp_path, source, **settings)
    assert result.stdout == "8.0\n"
    assert "'aaa.py' did not load: ZeroDivisionError: division by zero (line 2)" in result.stderr
    assert "has no 'twice'" in python(tmp_path, source, TENSORDESK_NO_STARTUP="1", **settings).stderr


def test_a_folder_is_one_file_to_a_workspace(tmp_path):
    td.format(".folder", title="Folder")(lambda path: np.load(path / "inner/a.npy"))
    (tmp_path / "x.folder/inner").mkdir(parents=True)
    np.save(tmp_path / "x.folder/inner/a.npy", [1.0, 2.0])
    ws = td.Workspace()
    step = ws.open(tmp_path / "x.folder")
    ws.save(tmp_path / "w.tdesk")
    with pytest.raises(td.FileError, match="is read by the step"):
        td.save(tmp_path / "x.folder/inner/a.npy", step)
    assert not td.Workspace.load(tmp_path / "w.tdesk")["x"].warnings
    np.save(tmp_path / "x.folder/inner/a.npy", [1.0, 3.0])
    with pytest.warns(UserWarning, match="has changed since"):
        assert np.sum(td.Workspace.load(tmp_path / "w.tdesk")["x"].value) == 4
    with pytest.raises(td.FileError, match="a folder"):
        td.open(tmp_path / "x.folder/inner")


@pytest.mark.parametrize(
    "names",
    [
        ["scan1", "Scan2", "scan010", "scan100"],
        ["0V", "0.25V", "0.5V", "1V", "1.5V", "10V"],
        ["a_2_9", "a_2_10", "a_10_1", "b"],
        ["2024.9.30", "2024.10.1", "2024.10.12"],
    ],
)
def test_numbered_files_stack_in_the_order_of_their_numbers(tmp_path, names):
    for number, name in enumerate(names):
        np.save(tmp_path / f"{name}.npy", number)
    assert np.asarray(td.open(tmp_path.glob("*.npy"))).tolist() == list(range(len(names)))
