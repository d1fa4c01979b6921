import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import assert_equal_to_rounding, sparse_npy, wait_for

NOISE = np.random.default_rng(1).standard_normal(4096)


@pytest.fixture
def ws():
    return td.Workspace()


@pytest.fixture
def endless(ws, tmp_path):
    """A spectrum that would take far longer than any test."""
    return td.welch(ws.open(sparse_npy(tmp_path / "long.npy", (1 << 31,))), nperseg=4096, noverlap=4095)


def expected_level(samples, **settings):
    return 10 * np.log10(signal.welch(samples, **settings)[1])


def test_edits_recompute_what_depends_on_them_and_can_be_undone(ws):
    psd = td.welch(ws.add(NOISE, name="noise"), nperseg=256, name="psd")
    level = td.db(psd)
    assert (level.shape, ws["psd"] is psd, psd.params["window"]) == ((129,), True, "hann")
    psd.set(nperseg=64)
    assert level.shape == (33,)
    assert_equal_to_rounding(level, expected_level(NOISE, nperseg=64))
    ws.undo()
    assert_equal_to_rounding(level, expected_level(NOISE, nperseg=256))
    ws.redo()
    psd.set(x=NOISE[::-1])
    assert_equal_to_rounding(level, expected_level(NOISE[::-1], nperseg=64))
    assert (level.state, level.progress, level.partial) == ("done", 1, None)
    assert level.elapsed > 0


def test_a_step_in_an_expression_is_its_value(ws):
    level = td.rms(ws.add(np.full(10, 3.0)))
    assert (bool(level > 5), bool(level < 5), bool(level == 3), bool(level - 3)) == (False, True, True, False)
    assert (float(level), int(level), complex(level), f"{level:.2f}") == (3, 3, 3, "3.00")
    assert float(max(level, level * 2)) == 6
    one, other = ws.add([1.0, 2.0]), ws.add([1.0, 5.0])
    picked = td.where(one == other, one, 0.0)
    assert (np.asarray(picked).tolist(), np.asarray(one != other).tolist()) == ([1, 0], [False, True])
    with pytest.raises(ValueError, match="ambiguous"):
        bool(one == other)


def test_steps_are_told_apart_by_identity(ws):
    one, twin = ws.add([1.0, 2.0], name="one"), ws.add([1.0, 2.0], name="twin")
    assert (ws["one"] is one, twin in ws, twin in ws.steps, ws.steps.index(twin)) == (True, True, True, 1)
    assert {one: 1, twin: 2}[ws["twin"]] == 2
    assert ws.steps == [one, twin]


def test_the_newest_edit_wins(ws):
    spectrum = td.fft(ws.add(NOISE))
    for length in range(5000, 5200):
        spectrum.set(n=length)
    assert_equal_to_rounding(spectrum, np.fft.fft(NOISE, 5199))


def test_a_refused_edit_changes_nothing(ws, tmp_path):
    psd = td.welch(ws.add(NOISE), nperseg=256)
    level = td.db(psd)
    before = ws.script()
    for edit, message in [
        (lambda: psd.set(nperseg=0), "at least 1"),
        (lambda: psd.set(nperseg=10_000), "longer than"),
        (lambda: psd.set(segment=3), 'no parameter "segment"'),
        (lambda: psd.set(x=level), "depends on this step"),
        (lambda: psd.set(name="level"), "already"),
        (lambda: psd @ np.ones(3), "cannot multiply"),
        (lambda: psd @ td.Workspace().add(NOISE), "different workspaces"),
        (lambda: ws.plot(psd, kind="image"), "two axes"),
        (lambda: ws.plot(psd, x_range=(3, 1)), "low, high"),
        (lambda: ws.open(tmp_path / "absent.wav"), "No such file"),
    ]:
        with pytest.raises(td.Error, match=message):
            edit()
        assert ws.script() == before


def test_a_failure_reaches_dependents_and_ends_with_its_cause(ws):
    part = ws.add(NOISE)[:1000]
    level = td.db(td.welch(part, nperseg=500))
    part.set(index=slice(100))
    with pytest.raises(td.InputError, match="500 is longer than the 100"):
        np.asarray(level)
    assert level.state == "failed"
    ws.undo()
    assert_equal_to_rounding(level, expected_level(NOISE[:1000], nperseg=500))


