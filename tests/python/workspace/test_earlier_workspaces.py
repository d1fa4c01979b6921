"""Files of each version of the format open with the numbers that the program gave when it saved them."""

import json
import shutil
import warnings

import numpy as np
import pytest
from scipy import signal as reference

import tensordesk as td
from any_step import manifest_of, sketches_of
from conftest import ROOT
from helpers import assert_equal_to_rounding

FIXTURES = ROOT / "tests/fixtures"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_has_its_numbers(ws, version):
    found = sketches_of(ws)
    for name, saved in json.loads((FIXTURES / version / "defaults.json").read_text()).items():
        assert (name, found[name]["axes"], found[name]["unit"]) == (name, saved["axes"], saved["unit"])
        np.testing.assert_allclose(found[name]["ends"], saved["ends"], rtol=1e-12, atol=1e-12, err_msg=name)
        slack = 1e-9 * (1 + saved["sums"][0])
        np.testing.assert_allclose(found[name]["sums"], saved["sums"], rtol=0, atol=slack, err_msg=name)


def cautioned_in(ws):
    return {step.name for step in ws if "an earlier version's default" in " ".join(step.warnings)}


@pytest.fixture
def first(tmp_path):
    return shutil.copytree(FIXTURES / "version1", tmp_path / "project") / "defaults.tdesk"


def test_the_first_version_of_the_format_opens_for_good():
    ws = td.Workspace.load(FIXTURES / "version1/analysis.tdesk")
    ramp = np.arange(16.0) % 5
    assert_equal_to_rounding(ws["psd"].value, reference.welch(ramp[2:14], 8, nperseg=4)[1])
    assert (ws["psd"].unit, ws["psd"].axes[0].unit) == ("V²/Hz", "Hz")
    assert_equal_to_rounding(ws["svd"].S.value, np.linalg.svd([[3, 0], [4, 5]])[1])
    assert list(ws["matrix"].axes["row"].labels) == ["a", "b"]
    np.testing.assert_array_equal(ws["kept"].value, [1, 2, 3])
    assert [view.options["y_scale"] for view in ws.views] == ["linear", "db", "log"]
    assert ws.views[0].options["cursors"] == (0.25, 1)
    assert "overlay=[steady]" in ws.script()


@pytest.mark.parametrize("version", ["version1", "version2"])
def test_the_numbers_stay_through_a_load_a_save_and_a_script(version, tmp_path):
    ws = td.Workspace.load(FIXTURES / version / "defaults.tdesk")
    assert_has_its_numbers(ws, version)
    ws.save(tmp_path / "again.tdesk")
    again = td.Workspace.load(tmp_path / "again.tdesk")
    assert_has_its_numbers(again, version)
    assert cautioned_in(again) == cautioned_in(ws)
    assert not any("from_version" in step for step in manifest_of(tmp_path / "again.tdesk")["steps"])
    scripted = {}
    exec(ws.script(), scripted)
    assert_has_its_numbers(scripted["ws"], version)


def test_only_a_default_that_was_a_fault_warns(first):
    with warnings.catch_warnings(record=True, action="always") as caught:
        ws = td.Workspace.load(first)
    assert any(str(each.message).startswith('fault_welch: it keeps axis="column"') for each in caught)
    sketches_of(ws)
    faults = {step.name for step in ws if step.name.startswith("fault")}
    assert cautioned_in(ws) == faults | {"every_cumsum", "every_resample"}


