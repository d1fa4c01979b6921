"""Smoothing, rolling statistics, baselines, whitening, tuning and convolution over several axes."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal, stats

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, widened

SIGMA = 1 / np.sqrt(8 * np.log(2))


def by_parabolas(line, width):
    """SciPy's savgol_filter, whose own weights are off by 2e-12 at a width of 301."""
    powers = np.vander(np.linspace(-1, 1, width), 3)
    fits, half = sliding_window_view(line, width) @ powers @ np.linalg.pinv(powers), width // 2
    found = np.r_[fits[0, :half], fits[:, half], fits[-1, half + 1 :]]
    np.testing.assert_allclose(
        found, signal.savgol_filter(line, width, 2), rtol=0, atol=1e-10 * abs(line).max()
    )
    return found


SMOOTHERS = {
    "mean": ndimage.uniform_filter1d,
    "gaussian": lambda x, width, axis: ndimage.gaussian_filter1d(x, SIGMA * width, axis),
    "savgol": lambda x, width, axis: np.apply_along_axis(by_parabolas, axis, x, width),
    "median": lambda x, width, axis: np.apply_along_axis(ndimage.median_filter, axis, x, width),
}


def test_savitzky_golay_has_the_published_weights():
    weights = td.smooth(np.eye(1, 15, 7)[0], 5, "savgol")
    assert_equal_to_rounding(35 * weights[5:10], [-3, 12, 17, 12, -3])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@pytest.mark.parametrize("method", SMOOTHERS)
def test_smooth(method, dtype):
    generator = np.random.default_rng(1)
    for length, width in [(3, 3), (40, 5), (41, 41), (2000, 301)]:
        x = random_view(generator, (2, length, 3), dtype)
        assert_equal_to_rounding(
            td.smooth(x, width, method, axis=1), SMOOTHERS[method](widened(x), width, 1), 500
        )


def test_smooth_takes_several_axes_and_a_width_for_each():
    pixels = np.random.default_rng(2).standard_normal((30, 2, 40))
    image = td.tensor(
        pixels, [td.Axis("y", step=2, unit="µm"), "channel", td.Axis("x", step=1200, unit="nm")], "V"
    )
    blurred = td.smooth(image, "6 µm", "gaussian", axis=("y", "x"))
    assert (blurred.axes, blurred.unit) == (image.axes, "V")
    assert_equal_to_rounding(blurred, ndimage.gaussian_filter(pixels, (3 * SIGMA, 0, 5 * SIGMA)))
    assert_equal_to_rounding(
        td.smooth(image, (5, 3), "median", axis=("x", "y")), ndimage.median_filter(pixels, (3, 1, 5))
    )


def test_a_mean_of_even_width_is_centred():
    assert_equal_to_rounding(td.smooth([0, 0, 0, 8, 0, 0, 0], 4), [0, 1, 2, 2, 2, 1, 0])


STATISTICS = {
    "mean": lambda x: x.mean(-1),
    "rms": lambda x: np.sqrt((x**2).mean(-1)),
    "std": lambda x: x.std(-1),
    "min": lambda x: x.min(-1),
    "max": lambda x: x.max(-1),
    "kurtosis": lambda x: stats.kurtosis(x, -1, fisher=False),
    "crest_factor": lambda x: abs(x).max(-1) / np.sqrt((x**2).mean(-1)),
}


@pytest.mark.parametrize(("width", "hop"), [(50, None), (7, 20), (101, 1), (60, 9), (1000, 1)])
@pytest.mark.parametrize("statistic", STATISTICS)
def test_rolling(statistic, width, hop):
    values = 1000 + np.random.default_rng(3).standard_normal((1000, 2))
    x = td.tensor(values, [td.Axis("time", 5, 0.1, "s"), "channel"], "Pa")
    result = td.rolling(x, statistic, width, hop)
    windows = [sliding_window_view(each, width, 0)[:: hop or width] for each in (values, x.axes[0].coords)]
    np.testing.assert_allclose(result, STATISTICS[statistic](windows[0]), rtol=1e-11)
    assert_equal_to_rounding(result.axes["time"].coords, windows[1].mean(-1))
    assert result.unit == ("" if statistic in ("kurtosis", "crest_factor") else "Pa")


@pytest.fixture
def spectra():
    """The background, and lines of peaks and noise on it."""
    place = np.linspace(0, 1, 800)
    background = 5 + 3 * place - 4 * place**2
    peaks = sum(
        height * np.exp(-(((place - centre) / 0.01) ** 2))
        for centre, height in [(0.2, 9), (0.5, 4), (0.7, 6)]
    )
    return background, background + peaks + 0.05 * np.random.default_rng(4).standard_normal((3, 800))


def test_baselines_are_those_of_pybaselines(spectra, library):
    fitter = library("pybaselines").Baseline(np.arange(800))
    _, lines = spectra
    for settings, reference in [
        ({}, fitter.arpls),
        ({"lam": 1e7}, lambda line: fitter.arpls(line, lam=1e7)),
        ({"method": "polynomial"}, fitter.modpoly),
        ({"method": "polynomial", "order": 5}, lambda line: fitter.modpoly(line, poly_order=5)),
    ]:
        np.testing.assert_allclose(
            td.baseline(lines, **settings), [reference(line)[0] for line in lines], rtol=1e-6
        )


