"""Edits, saves and exports leave the user's data, and other people's, as they were."""

import os
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

import tensordesk as td
from any_step import manifest_of
from helpers import sparse_npy, wait_for

RAMP = np.arange(20.0)
TABLE = "time (s),load\n" + "".join(f"{row},{row % 5}\n" for row in range(64))


@pytest.fixture
def embedded(tmp_path):
    """A saved workspace that holds RAMP, whose file has held other values since."""
    np.save(tmp_path / "ramp.npy", RAMP)
    ws = td.Workspace()
    ws.open(tmp_path / "ramp.npy", fs=10)
    ws.save(tmp_path / "w.tdesk", embed=True)
    np.save(tmp_path / "ramp.npy", -RAMP[:5])
    return tmp_path / "w.tdesk"


@pytest.mark.parametrize("gone", [False, True])
def test_labels_change_and_embedded_data_stay(embedded, gone):
    if gone:
        (embedded.parent / "ramp.npy").unlink()
    ws = td.Workspace.load(embedded)
    ws["ramp"].set(unit="V", fs=4).set(axes=["t"], name="kept")
    ws.save(embedded)
    scripted = {}
    exec(ws.script(), scripted)
    for each in (ws, td.Workspace.load(embedded), scripted["ws"]):
        np.testing.assert_array_equal(each["kept"], RAMP)
        assert (each["kept"].unit, each["kept"].axes["t"].step) == ("V", 0.25)
    assert ws["kept"].set(fs=None).axes[0].unit == ""


def test_embedded_data_give_way_only_to_a_path(tmp_path):
    (tmp_path / "a.csv").write_text(TABLE)
    ws = td.Workspace()
    table = ws.open(tmp_path / "a.csv")
    ws.save(tmp_path / "w.tdesk", embed=True)
    assert table.set(index=False).shape == (64, 2)
    (tmp_path / "a.csv").write_text("1,2,3\n4,5,6\n")
    with pytest.raises(td.FileError, match="embedded, and its file has changed"):
        table.set(index=None)
    assert table.shape == (64, 2)
    assert table.set(path=tmp_path / "a.csv").shape == (2, 3)
    ws.undo()
    assert table.shape == (64, 2)


def test_a_large_embedded_array_outlives_its_file(tmp_path):
    values = np.arange(3e6)
    np.save(tmp_path / "long.npy", values)
    ws = td.Workspace()
    ws.open(tmp_path / "long.npy")
    ws.save(tmp_path / "w.tdesk", embed=True)
    os.truncate(tmp_path / "long.npy", 500)
    ws.save(tmp_path / "w.tdesk")
    np.testing.assert_array_equal(td.Workspace.load(tmp_path / "w.tdesk")["long"], values)


def test_an_array_step_takes_no_path(tmp_path):
    np.save(tmp_path / "other.npy", [1])
    step = td.Workspace().add(RAMP)
    with pytest.raises(td.InputError, match="holds an array, and has no path"):
        step.set(path=tmp_path / "other.npy")
    np.testing.assert_array_equal(step, RAMP)


def test_a_warning_that_is_an_error_leaves_no_step(tmp_path):
    (tmp_path / "a.csv").write_text("a,b,c\n3,x,1\n2,y,5\n7,z,3\n")
    ws = td.Workspace()
    ws.add(RAMP, name="undone")
    ws.undo()
    with pytest.raises(UserWarning, match="holds text"):
        ws.open(tmp_path / "a.csv")
    ws.redo()
    assert [step.name for step in ws] == ["undone"]


def test_given_arguments_stay_and_saved_defaults_do_too(tmp_path):
    @td.operation
    def stretched(x, gain=2.0):
        return x * gain

    ws = td.Workspace()
    x = ws.add(RAMP)
    given, left = stretched(x, gain=2.0, name="given"), stretched(x, name="left")
    ws.plot(given, y_scale="linear")
    assert 'gain=2.0, name="given"' in ws.script()
    assert 'y_scale="linear"' in ws.script()
    ws.save(tmp_path / "w.tdesk")

    @td.operation
    def stretched(x, gain=5.0):
        return x * gain

    assert (float(given[1]), float(left[1])) == (2, 5)
    td.Workspace.load(tmp_path / "w.tdesk").save(tmp_path / "w.tdesk")
    loaded = td.Workspace.load(tmp_path / "w.tdesk")
    assert (float(loaded["left"][1]), float(loaded["left"].set(gain=None)[1])) == (2, 5)
    manifest = manifest_of(tmp_path / "w.tdesk")
    assert [step["given"] for step in manifest["steps"]] == [[], ["gain"], []]
    assert (manifest["version"], manifest["program_version"]) == (2, td.__version__)
    assert (manifest["views"][0]["given"], manifest["views"][0]["options"]["bins"]) == (["y_scale"], 64)