def test_doing_what_the_warning_says_mends_the_step(first):
    ws = td.Workspace.load(first)
    table, x = np.asarray(ws["table"]), np.asarray(ws["x"])
    assert_equal_to_rounding(ws["fault_welch"].set(axis=None), reference.welch(table, nperseg=4, axis=0)[1])
    assert_equal_to_rounding(ws["fault_norm"].set(norm=None), x)
    assert_equal_to_rounding(ws["fault_shifted"].set(centered=None), x + 0j)
    assert_equal_to_rounding(ws["fault_rfft"].set(axis="column"), np.fft.rfft(table))
    assert ws["fault_rate_of_table"].set(axes=None).axes[0].step == 0.1
    assert_equal_to_rounding(ws["fault_late"].value.axes[1].coords, [0, 1, 2])
    assert np.asarray(ws["fault_late"].set(axis=None))[:, 1].sum() == pytest.approx(0, abs=1e-9)
    mended = {f"fault_{name}" for name in ("welch", "norm", "shifted", "rfft", "rate_of_table", "late")}
    assert not mended & cautioned_in(ws)
    for _ in mended:
        ws.undo()
    assert_has_its_numbers(ws, "version1")


def test_a_default_that_was_harmless_does_not_stick(first):
    ws = td.Workspace.load(first)
    spectrum = ws.steps[ws.steps.index(ws["round_trip"]) - 1]
    spectrum.set(norm="ortho", centered=True)
    assert_equal_to_rounding(ws["round_trip"], np.asarray(ws["x"]) + 0j)


def test_the_order_of_axes_is_kept(first):
    ws = td.Workspace.load(first.with_name("order.tdesk"))
    assert_equal_to_rounding(ws["product"], [[1, 4], [4, 10], [9, 18]])
    assert [axis.name for axis in ws["product"].axes] == ["time", "channel"]
    assert 'keeps order=("time", "channel")' in ws["product"].warnings[0]
    assert_equal_to_rounding(ws["product"].set(order=None), [[1, 4, 9], [4, 10, 18]])
    assert ws["product"].warnings == []


def test_the_migration_waits_for_files_that_are_away(first):
    names = ["table.csv", "columns.npy"]
    for name in names:
        (first.parent / name).rename(first.parent / f"moved {name}")
    td.Workspace.load(first).save(first)
    assert manifest_of(first)["version"] == 2
    ws = td.Workspace.load(first)
    for step, name in zip(["table", "fault_rate"], names, strict=True):
        ws[step].set(path=first.parent / f"moved {name}")
    assert_has_its_numbers(ws, "version1")


def test_another_file_gets_the_defaults_of_version_1_too(first):
    other = np.random.default_rng(1).standard_normal((50, 2))
    np.save(first.parent / "other.npy", other)
    ws = td.Workspace.load(first, {"table": first.parent / "other.npy"})
    assert_equal_to_rounding(ws["fault_pair"], reference.convolve(other, [[1.0, 2]]))


def test_plots_keep_decibels_that_cannot_be_told():
    ws = td.Workspace.load(FIXTURES / "version1/decibels.tdesk")
    windowed = 10 * np.linspace(1, 2, 16)
    for view, values in zip(ws.views, [windowed, np.cumsum(windowed - 15)], strict=True):
        assert_equal_to_rounding(np.ravel(view.data)[:15], 20 * np.log10(abs(values[:15])))


def test_files_read_as_they_did_until_the_warning_is_heeded(first):
    ws = td.Workspace.load(first.with_name("readings.tdesk"))
    assert cautioned_in(ws) == {"logger", "network", "whole"}
    assert np.asarray(ws["logger"])[:2].tolist() == [[0.5, 0], [2.5, 100]]
    assert np.asarray(ws["network"])[1].tolist() == [2, 0.25, 0.1]
    assert (np.asarray(ws["whole"]).tolist(), ws["whole"].axes[0].start) == ([4, -9, 6], 10)
    np.testing.assert_array_equal(ws["scaled"], [2, np.nan, 3])

    assert ws["logger"].set(interpret=None).axes[0].step == 100
    assert np.ravel(ws["network"].set(format=None)).tolist() == [0.5, 0.25 + 0.1j, 0.2j]
    np.testing.assert_array_equal(ws["whole"].set(unpack=None, dates=None), [4, np.nan, 6])
    assert not cautioned_in(ws)