def test_the_next_job_runs_after_a_failed_factorization(ws):
    matrix = np.ones((3, 3))
    matrix[0, 0] = np.inf
    factors = td.svd(ws.add(matrix))
    doubled = factors.S @ ws.add(2 * np.eye(3))
    with pytest.raises(td.InputError, match="NaN or Inf"):
        np.asarray(doubled)
    factors.set(a=np.diag([1.0, 3, 2]))
    assert_equal_to_rounding(doubled, [6, 4, 2])
    assert [each.name for each in factors] == ["svd.U", "svd.S", "svd.Vh"]
    assert factors.value.U.shape == (3, 3)


def test_removal_takes_dependents_and_views_along(ws):
    spectrum = td.fft(ws.add(NOISE))
    magnitude = abs(spectrum)
    view = ws.plot(magnitude)
    ws.remove(spectrum)
    assert ([step.name for step in ws.steps], ws.views) == (["array"], [])
    with pytest.raises(td.InputError, match="no longer"):
        np.asarray(magnitude)
    ws.undo()
    assert ws.views == [view]
    assert_equal_to_rounding(magnitude, abs(np.fft.fft(NOISE)))


def test_a_long_job_streams_and_can_be_cancelled(ws, endless):
    level = td.db(endless)
    first = wait_for(lambda: endless.partial)
    assert (first.shape, endless.state, level.state) == ((2049,), "running", "waiting")
    wait_for(lambda: 0 < endless.progress < 1)
    assert_equal_to_rounding(td.fft(ws.add(NOISE)), np.fft.fft(NOISE))

    endless.cancel()
    assert (endless.state, level.state) == ("cancelled", "cancelled")
    with pytest.raises(td.Cancelled):
        np.asarray(level)
    level.restart()
    wait_for(lambda: endless.state == "running")
    ws.remove(endless)


def test_a_partial_spectrum_is_the_average_so_far(ws):
    tone = np.tile(np.float32([1, 0, -1, 0]), 1 << 20)
    power = td.welch(ws.add(tone), nperseg=4096, noverlap=4092, scaling="spectrum")
    assert float(wait_for(lambda: power.partial)[1024]) == pytest.approx(0.5, rel=1e-6)
    power.cancel()


def test_a_file_step_reads_another_file_and_undo_brings_back_the_first(ws, tmp_path):
    for name, values in [("week 1.npy", [1, 2]), ("week 2.npy", [3, 4, 5])]:
        np.save(tmp_path / name, values)
    week = ws.open(tmp_path / "week 1.npy", fs=10)
    energy = week @ week
    (tmp_path / "week 1.npy").unlink()
    week.set(path=tmp_path / "week 2.npy")
    assert (week.name, float(energy.value), week.axes[0].step) == ("week_1", 50, 0.1)
    ws.undo()
    assert float(energy.value) == 5


def test_a_script_rebuilds_the_workspace_and_keeps_names_as_text(ws, tmp_path):
    hostile = 'a"); raise SystemExit("\\\n µ'
    np.save(tmp_path / "class.npy", NOISE)
    opened = ws.open(tmp_path / "class.npy", fs=100, unit=hostile)
    odd = td.rfft(td.tensor(np.arange(7.0), [td.Axis(hostile, start=3, step=0.1, unit="s")]))
    td.irfft(ws.add(odd, name=hostile), name="td")
    ws.add(td.tensor([[1.5, np.nan, -np.inf]], ["a", td.Axis("b", labels=["x", "y", hostile])]))
    psd = td.welch(opened, window=("kaiser", 6.0), detrend=False)
    psd.set(x=opened.sel(time=slice(1, None))[..., ::2], name="lambda")
    factors = td.svd(ws.add(np.arange(6, dtype=np.int8).reshape(2, 3)))
    ws.plot(factors.U @ factors.S, title=hostile)
    ws.plot(td.fftfreq(5, workspace=ws), x_range=(0, 3))

    names = {}
    exec(ws.script(), names)
    rebuilt = names["ws"]
    assert [view.options for view in rebuilt.views] == [view.options for view in ws.views]
    assert len(rebuilt.steps) == len(ws.steps)
    for step in ws.steps:
        twin = rebuilt[step.name]
        for one, other in zip(step, twin, strict=True) if step is factors else [(step, twin)]:
            np.testing.assert_array_equal(one, other)
            assert (one.dtype, one.axes, one.unit, one.attrs) == (
                other.dtype,
                other.axes,
                other.unit,
                other.attrs,
            )
