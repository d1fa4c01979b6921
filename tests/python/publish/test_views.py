import numpy as np
import pytest

import tensordesk as td


@pytest.fixture
def ws():
    ws = td.Workspace()
    ws.add(td.calibrate(np.sin(np.arange(256.0)), fs=100), name="motor")
    return ws


def test_overlays_need_the_same_unit_across_and_go_with_their_step(ws):
    doubled = td.multiply(ws["motor"], 2, name="doubled")
    view = ws.plot(ws["motor"], overlay=doubled)
    assert "ws.plot(motor, overlay=[doubled])" in ws.script()
    with pytest.raises(td.InputError, match='it runs along "Hz", and the plot along "s"'):
        view.set(overlay=[td.welch(doubled)])
    ws.remove(doubled)
    assert ws.script().endswith("view1 = ws.plot(motor)\n")
    ws.undo()
    view.set(source=doubled, overlay=None)
    assert ws.script().endswith("view1 = ws.plot(doubled)\n")


def test_linked_views_with_one_unit_share_range_and_cursors_in_one_edit(ws):
    first, second = (ws.plot(ws["motor"], linked=True) for _ in range(2))
    waterfall = ws.plot(td.spectrogram(ws["motor"]), linked=True)
    others = [ws.plot(td.welch(ws["motor"]), linked=True), ws.plot(ws["motor"])]
    first.set(x_range=(0.5, 1), cursors=[0.75])
    for view in (second, waterfall):
        assert (view.options["x_range"], view.options["cursors"]) == ((0.5, 1), (0.75,))
    assert [view.options["x_range"] for view in others] == [None, None]
    ws.undo()
    assert [view.options["x_range"] for view in ws.views] == [None] * 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "scatter"}, "complex values, or two columns"),
        ({"cursors": (1, 2, 3)}, "two cursors at most"),
        ({"x_scale": "db"}, "only a histogram"),
        ({"kind": "histogram", "bins": 10**6}, "at most"),
        ({"harmonics": 0}, "above 0"),
    ],
)
def test_options_that_do_not_fit_are_refused(ws, options, message):
    with pytest.raises(td.InputError, match=message):
        ws.plot(ws["motor"], **options)
    assert ws.views == []


def test_devices_are_compared_with_the_cpu(ws):
    single = td.fft(td.astype(ws["motor"], "float32"))
    trials = {trial.device: trial for trial in single.compare_devices()}
    assert (trials["cpu"].refusal, trials["cpu"].difference) == ("", 0)
    assert [name for name, trial in trials.items() if not trial.refusal] == td.devices()
    for device in td.devices()[1:]:
        there = np.asarray(td.fft(td.astype(ws["motor"].value, "float32"), device=device).to("cpu"))
        difference = np.abs(there.astype(complex) - np.asarray(single)).max()
        assert trials[device].difference == pytest.approx(difference)
        assert trials[device].relative_difference == pytest.approx(
            difference / np.abs(np.asarray(single)).max()
        )
    assert all(np.isnan(trial.compute) for trial in trials.values() if trial.refusal)
    with pytest.raises(td.InputError, match="is data"):
        ws["motor"].compare_devices()


def test_the_data_of_a_view_keep_their_meaning_order_and_shape():
    power = td.spectrum(td.tensor(np.sin(np.arange(64) * np.pi / 4)), scaling="power")
    assert float(td.max(td.db(td.plot(power).data))) == pytest.approx(10 * np.log10(0.5), abs=1e-6)
    levels = td.plot(td.tensor([1.0, 10, 100], unit="V"), y_scale="db").data
    np.testing.assert_allclose(levels, [0, 20, 40])
    assert (levels.unit, levels.attrs["reference"]) == ("dB", "1 V")
    values = np.arange(12.0).reshape(4, 3)
    falling = td.tensor(values, [td.Axis("time", start=3, step=-1), td.Axis("depth", start=5, step=-1)])
    for kind in ("scatter", "line"):
        np.testing.assert_array_equal(td.plot(falling, kind=kind, show=[0, 1]).data, values[:, :2])
    assert td.plot(np.zeros((0, 3)), kind="table").data.shape == (0, 3)
