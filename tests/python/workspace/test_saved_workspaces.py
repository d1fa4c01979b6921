import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from scipy import signal as reference

import tensordesk as td
from any_step import manifest_of
from helpers import assert_equal_to_rounding, random_array, sparse_npy, wait_for

SAMPLES = np.sin(np.arange(512.0) ** 1.2)


@pytest.fixture
def saved(tmp_path):
    """A project folder with a linked file, a spectrum of it and a plot."""
    (tmp_path / "project" / "data").mkdir(parents=True)
    np.save(tmp_path / "project/data/motor.npy", SAMPLES)
    ws = td.Workspace()
    ws.plot(td.welch(ws.open(tmp_path / "project/data/motor.npy", fs=100), nperseg=64), y_scale="db")
    ws.save(tmp_path / "project/motor.tdesk")
    return tmp_path / "project/motor.tdesk"


def assert_has_the_spectrum(ws, samples=SAMPLES):
    assert_equal_to_rounding(ws["psd"].value, reference.welch(samples, 100, nperseg=64)[1])
    assert ws["psd"].axes[0].coords[-1] == 50


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, change=lambda manifest: None, **replaced):
    members = members_of(path)
    manifest = json.loads(members["workspace.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {"workspace.json": json.dumps(manifest)} | replaced).items():
            archive.writestr(name, content)


def test_steps_views_and_arrays_return(tmp_path):
    ws = td.Workspace()
    axes = [td.Axis("run", labels=["a", '=b"\n']), td.Axis("x", coords=[1, 2, 4.5], unit="µm"), "y"]
    cube = ws.add(td.tensor(np.arange(24.0).reshape(2, 3, 4) ** 2, axes, unit="V"), name="<b>my cube")
    model = td.cp(cube, 2, max_iter=5, name="cp")
    part = td.multiply(model.factors["y"][::-1, ..., None], 1 + 2j)
    td.fft(cube).sel(run="a")
    ws.plot(cube, kind="line", x="x", at={"run": 1}, cursors=(1, 2.5), tab="$real")
    ws.plot(part[:, 0, 0], overlay=model.factors[2], linked=True)
    ws.save(tmp_path / "all.tdesk")

    loaded = td.Workspace.load(tmp_path / "all.tdesk")
    assert loaded.script() == ws.script()
    np.testing.assert_array_equal(loaded[part.name].value, part.value)
    # Any program can read the arrays.
    stored = np.load(tmp_path / "all.tdesk")["arrays/1"]
    np.testing.assert_array_equal(stored, np.arange(24.0).reshape(2, 3, 4) ** 2)


@pytest.mark.parametrize("seed", range(12))
def test_any_array_and_attribute_returns(tmp_path, seed):
    generator = np.random.default_rng(seed)
    dtype = np.dtype(generator.choice([*"?bhiqBHIQefdFD"]))
    array = random_array(generator, generator.integers(0, 4, generator.integers(0, 4)), dtype)

    def any_value(depth):
        plain = [None, True, -(2**63), 0.1, 3.0, -np.inf, 1 - 2j, "$", "ü\0\\", slice(1, None), ...]
        kind = generator.integers(3 if depth < 4 else 1)
        items = [any_value(depth + 1) for _ in range(generator.integers(3) if kind else 0)]
        keys = generator.permutation(["$map", "$real", "a"]).tolist()
        return [plain[generator.integers(len(plain))], tuple(items), dict(zip(keys, items, strict=False))][
            kind
        ]

    attrs = {str(index): any_value(0) for index in range(8)}
    ws = td.Workspace()
    ws.add(td.tensor(array, attrs=attrs), name="x")
    ws.save(tmp_path / "x.tdesk")
    loaded = td.Workspace.load(tmp_path / "x.tdesk")["x"].value
    assert loaded.dtype == dtype
    np.testing.assert_array_equal(loaded, array)
    assert dict(loaded.attrs) == attrs


def test_a_project_folder_can_move_and_so_can_the_workspace_alone(saved, tmp_path):
    shutil.copy(saved, tmp_path / "alone.tdesk")
    assert_has_the_spectrum(td.Workspace.load(tmp_path / "alone.tdesk"))
    saved.parent.rename(tmp_path / "moved")
    ws = td.Workspace.load(tmp_path / "moved/motor.tdesk")
    assert_has_the_spectrum(ws)
    assert ws["motor"].params["path"] == str(tmp_path / "moved/data/motor.npy")
    assert ws.views[0].options["y_scale"] == "db"
    assert manifest_of(tmp_path / "moved/motor.tdesk")["steps"][0]["links"] == ["data/motor.npy"]


def test_a_missing_file_fails_its_steps_until_it_is_located(saved, tmp_path):
    before = manifest_of(saved)
    (saved.parent / "data/motor.npy").rename(tmp_path / "elsewhere.npy")
    ws = td.Workspace.load(saved)
    with pytest.raises(td.FileError, match=r"motor\.npy: No such file"):
        _ = ws["psd"].value
    ws.save(saved)
    assert manifest_of(saved) == before
    ws["motor"].set(path=tmp_path / "elsewhere.npy")
    assert ws["motor"].warnings == []
    assert_has_the_spectrum(ws)


def test_a_changed_file_is_flagged_and_a_touched_one_is_not(saved):
    os.utime(saved.parent / "data/motor.npy", (1, 1))
    assert td.Workspace.load(saved)["motor"].warnings == []
    np.save(saved.parent / "data/motor.npy", 2 * SAMPLES)
    with pytest.warns(UserWarning, match=r"motor\.npy has changed since"):
        ws = td.Workspace.load(saved)
    assert_has_the_spectrum(ws, 2 * SAMPLES)


def test_a_file_too_large_to_check_is_flagged_once_it_is_written(tmp_path):
    ws = td.Workspace()
    ws.open(sparse_npy(tmp_path / "long.npy", (2**31,)))
    ws.save(tmp_path / "long.tdesk")
    assert (tmp_path / "long.tdesk").stat().st_size < 2000
    assert td.Workspace.load(tmp_path / "long.tdesk")["long"].warnings == []
    os.utime(tmp_path / "long.npy", (1, 1))
    with pytest.warns(UserWarning, match="too large to check in full"):
        td.Workspace.load(tmp_path / "long.tdesk")


@pytest.mark.parametrize("asked", [True, False])
def test_data_are_embedded_on_request_or_when_their_file_is_gone(saved, asked):
    ws = td.Workspace.load(saved)
    if asked:
        ws.save(saved, embed=True)
        ws.save(saved)
    shutil.rmtree(saved.parent / "data")
    if not asked:
        ws.save(saved)
    td.Workspace.load(saved).save(saved)
    assert_has_the_spectrum(td.Workspace.load(saved))


def test_steps_of_a_missing_plugin_survive_a_load_and_a_save(saved):
    def use_plugins(manifest):
        source, spectrum = manifest["steps"]
        spectrum |= {
            "operation": "wavelet",
            "external": True,
            "outputs": ["scales", "power"],
            "arguments": {"mother": ["dog", 2], "voices": 12},
            "given": ["mother"],
        }
        manifest["views"][0]["source"]["output"] = "power"
        later = {"name": "root", "operation": "sqrt", "inputs": [manifest["views"][0]["source"]]}
        manifest["steps"].append(later | {"outputs": ["result"], "arguments": {}, "given": [], "device": ""})
        arguments = {"path": str(saved.parent / "run.vendor"), "gain": 3}
        manifest["steps"].append(
            source
            | {"name": "other", "arguments": arguments, "given": ["gain", "path"], "links": ["run.vendor"]}
        )

    (saved.parent / "run.vendor").write_bytes(b"\x00\x01\x02")
    rewrite(saved, use_plugins)
    before = manifest_of(saved)
    ws = td.Workspace.load(saved)
    with pytest.raises(td.UnsupportedError, match="wavelet: no plugin"):
        _ = ws["root"].value
    with pytest.raises(td.FileError, match='no parameter "gain"'):
        _ = ws["other"].value
    assert (ws["psd"].params, ws["other"].params["gain"]) == ({"mother": ("dog", 2), "voices": 12}, 3)
    ws.save(saved)
    assert manifest_of(saved) == before


@pytest.mark.parametrize(
    "change", [{"operation": "x;print"}, {"outputs": ["a[0]()"]}, {"arguments": {"a=1,b": 2}}], ids=str
)
def test_a_workspace_cannot_put_code_into_its_script(saved, change):
    rewrite(saved, lambda manifest: manifest["steps"][1].update({"operation": "wavelet"} | change))
    with pytest.raises(td.FileError, match="is no name"):
        td.Workspace.load(saved)


def test_a_workspace_from_an_absent_device_opens_and_moves_to_the_cpu(saved):
    rewrite(saved, lambda manifest: manifest["steps"][1].update(device="cuda:7"))
    ws = td.Workspace.load(saved)
    with pytest.raises(td.UnsupportedError, match=r"cuda:7.*cpu"):
        _ = ws["psd"].value
    assert 'device="cuda:7"' in ws.script()
    ws["psd"].set(device="cpu")
    assert_has_the_spectrum(ws)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda all: all.update(version=3), td.UnsupportedError, "newer Tensordesk.*version 3"),
        (lambda all: all.update(format="other"), td.FileError, "another format"),
        (lambda all: all["steps"].reverse(), td.FileError, "there is no .*motor"),
        (lambda all: all["steps"][1].update(name="motor"), td.FileError, "given twice"),
        (lambda all: all["steps"][1].pop("inputs"), td.FileError, '"inputs" is missing'),
        (lambda all: all.update(layout=json.loads("[" * 300 + "]" * 300)), td.FileError, "nests more than"),
    ],
)
def test_a_newer_or_damaged_workspace_is_refused_and_nothing_is_lost(saved, change, error, message):
    ws = td.Workspace.load(saved)
    rewrite(saved, change)
    with pytest.raises(error, match=message):
        ws.restore(saved)
    assert_has_the_spectrum(ws)


