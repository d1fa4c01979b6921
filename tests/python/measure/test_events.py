import numpy as np
import pytest

import tensordesk as td
from helpers import output_of, recording, sine

LABELS = (
    {"label": "knock", "start": 0.2, "stop": 0.3},
    {"label": "whine", "start": 0.7, "stop": 0.8, "low": 900.0, "high": 1100.0},
)


def spikes():
    values = np.zeros(1000)
    values[[2, 100, 101, 103, 500]] = [9, 3, 5, 4, 2]
    return recording(values, 1000)


def test_events_have_their_times_and_peaks():
    start, stop, peak = td.find_events(spikes(), "1000 mV")
    np.testing.assert_allclose(
        [start, stop, peak], [[0.002, 0.1, 0.103, 0.5], [0.003, 0.102, 0.104, 0.501], [9, 5, 4, 2]]
    )
    assert (start.unit, peak.unit, peak.axes[0].name) == ("s", "V", "event")
    np.testing.assert_allclose(td.find_events(spikes(), 1, gap="2 ms").stop, [0.003, 0.104, 0.501])
    assert td.find_events(spikes(), 99).start.shape == (0,)


def test_an_event_may_span_the_blocks_of_a_file(tmp_path):
    values = np.zeros((3_000_000, 2), np.float32)
    values[500_000:2_500_000, 1] = 1
    np.save(tmp_path / "x.npy", values)
    np.testing.assert_array_equal(
        td.find_events(td.open(tmp_path / "x.npy"), 0.5).stop, [[np.nan, 2_500_000]]
    )


def test_epochs_are_cut_around_events_of_steps_too():
    for x in (spikes(), td.Workspace().add(spikes())):
        with pytest.warns(UserWarning, match="1 of the 3 events"):
            values = np.asarray(cuts := td.epochs(x, td.find_events(x, 1, 5), "5 ms", "4 ms"))
        assert values[:, 4:].tolist() == [[0, 3, 5, 0, 4], [0, 2, 0, 0, 0]]
        assert ([axis.name for axis in cuts.axes], cuts.unit) == (["event", "time"], "V")
        np.testing.assert_allclose(cuts.axes[1].coords, np.arange(-5, 4) / 1000)
    for times in (0.5, [0.5], ["500 ms"], td.tensor([500], unit="ms") * 1):
        assert np.asarray(td.epochs(spikes(), times, 0, 1)).tolist() == [[2]]


def test_labels_follow_the_data():
    x = td.annotate(recording(sine(1000)), [LABELS[0] | {"start": "200 ms"}, LABELS[1]])
    for result in (
        td.filter(x, 100),
        2 * x,
        td.resample(x, fs=8000),
        td.spectrogram(x),
        td.cwt(x, 900, 1000),
        td.tune(x, 900, 900),
        x + x,
    ):
        assert result.attrs["annotations"] == LABELS
    assert x.sel(time=slice(0.5, 1)).attrs["annotations"] == LABELS[1:]
    for result in (
        td.welch(x),
        td.rms(x),
        td.fft(x),
        td.cepstrum(x),
        td.epochs(x, [0.5], "0.4 s", "0.4 s"),
        x[:99],
    ):
        assert "annotations" not in result.attrs

    def starts(result):
        return [each["start"] for each in result.attrs["annotations"]]

    assert starts(td.convert(x, "ms", "time")) == pytest.approx([200, 700])
    assert starts(td.calibrate(x, fs=24_000, start=1)) == pytest.approx([1.4, 2.4])
    assert starts(td.concatenate([x, x])) == pytest.approx([0.2, 0.7, 1.2, 1.7])
    assert starts(td.concatenate([x[36_000:], x[36_000:]])) == pytest.approx([0.75, 1])


@pytest.mark.parametrize("name", ["x.h5", "x.npz", "x.sigmf-meta", "x.mat"])
def test_labels_are_saved_with_a_cut(name, tmp_path):
    cut = td.annotate(recording(sine(1000)), LABELS).sel(time=slice(0.5, 1))
    td.save(tmp_path / name, cut)
    assert td.open(tmp_path / name).attrs["annotations"] == (pytest.approx(LABELS[1]),)


def test_labels_are_text_in_a_figure(tmp_path):
    x = td.annotate(recording(sine(1000)), [LABELS[0] | {"label": "<b>&"}, LABELS[1]])
    for shown in (x, td.spectrogram(x)):
        td.plot(shown).save(tmp_path / "x.svg")
        assert all(each in (tmp_path / "x.svg").read_text() for each in ("&lt;b&gt;&amp;", "whine"))


def test_kept_results_reach_reports_summaries_and_trends(tmp_path):
    for week in (1, 2, 3):
        td.save(tmp_path / f"week{week}.h5", recording(week * sine(1000), unit="mm/s"))
    ws = td.Workspace()
    statistics = td.measure(ws.open(tmp_path / "week3.h5", name="pump"))
    td.check(statistics.rms, max="1.5 mm/s", name="velocity")
    td.check(statistics.kurtosis, name="kurtosis")
    ws.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(each in page for each in ("FAIL: 1 of 1 result", "2.12132 mm/s", "at most 1.5 mm/s"))

    ws.batch("pump", str(tmp_path / "week*.h5"), tmp_path / "out", format="html", jobs=1)
    header, *rows = (line.split(",")[4:] for line in (tmp_path / "out/summary.csv").read_text().splitlines())
    assert header == ["velocity (mm/s)", "velocity verdict", "kurtosis"]
    assert [row[1] for row in rows] == ["pass", "pass", "fail"]
    assert [float(row[0]) for row in rows] == pytest.approx(np.arange(1, 4) / 2**0.5)
    text = output_of("pdftotext", tmp_path / "out/trends.pdf", "-")
    assert all(each in text for each in ("velocity", "kurtosis", "week3", "at most 1.5 mm/s"))
