"""Filters and calculus, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array

RATE = 1000
NOISE = np.random.default_rng(1).standard_normal((2, 3000))
BANDS = {
    "lowpass": {"high": 120},
    "highpass": {"low": 35},
    "bandpass": {"low": 35, "high": 120},
    "bandstop": {"low": 35, "high": 120, "stop": True},
}
KINDS = {
    "butterworth": "butter",
    "chebyshev1": "cheby1",
    "chebyshev2": "cheby2",
    "elliptic": "ellip",
    "bessel": "bessel",
}


def timed(values, unit="", rate=RATE):
    return td.calibrate(td.tensor(values, unit=unit), -1, fs=rate)


def edges_of(band):
    return np.squeeze([BANDS[band][name] for name in ("low", "high") if name in BANDS[band]])


@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_scipy_s(kind, band):
    x = timed(NOISE + 3, "V")
    for order in (1, 2, 3, 4, 7, 10):
        sections = signal.iirfilter(
            order, edges_of(band), 0.5, 50, band, ftype=KINDS[kind], output="sos", fs=RATE
        )
        for both, reference in [(True, signal.sosfiltfilt), (False, signal.sosfilt)]:
            result = td.filter(
                x, kind=kind, order=order, ripple=0.5, attenuation=50, zero_phase=both, **BANDS[band]
            )
            assert (result.axes, result.unit) == (x.axes, "V")
            np.testing.assert_allclose(result, reference(sections, NOISE + 3), rtol=0, atol=1e-9)


@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("order", [20, 400])
def test_fir_is_firwin(order, band):
    taps = signal.firwin(order + 1, edges_of(band), pass_zero=band, fs=RATE)
    for both, reference in [(True, signal.filtfilt), (False, signal.lfilter)]:
        result = td.filter(timed(NOISE), kind="fir", order=order, zero_phase=both, **BANDS[band])
        assert_equal_to_rounding(result, reference(taps, 1, NOISE), 100)


def test_fir_takes_the_taps_that_its_edges_need():
    impulse = timed(np.eye(1, 4000)[0])
    gain = abs(td.rfft(td.filter(impulse, 40, 80, "fir", zero_phase=False)))
    assert abs(np.asarray(gain.sel(frequency=slice(50, 70))) - 1).max() < 0.005
    assert max(float(td.max(gain.sel(frequency=part))) for part in (slice(0, 30), slice(90, 500))) < 0.005


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_your_own_filter(dtype):
    x = random_array(np.random.default_rng(2), (500, 2), dtype)
    sections, taps = signal.cheby1(5, 1, 0.3, output="sos"), signal.minimum_phase(signal.firwin(41, 0.3))
    for result, expected in [
        (td.filter(x, sos=2 * sections), signal.sosfiltfilt(sections, x, 0)),
        (td.filter(x, sos=sections, zero_phase=False), signal.sosfilt(sections, x, 0)),
        (td.filter(x, taps=taps), signal.filtfilt(taps, 1, x.astype(complex), 0)),
        (td.filter(x, taps=taps, zero_phase=False), signal.lfilter(taps, 1, x, 0)),
    ]:
        assert result.dtype == dtype
        assert_equal_to_rounding(result, expected, 100)


def test_a_notch_has_the_published_coefficients():
    response = np.asarray(td.notch(timed(np.eye(1, 200)[0]), 50, zero_phase=False))
    poles = [1, -1.89220538, 0.98958248]
    zeros = np.pad([0.99479124, -1.89220538, 0.99479124], (0, 197))
    np.testing.assert_allclose(np.convolve(response, poles)[:200], zeros, rtol=0, atol=1e-8)


def test_a_notch_takes_harmonics_up_to_the_nyquist_frequency():
    sections = [np.concatenate(signal.iirnotch(frequency, 20, RATE)) for frequency in (150, 300, 450)]
    result = td.notch(timed(NOISE), "150 Hz", q=20, harmonics=9)
    assert_equal_to_rounding(result, signal.sosfiltfilt(sections, NOISE), 1000)


@pytest.mark.parametrize(
    ("call", "kept"),
    [
        (lambda x: td.filter(x, 1e6 + 150, 1e6 + 250, "elliptic", 6, ripple=0.001), [200]),
        (lambda x: td.filter(x, 1e6 + 150, 1e6 + 250, "fir", 400), [200]),
        (lambda x: td.filter(x, 1e6 + 150, 1e6 + 250, stop=True), [-200, 0]),
        (lambda x: td.notch(x, 1e6 - 200), [0, 200]),
    ],
)
def test_radio_samples_have_no_mirror_band(call, kept):
    def tones(*offsets):
        return sum(np.exp(2j * np.pi * offset * np.arange(6000) / RATE) for offset in offsets)

    result = call(td.tensor(timed(tones(-200, 0, 200)), attrs={"carrier": 1e6}))
    np.testing.assert_allclose(result[1000:-1000], tones(*kept)[1000:-1000], rtol=0, atol=2e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sos": [[1, 0, 0, 1, 0, 1.5]]}, "not stable"),
        ({"sos": [[1, 0, 0]]}, "six finite numbers"),
        ({"taps": [1, 2], "low": 3}, "goes with no edge"),
        ({"taps": [1, np.nan]}, "finite"),
        ({"low": 30, "kind": "fir", "order": 11}, "must be even"),
        ({"low": 0.1, "kind": "fir"}, "there are 3000 samples"),
        ({"low": 30, "kind": "elliptic", "ripple": 70}, "less than the attenuation"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_filter_that_cannot_be_is_refused(settings, message):
    with pytest.raises(td.InputError, match=message):
        td.filter(timed(NOISE), **settings)


def shaking(frequency=100, phase=0.7, rate=5000, count=10_237):
    return timed(np.sqrt(2) * np.sin(2 * np.pi * frequency * np.arange(count) / rate + phase), "g", rate)


def test_one_g_at_100_hz():
    velocity = td.convert(td.integrate(shaking(count=10_000)), "mm/s")
    assert float(td.rms(velocity)) == pytest.approx(15.6078, abs=1e-4)
    displacement = td.convert(td.integrate(shaking(phase=0.5 * np.pi), 2), "µm")
    assert float(td.max(displacement) - td.min(displacement)) == pytest.approx(70.26, abs=0.01)


@pytest.mark.parametrize(
    ("spectrum", "unit", "as_rms"),
    [
        (lambda x: td.spectrum(x), "mm/s", lambda bins: bins.max() / np.sqrt(2)),
        (lambda x: td.spectrum(x, scaling="rms"), "mm/s rms", np.max),
        (lambda x: td.spectrum(x, scaling="power"), "(mm/s)²", lambda bins: np.sqrt(bins.max())),
        (lambda x: td.welch(x, nperseg=5000), "(mm/s)²/Hz", lambda bins: np.sqrt(bins.sum())),
        (lambda x: td.convert(td.spectrum(x, scaling="rms"), "rpm", axis=0), "mm/s rms", np.max),
    ],
)
def test_the_same_from_its_spectrum(spectrum, unit, as_rms):
    given = spectrum(shaking(count=10_000))
    velocity = td.convert(td.integrate(given), unit)
    assert as_rms(np.asarray(velocity)) == pytest.approx(15.6078, rel=1e-4)
    back = td.convert(td.differentiate(velocity), given.unit)
    assert_equal_to_rounding(back[3:], np.asarray(given)[3:])
    if unit == "mm/s":
        assert 2 * float(td.max(td.convert(td.integrate(given, 2), "µm"))) == pytest.approx(70.26, abs=0.01)


def test_a_complex_spectrum_turns_its_phase():
    x = shaking(count=10_000)
    assert_equal_to_rounding(
        td.irfft(td.differentiate(td.rfft(x))),
        200 * np.pi * np.asarray(shaking(phase=0.7 + np.pi / 2, count=10_000)),
        1e5,
    )


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("frequency", [3.3, 47.1, 612.9, 1250])
def test_a_waveform_is_within_half_a_percent_to_its_ends(frequency, times):
    gain = (2 * np.pi * frequency) ** times
    x = td.with_unit(shaking(frequency), "m/s")
    for result, factor, turn, units in [
        (td.differentiate(x, times), gain, 1, ("m/s²", "m/s³")),
        (td.integrate(x + 0.3, times), 1 / gain, -1, ("m", "m·s")),
    ]:
        expected = factor * np.asarray(shaking(frequency, 0.7 + turn * times * np.pi / 2))
        np.testing.assert_allclose(result, expected, rtol=0, atol=0.005 * factor * np.sqrt(2))
        assert (result.axes, result.unit) == (x.axes, units[times - 1])


def test_noise_on_a_slow_tone_does_not_spoil_its_ends():
    angle = 2 * np.pi * 7 * np.arange(10_000) / 5000
    x = timed(np.cos(angle) + 1e-3 * np.random.default_rng(4).standard_normal(angle.size), rate=5000)
    np.testing.assert_allclose(14 * np.pi * td.integrate(x), np.sin(angle), rtol=0, atol=0.005)


def test_an_integral_of_noise_does_not_drift():
    x = timed(np.random.default_rng(3).standard_normal(200_000) + np.linspace(0, 5, 200_000), "m/s²")
    density = td.welch(td.integrate(x, low="10 Hz"), nperseg=1000, detrend=False)
    expected = 2 / RATE / (2 * np.pi * density.axes[0].coords[10:250]) ** 2
    assert np.mean(np.asarray(density)[10:250] / expected) == pytest.approx(1, abs=0.01)
    assert float(td.max(density[:3])) < 1e-3 * expected[0]


def test_a_slope_and_a_running_integral_keep_the_drift():
    time = np.arange(500) / RATE
    np.testing.assert_allclose(td.differentiate(timed(7 + 3 * time)), 3, rtol=1e-4)
    np.testing.assert_allclose(td.differentiate(timed(time**2)), 2 * time, atol=1e-4)
    np.testing.assert_allclose(td.integrate(timed(2 + 0 * time), low=0), 2 * time, atol=1e-6)
    np.testing.assert_allclose(td.integrate(timed(2 + 0 * time), 2, low=0), time**2, atol=1e-6)