def test_damage_anywhere_in_the_file_is_an_error_or_harmless(saved):
    td.Workspace.load(saved).save(saved, embed=True)
    whole = saved.read_bytes()
    generator = np.random.default_rng(1)
    refused = 0
    for place in generator.integers(len(whole), size=150):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << generator.integers(8)
        saved.write_bytes(damaged[:place] if place % 5 == 0 and place else damaged)
        try:
            assert_has_the_spectrum(td.Workspace.load(saved))
        except td.FileError:
            refused += 1
    assert refused > 100


def test_an_array_that_outgrows_its_shape_is_refused_before_it_is_unpacked(saved):
    td.Workspace.load(saved).save(saved, embed=True)
    rewrite(saved, **{"arrays/1.npy": bytes(1 << 24)})
    with pytest.raises(td.FileError, match="larger than its shape allows"):
        td.Workspace.load(saved)
    rewrite(saved, lambda manifest: manifest["steps"][0]["array"]["axes"][0].update(size=2**45))
    with pytest.raises(td.FileError, match="of memory"):
        td.Workspace.load(saved)


SAVE_FOR_EVER = """
import sys, numpy as np, tensordesk as td
ws = td.Workspace()
ws.add(np.ones(1 << 23))
while True:
    ws.save(sys.argv[1])
"""


