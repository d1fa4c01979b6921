"""One NaN spoils only its neighbourhood."""

import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import assert_equal_to_rounding

pytestmark = pytest.mark.filterwarnings("ignore:.*NaN or infinite")
CLEAN = np.random.default_rng(1).standard_normal((2, 6000))


def with_gaps(*places, value=np.nan):
    spoiled = CLEAN.copy()
    spoiled[0, np.r_[places]] = value
    return spoiled


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(
    ("call", "most_lost"),
    [
        (lambda x: td.filter(x, 0.1, 0.2), 1),
        (lambda x: td.filter(x, 0.1, 0.2, "fir", 30), 1),
        (lambda x: td.filter(x, 0.1, 0.2, "fir", 400), 1),
        (lambda x: td.notch(x, 0.1, 5), 1),
        (lambda x: td.smooth(x, 9), 9),
        (lambda x: td.smooth(x, 301), 301),
        (lambda x: td.smooth(x, 9, "median"), 9),
        (lambda x: td.smooth(x, 9, "savgol"), 9),
        (lambda x: td.rolling(x, "std", 50, 1), 50),
        (lambda x: td.differentiate(x), 21),
        (lambda x: td.integrate(x, low=0.02), 1),
        (lambda x: td.envelope(x), 1),
        (lambda x: td.demodulate(x + 1j, "fm"), 3),
        (lambda x: td.tune(x, 0.2, 0.1), 50),
        (lambda x: td.resample(td.calibrate(x, fs=3), fs=2), 30),
        (lambda x: td.convolve(x, np.ones(11)), 11),
        (lambda x: td.detrend(x), 1),
    ],
)
def test_far_from_a_gap_nothing_changes(call, most_lost, value):
    found, expected = np.asarray(call(with_gaps(3000, value=value))), np.asarray(call(CLEAN))
    assert np.isnan(value) <= np.count_nonzero(~np.isfinite(found)) <= most_lost
    far = abs(np.linspace(-1, 1, found.shape[1])) > 0.3
    np.testing.assert_allclose(found[:, far], expected[:, far], rtol=0, atol=2e-3 * expected.std())
    assert_equal_to_rounding(found[1], expected[1], 100)


@pytest.mark.parametrize("both", [True, False])
def test_each_stretch_between_gaps_is_filtered_as_a_signal_of_its_own(both):
    x = with_gaps(0, slice(1000, 1200), 4000)
    sections, taps = signal.butter(4, 0.2, "highpass", output="sos"), signal.firwin(41, 0.2)
    for settings, reference in [
        ({"sos": sections}, lambda part: (signal.sosfiltfilt if both else signal.sosfilt)(sections, part)),
        ({"taps": taps}, lambda part: (signal.filtfilt if both else signal.lfilter)(taps, 1, part)),
    ]:
        expected = x[0].copy()
        for part in (slice(1, 1000), slice(1200, 4000), slice(4001, None)):
            expected[part] = reference(x[0, part])
        assert_equal_to_rounding(td.filter(x, zero_phase=both, **settings)[0], expected, 100)


def bias_of_median(count):
    return np.sum((-1.0) ** np.arange(count - 1 + count % 2) / np.arange(1, count + count % 2))


@pytest.mark.parametrize(
    ("average", "reference"),
    [
        ("mean", np.mean),
        ("peak", np.max),
        ("median", lambda x, axis: np.median(x, axis) / bias_of_median(x.shape[1])),
    ],
)
def test_an_average_leaves_out_the_segments_that_touch_a_gap(average, reference):
    x = with_gaps(10, slice(3050, 3150))
    with pytest.warns(
        UserWarning, match="101 of the 12000 samples are NaN.* up to 4 of the 59 segments are left out"
    ):
        result = td.welch(x, nperseg=200, average=average)
    powers = signal.spectrogram(np.nan_to_num(x), window="hann", nperseg=200, noverlap=100)[2]
    assert_equal_to_rounding(
        result, [reference(np.delete(powers[0], [0, 29, 30, 31], 1), 1), reference(powers[1], 1)]
    )
    assert result.attrs["averages"] == 55


def test_two_signals_leave_out_the_same_segments():
    x, y = with_gaps(10)[0], with_gaps(5990)[0] + CLEAN[1]
    for name in ("csd", "coherence"):
        expected = getattr(signal, name)(x[100:-100], y[100:-100], nperseg=200)[1]
        assert_equal_to_rounding(getattr(td, name)(x, y, nperseg=200), expected, 100)


def test_a_line_without_a_whole_segment_has_no_spectrum():
    result = td.welch(with_gaps(slice(0, 6000, 100)), nperseg=200)
    assert np.isnan(np.asarray(result)).all(1).tolist() == [True, False]