@pytest.mark.parametrize("method", ["arpls", "polynomial"])
def test_a_baseline_is_the_background_also_under_a_gap(spectra, method):
    background, lines = spectra
    lines[0, 300:320] = np.nan
    x = td.tensor(lines, ["sample", td.Axis("shift", 200, 2, "1/cm")], "counts")
    result = td.baseline(x, method)
    assert (result.axes, result.unit) == (x.axes, "counts")
    assert abs(np.asarray(result) - background).max() < 0.15


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_whitened_noise_has_a_density_of_one(dtype):
    noise = random_array(np.random.default_rng(5), (2, 100_000), dtype)
    coloured = (signal.lfilter([1e-21], [1, -1.2, 0.8], noise) * [[1], [50]]).astype(dtype)
    white = td.whiten(td.calibrate(coloured, fs=500), "1 s")
    assert (white.dtype, white.shape) == (dtype, noise.shape)
    density = signal.welch(
        np.asarray(white), 500, nperseg=100, detrend=False, return_onesided=np.isrealobj(noise)
    )[1]
    np.testing.assert_allclose(density[:, 2:-1], 1, atol=0.07)
    assert td.welch(white).unit == ""


def test_the_first_gravitational_wave_shows_after_two_steps(data):
    strain = td.open(data / "hdf5/H-H1_LOSC_4_V2-1126259446-32.hdf5", key="strain/Strain")
    chirp = td.filter(td.whiten(strain), "35 Hz", "350 Hz")
    times, values = chirp.axes[0].coords - chirp.axes[0].start, abs(np.asarray(chirp))
    assert times[values.argmax()] == pytest.approx(16.42, abs=0.02)
    assert values[abs(times - 16.4) > 0.1].max() < 0.8 * values.max()

    # Its frequency rises.
    waterfall = td.spectrogram(
        td.calibrate(chirp, start=0).sel(time=slice(16, 17)), nperseg=256, noverlap=248, nfft=1024
    )
    early, late = (
        float(td.find_peaks(waterfall.sel(time=time), count=1).position[0]) for time in (16.39, 16.43)
    )
    assert 43 < early < 80 < 110 < late < 300


def radio(values, carrier=433e6):
    return td.tensor(values, [td.Axis("time", 2, 1e-6, "s")], "V", {"carrier": carrier})


TIME = np.arange(50_000) / 1e6


def test_a_tone_that_is_tuned_to_is_a_constant():
    tones = 3 * np.exp(2j * np.pi * 100e3 * TIME + 0.4j) + np.exp(2j * np.pi * 116e3 * TIME)
    tuned = td.tune(radio(tones), "433.1 MHz", "20 kHz")
    np.testing.assert_allclose(tuned[20:-20], 3 * np.exp(0.4j), rtol=1e-4)
    assert (tuned.attrs["carrier"], tuned.unit, tuned.axes[0].start) == (433.1e6, "V", 2)
    assert 20e3 < 1 / tuned.axes[0].step < 40e3
    assert float(td.find_peaks(td.spectrum(tuned), count=1).position[0]) == pytest.approx(433.1e6, abs=1)


@pytest.mark.parametrize("offset", [-500, 130, 500])
def test_a_real_tone_keeps_its_amplitude_throughout_the_band(offset):
    tuned = td.tune(td.calibrate(2 * np.cos(2 * np.pi * (50e3 + offset) * TIME), fs=1e6), 50e3, 1000)
    expected = 2 * np.exp(2j * np.pi * offset * tuned.axes[0].coords)
    np.testing.assert_allclose(tuned[20:-20], expected[20:-20], rtol=1e-4)


def test_demodulate():
    amplitude = 2 + np.cos(2 * np.pi * 200 * TIME)
    phase = 2 * np.pi * 3000 * TIME + 9 * np.sin(2 * np.pi * 500 * TIME)
    x = radio(amplitude * np.exp(1j * phase))
    real = td.calibrate(amplitude * np.cos(phase + 2e5 * np.pi * TIME), fs=1e6)
    frequency = np.gradient(phase, 1e-6) / (2 * np.pi)
    for kind, expected, unit, of_real in [
        ("am", amplitude, "V", amplitude),
        ("fm", frequency, "Hz", frequency + 1e5),
        ("pm", phase, "rad", phase + 2e5 * np.pi * TIME),
    ]:
        result = td.demodulate(x, kind)
        assert (result.unit, result.axes, "carrier" in result.attrs) == (unit, x.axes, False)
        np.testing.assert_allclose(result, expected, rtol=0, atol=1e-6)
        np.testing.assert_allclose(td.demodulate(real, kind), of_real, rtol=0, atol=1e-5)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_convolution_over_several_axes(dtype, mode):
    generator = np.random.default_rng(6)
    x, kernel = random_view(generator, (9, 2, 14), dtype), random_array(generator, (4, 3), dtype)
    for name in ("convolve", "correlate"):
        expected = getattr(signal, name)(widened(x), widened(kernel)[:, None], mode, "direct")
        assert_equal_to_rounding(getattr(td, name)(x, kernel, mode, (0, 2)), expected)


def test_the_lags_of_two_images_give_their_shift():
    pixels = np.random.default_rng(7).standard_normal((32, 32))
    axes = [td.Axis("y", step=2, unit="mm"), td.Axis("x", step=5, unit="mm")]
    match = td.correlate(
        td.tensor(np.roll(pixels, (3, -2), (0, 1)), axes), td.tensor(pixels, axes), axis=("y", "x")
    )
    best = np.unravel_index(np.argmax(np.asarray(match)), match.shape)
    found = [(axis.name, axis.coords[place], axis.unit) for axis, place in zip(match.axes, best, strict=True)]
    assert found == [("lag_y", 6, "mm"), ("lag_x", -10, "mm")]