@pytest.mark.parametrize("embed", [False, True])
def test_a_source_that_cannot_be_read_is_saved_as_its_link(tmp_path, embed):
    ws = td.Workspace()
    td.max(ws.open(sparse_npy(tmp_path / "long.npy", (1 << 23,))), name="top").value  # noqa: B018
    os.truncate((tmp_path / "long.npy").rename(tmp_path / "moved.npy"), 500)
    with pytest.warns(UserWarning, match="only the link to it is saved"):
        ws.save(tmp_path / "w.tdesk", embed)
    sparse_npy(tmp_path / "long.npy", (1 << 23,))
    with pytest.warns(UserWarning, match="too large to check"):
        assert float(td.Workspace.load(tmp_path / "w.tdesk")["top"]) == 0


def test_a_source_that_is_away_has_a_spare_copy_until_it_returns(tmp_path):
    np.save(tmp_path / "ramp.npy", RAMP)
    ws = td.Workspace()
    ws.open(tmp_path / "ramp.npy")
    (tmp_path / "ramp.npy").unlink()
    ws.save(tmp_path / "w.tdesk")
    td.Workspace.load(tmp_path / "w.tdesk").save(tmp_path / "w.tdesk")
    np.testing.assert_array_equal(td.Workspace.load(tmp_path / "w.tdesk")["ramp"], RAMP)
    np.save(tmp_path / "ramp.npy", 2 * RAMP)
    with pytest.warns(UserWarning, match="has changed since"):
        assert td.Workspace.load(tmp_path / "w.tdesk")["ramp"].params["path"] == str(tmp_path / "ramp.npy")


def run_with_full_disk(folder, limit, before, after):
    """Runs `before`, and then `after` where no file may grow beyond `limit` bytes."""
    limiting = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, resource.RLIM_INFINITY))"
    code = f"import os, resource, numpy as np, pytest, tensordesk as td\n{before}\n{limiting}\n{after}"
    absolute = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=os.environ | absolute, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")


def test_a_full_disk_does_not_cost_the_spare_copy(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(9000.0))
    before = "ws = td.Workspace(); ws.open('a.npy'); os.remove('a.npy'); ws.save('w.tdesk')"
    run_with_full_disk(tmp_path, 20_000, before, "pytest.raises(td.FileError, ws.save, 'w.tdesk')")
    np.testing.assert_array_equal(td.Workspace.load(tmp_path / "w.tdesk")["a"], np.arange(9000.0))


@pytest.mark.parametrize(
    "extension", [".npy", ".npz", ".h5", ".mat", ".tif", ".sigmf-data", ".csv", ".wav", ".rf64", ".flac"]
)
def test_a_disk_that_fills_at_the_last_bytes_is_noticed(tmp_path, extension):
    make = "x = td.calibrate(np.random.default_rng(1).uniform(-1, 1, 3000), fs=8000)"
    before = f"{make}; td.save('a{extension}', x); size = os.path.getsize('a{extension}')"
    run_with_full_disk(
        tmp_path, "size - 8", before, f"pytest.raises(td.FileError, td.save, 'b{extension}', x)"
    )
    assert {path.stem for path in tmp_path.iterdir()} == {"a"}


def test_a_save_does_not_wait_for_steps(tmp_path):
    ws = td.Workspace()
    long = ws.open(sparse_npy(tmp_path / "long.npy", (1 << 31,)))
    endless = [td.welch(long, nperseg=4096, noverlap=4095) for _ in range(5)]
    wait_for(lambda: endless[0].state == "running")
    ws.save(tmp_path / "w.tdesk")
    assert {step.state for step in endless} <= {"running", "waiting"}
    ws.clear()
    assert len(manifest_of(tmp_path / "w.tdesk")["steps"]) == 6


def test_a_save_from_elsewhere_is_replaced_only_on_request(tmp_path):
    path = tmp_path / "w.tdesk"
    ours = td.Workspace()
    ours.save(path)
    theirs = td.Workspace.load(path)
    theirs.add(RAMP, name="theirs")
    theirs.save(path)
    (tmp_path / "link.tdesk").symlink_to(path)
    ours.save(tmp_path / "copy.tdesk")
    for name in (path, tmp_path / "link.tdesk"):
        with pytest.raises(td.FileError, match="saved from elsewhere meanwhile"):
            ours.save(name)
    assert "theirs" in td.Workspace.load(path)
    ours.save(path, overwrite=True)
    ours.save(path)
    assert td.Workspace.load(path).steps == []


WRITERS = {
    ".tdesk": lambda ws, path: ws.save(path),
    ".csv": lambda ws, path: ws.views[0].save(path),
    ".svg": lambda ws, path: ws.save_figure(path),
    ".html": lambda ws, path: ws.report(path),
    ".npy": lambda ws, path: td.save(path, ws["psd"]),
}


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("alias", [None, os.symlink, os.link], ids=["roundabout", "symbolic", "hard"])
def test_no_writer_replaces_an_input(tmp_path, extension, alias):
    source = tmp_path / "load.csv"
    source.write_text(TABLE)
    shutil.copy(source, tmp_path / "other.csv")
    ws = td.Workspace()
    ws.plot(td.welch(ws.open([tmp_path / "other.csv", source]), name="psd"))
    target = tmp_path / ".." / tmp_path.name / "load.csv"
    if alias:
        alias(source, target := tmp_path / f"alias{extension}")
    with pytest.raises((td.FileError, td.UnsupportedError), match=r"is read by the step|a report is"):
        WRITERS[extension](ws, target)
    assert source.read_text() == TABLE