def test_a_kill_during_a_save_leaves_the_earlier_file(saved):
    with subprocess.Popen([sys.executable, "-c", SAVE_FOR_EVER, saved]) as process:
        wait_for(lambda: any(saved.parent.glob(".tensordesk-*")))
        process.kill()
    names = [step.name for step in td.Workspace.load(saved)]
    assert names in (["motor", "psd"], ["array"])


def test_a_full_disk_is_an_error_that_leaves_the_earlier_file(saved):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    command = [sys.executable, "-c", SAVE_FOR_EVER, saved]
    result = subprocess.run(command, preexec_fn=limit_files, capture_output=True, text=True, timeout=60)
    assert "FileError" in result.stderr
    assert "cannot write" in result.stderr
    assert_has_the_spectrum(td.Workspace.load(saved))
    assert sorted(path.name for path in saved.parent.iterdir()) == ["data", "motor.tdesk"]


@pytest.mark.filterwarnings("ignore:line 1 holds numbers")
def test_files_stack_along_a_labelled_axis(tmp_path):
    for name, text in {
        "a": "x,300 nm,310 nm\n250,1,2\n260,3,4\n",
        "b": "x;300 nm;310 nm\n250;5,5;6\n260;7;8\n",
    }.items():
        (tmp_path / f"{name}.csv").write_text(text)
    stack = td.open(tmp_path.glob("*.csv"))
    np.testing.assert_array_equal(stack, [[[1, 2], [3, 4]], [[5.5, 6], [7, 8]]])
    assert (stack.axes[0].name, list(stack.axes[0].labels)) == ("sample", ["a", "b"])
    np.testing.assert_array_equal(stack.axes[2].coords, [300, 310])

    ws = td.Workspace()
    ws.open([tmp_path / "b.csv", tmp_path / "a.csv"])
    ws.save(tmp_path / "stack.tdesk")
    np.testing.assert_array_equal(td.Workspace.load(tmp_path / "stack.tdesk")["stacked"].value, stack[::-1])

    (tmp_path / "c.csv").write_text("x,300 nm,320 nm\n250,1,2\n260,3,4\n")
    with pytest.raises(td.InputError, match=r"c\.csv cannot be stacked on a\.csv: it has the axis"):
        td.open(tmp_path.glob("*.csv"))
    with pytest.raises(td.InputError, match="names no file"):
        td.open([])


def test_a_stack_takes_the_widest_type_and_labels_that_differ(tmp_path):
    for folder, values in {"monday": np.int8([1, 2]), "friday": np.complex64([3j, 4])}.items():
        (tmp_path / folder).mkdir()
        np.save(tmp_path / folder / "run.npy", values)
    stack = td.open([tmp_path / "monday/run.npy", tmp_path / "friday/run.npy"])
    np.testing.assert_array_equal(stack, [[1, 2], [3j, 4]])
    assert list(stack.axes[0].labels) == ["monday/run", "friday/run"]
