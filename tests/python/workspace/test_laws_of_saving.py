"""Saving and loading is the identity, and a failed edit changes nothing: for every operation and format."""

import zlib
from contextlib import suppress

import numpy as np
import pytest

import tensordesk as td
from any_step import any_input, facts_of, manifest_of, outputs_of, results_of, step_of
from helpers import random_array
from tensordesk import _native

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def generator_for(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def some_arguments(name, generator):
    """For about half of the parameters, one of their choices or their default."""
    given = {}
    for each in _native.operation(name).parameters:
        values = [True, False] if each.type == "boolean" else [*each.choices, each.default]
        if (value := values[generator.integers(len(values))]) is not None and generator.integers(2):
            given[each.name] = value
    return given


@pytest.mark.parametrize("name", td.operations())
def test_a_workspace_returns_from_its_file_and_from_its_script(name, tmp_path):
    generator = generator_for(name)
    ws = td.Workspace()
    td.save(tmp_path / "x.npz", any_input(generator))
    x = ws.open(tmp_path / "x.npz") if generator.integers(2) else ws.add(any_input(generator))
    outputs_of(step_of(name, x, ws, name="plain"))
    given = {}
    for trial in range(4):
        step = step_of(name, x, ws, name=f"trial{trial}")
        arguments = some_arguments(name, generator)
        try:
            outputs_of(step.set(**arguments))
            given[step.name] = arguments
        except td.Error:
            ws.remove(step)
    ws.save(tmp_path / "a.tdesk", embed=generator.integers(2))

    entries = {entry["name"]: entry for entry in manifest_of(tmp_path / "a.tdesk")["steps"]}
    assert {each.name for each in _native.operation(name).parameters} <= set(entries["plain"]["arguments"])
    for step, arguments in given.items():
        assert set(entries[step]["given"]) == {*entries["plain"]["given"], *arguments}

    loaded = td.Workspace.load(tmp_path / "a.tdesk")
    scripted = {}
    exec(ws.script(), scripted)
    for twin in (loaded, scripted["ws"]):
        assert results_of(twin) == results_of(ws)
        assert [twin[step.name].params for step in ws] == [step.params for step in ws]
    assert loaded.script() == ws.script()
    loaded.save(tmp_path / "b.tdesk")
    assert manifest_of(tmp_path / "b.tdesk") == manifest_of(tmp_path / "a.tdesk")


class Interrupting:
    def __array__(self, *_, **__):
        raise KeyboardInterrupt


@pytest.mark.parametrize("name", td.operations())
def test_a_failed_edit_changes_nothing(name):
    generator = generator_for(name)
    ws = td.Workspace()
    x = ws.add(any_input(generator), name="x")
    step = step_of(name, x, ws)
    view = ws.plot(x)
    td.negative(x, name="undone")
    ws.undo()
    before = (ws.script(), results_of(ws))

    operation, function = _native.operation(name), getattr(td, name)
    misfit = np.ones((3, 5, 7))
    listed = operation.arity != "fixed"
    inputs = {each: [misfit, misfit] if listed else misfit for each in operation.inputs}
    positional = ["i,i", misfit, misfit] if operation.arity == "spread" else list(inputs.values())
    faults = [{"device": "none"}, {"name": "x"}, {"unheard_of": 1}]
    faults += [{each.name: value} for each in operation.parameters for value in (object(), Interrupting())]
    edits = [lambda fault=fault: step.set(**inputs, **fault) for fault in faults]
    edits += [lambda fault=fault: function(*positional, **fault, workspace=ws) for fault in faults]
    edits += [
        lambda: ws.plot(misfit, overlay=[x], kind="image"),
        lambda: view.set(source=misfit, x="nowhere"),
        lambda: view.set(overlay=[misfit, Interrupting()]),
        lambda: x.set(path="x.npy"),
    ]
    for index in generator.permutation(len(edits)):
        with pytest.raises((td.Error, TypeError, KeyboardInterrupt)):
            edits[index]()
        assert ws.script() == before[0]
    assert results_of(ws) == before[1]
    ws.redo()
    assert ws.steps[-1].name == "undone"
    ws.undo()
    ws.undo()
    assert ws.views == []


DESCRIBING = [".npz", ".h5", ".mat", ".tif", ".sigmf-meta"]
TABLES = [".csv", ".tsv", ".txt", ".dat"]
AUDIO = [".wav", ".rf64", ".flac"]
LABELS = ["a", "b c", "12", "1e3", "nan", "x,y", "=1", "#2", "f (g)", "2024-01-02", "true", "µ", 'q"', "3 V"]


def any_axis(generator, name, size):
    kinds = [
        td.Axis(""),
        td.Axis(name),
        td.Axis(name, float(generator.integers(3)), 1 / generator.choice([8, 100, 44100, 2.5]), "s"),
        td.Axis(name, coords=np.cumsum(generator.uniform(1, 2, size)), unit="nm"),
        td.Axis(name, coords=generator.normal(size=size)),
        td.Axis(name, labels=generator.permutation(LABELS)[:size].tolist()),
    ]
    return kinds[generator.integers(len(kinds))]


def any_tensor(generator):
    shape = generator.integers(1, 6, generator.choice([0, 1, 1, 2, 2, 2, 2, 3]))
    values = random_array(generator, shape, np.dtype(generator.choice([*"?hqQeffddddFD"])))
    kind = generator.integers(6)
    if kind == 0 and values.ndim:
        values = np.sort(values, axis=0)
    elif kind == 1 and values.dtype.kind in "fc":
        values[generator.random(shape) < 0.4] = generator.choice([np.nan, np.inf, -np.inf])
    elif kind == 2 and values.dtype.kind in "fc":
        values = np.asarray(values * generator.choice([1e-7, 0.1]), values.dtype)
    elif kind == 3 and values.dtype.itemsize == 8 and values.dtype.kind in "iu":
        values = values + values.dtype.type(2**60 + 1)
    axes = [any_axis(generator, name, size) for name, size in zip("xyz", shape, strict=False)]
    return td.tensor(values, axes, unit=generator.choice(["", "", "V", "m/s²"]))


def assert_table_kept(back, tensor):
    assert back.unit == tensor.unit or not tensor.unit
    for saved, read in zip(tensor.axes, back.axes, strict=False):
        if saved.labels:
            assert read.labels == saved.labels or f"{read.labels[0]} ({back.unit})" == saved.labels[0]
        else:
            np.testing.assert_allclose(read.coords, saved.coords, rtol=1e-12)
    assert back.axes[0].unit == tensor.axes[0].unit


@pytest.mark.parametrize("extension", [".npy", *DESCRIBING, *TABLES, *AUDIO])
def test_what_is_saved_comes_back_whole_or_is_refused(extension, tmp_path):
    generator = generator_for(extension)
    kept = 0
    for trial in range({".mat": 40, ".flac": 900}.get(extension, 300)):
        tensor, path = any_tensor(generator), tmp_path / f"{trial}{extension}"
        with suppress(td.InputError):
            td.save(path, tensor)
        if not path.exists():
            continue
        kept += 1
        back = td.open(path)
        if extension in [*AUDIO, ".sigmf-meta"] and [axis.unit == "s" for axis in tensor.axes] == [
            False,
            True,
        ]:
            tensor = td.transpose(tensor)
        values = np.asarray(tensor)
        assert np.squeeze(back).shape == values.squeeze().shape
        read = np.asarray(back).reshape(values.shape)
        if extension == ".flac":
            np.testing.assert_allclose(
                read, values, rtol=0, atol=min(2**-23, 1e-3 * np.abs(values * 1.0).max())
            )
        else:
            np.testing.assert_array_equal(read.astype(values.dtype), values)
        if extension in DESCRIBING:
            assert facts_of(back)[3:] == facts_of(tensor)[3:]
        if extension in TABLES:
            assert_table_kept(back, tensor)
        if extension in AUDIO:
            assert back.axes[0].step == pytest.approx(tensor.axes[0].step, rel=1e-12)
    assert kept >= (150 if extension in TABLES else 10)
    assert not list(tmp_path.glob(".*"))


def test_the_law_above_covers_every_format_that_writes(tmp_path):
    with pytest.raises(td.FileError) as refusal:
        td.save(tmp_path / "a.unknown", [1.0])
    known = {word.strip("(),") for word in str(refusal.value).partition("known are")[2].split()}
    for extension in sorted(each for each in known if each.startswith(".") and "[" not in each):
        with suppress(td.UnsupportedError):
            td.save(tmp_path / f"a{extension}", td.calibrate([0.5, 0.25], fs=8000))
    synonyms = {".hdf", ".hdf5", ".tiff", ".btf", ".sigmf-data"}
    assert {path.suffix for path in tmp_path.iterdir()} - synonyms == {".npy", *DESCRIBING, *TABLES, *AUDIO}