def test_neither_file_of_a_pair_nor_the_place_of_one_that_is_away_is_taken(tmp_path):
    td.save(tmp_path / "a.sigmf-meta", RAMP)
    np.save(tmp_path / "b.npy", RAMP)
    ws = td.Workspace()
    doubled = ws.open(tmp_path / "a.sigmf-meta") + ws.open(tmp_path / "b.npy")
    (tmp_path / "b.npy").unlink()
    for name in ("a.sigmf-data", "b.npy"):
        with pytest.raises(td.FileError, match="is read by the step"):
            td.save(tmp_path / name, doubled)
        with pytest.raises(td.FileError, match="is read by the step"):
            ws.save(tmp_path / name)
    np.testing.assert_array_equal(td.open(tmp_path / "a.sigmf-meta"), RAMP)


def test_a_rising_first_column_stays_a_column(tmp_path):
    values = np.array([[1.0, 5], [2, 3], [4, 9]])
    td.save(tmp_path / "a.csv", td.tensor(values, ["", td.Axis("channel", labels=["load", "strain"])]))
    back = td.open(tmp_path / "a.csv")
    np.testing.assert_array_equal(back, values)
    assert back.axes[1].labels == ["load", "strain"]


@pytest.mark.parametrize("coordinates", [[5.0], [5.0, 1.0, 3.0]])
def test_rows_keep_coordinates_that_do_not_rise(tmp_path, coordinates):
    x = td.tensor(np.ones((len(coordinates), 2)), [td.Axis("depth", coords=coordinates, unit="m"), ""])
    td.save(tmp_path / "a.csv", x)
    assert (td.open(tmp_path / "a.csv").shape, td.open(tmp_path / "a.csv").axes[0]) == (x.shape, x.axes[0])
    assert np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1, ndmin=2)[:, 0].tolist() == coordinates


@pytest.mark.parametrize(
    ("name", "tensor", "message"),
    [
        ("a.flac", td.calibrate([0.5, 3.0], fs=100), "within ±1, not 3"),
        ("a.flac", td.calibrate([0.5, np.nan], fs=100), "within ±1, not nan"),
        ("a.flac", td.calibrate([1e-9, 2e-9], fs=100), "too coarse"),
        ("a.wav", td.calibrate([0.5, 1], fs=2.5), "rate of 2.5 Hz"),
        ("a.csv", np.array([2**53 + 1, 0]), "9007199254740993 would come back rounded"),
        ("a.sigmf-meta", np.array([2**53 + 1, 0]), "would come back rounded"),
        ("a.csv", np.ones((0, 3)), "cannot hold this whole"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_what_would_be_lost(tmp_path, name, tensor, message):
    with pytest.raises(td.InputError, match=message):
        td.save(tmp_path / name, tensor)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("virtual", [False, True])
def test_a_file_that_an_input_links_to_is_not_replaced(tmp_path, virtual):
    with h5py.File(tmp_path / "far.h5", "w") as far, h5py.File(tmp_path / "top.h5", "w") as top:
        far["d"] = np.arange(5.0)
        if virtual:
            layout = h5py.VirtualLayout((5,), "f8")
            layout[:] = h5py.VirtualSource("far.h5", "d", (5,))
            top.create_virtual_dataset("d", layout)
        else:
            top["d"] = h5py.ExternalLink("far.h5", "d")
    doubled = td.Workspace().open(tmp_path / "top.h5", "d", follow_links=True) * 2
    with pytest.raises(td.FileError, match="is read by the step"):
        td.save(tmp_path / "far.h5", doubled)
    td.save(tmp_path / "other.h5", doubled)
    assert np.asarray(td.open(tmp_path / "far.h5")).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_table_keeps_what_decides_later_results(tmp_path, name):
    def back(tensor):
        td.save(tmp_path / name, tensor)
        return td.open(tmp_path / name)[:, 0]

    x, y = (td.calibrate(each, fs=100) for each in np.random.default_rng(1).standard_normal((2, 512)))
    np.testing.assert_allclose(td.irfft(back(td.rfft(x, norm="ortho"))), x, atol=1e-12)
    np.testing.assert_allclose(td.db(back(td.coherence(x, y))), 10 * np.log10(np.asarray(td.coherence(x, y))))
    assert back(td.tensor(x + 1j * y, attrs={"carrier": 433e6})).attrs["carrier"] == 433e6
    with pytest.raises(td.InputError, match="centring"):
        back(td.fft(x, centered=True))
