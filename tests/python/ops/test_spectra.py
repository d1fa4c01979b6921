import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, wait_for, widened

WINDOWS = ["hann", "hamming", "blackman", "blackmanharris", "flattop", "boxcar"]
WINDOWS += [("kaiser", 7.5), ("tukey", 0.3), ("gaussian", 9)]

pytestmark = pytest.mark.filterwarnings("ignore:Input data is complex")


def seeded_cases(dtype, count=30):
    """Two signals, and settings that Tensordesk and SciPy both take."""
    generator = np.random.default_rng(np.dtype(dtype).num)
    for trial in range(count):
        shape = generator.integers(1, 4, generator.integers(1, 4))
        axis = int(generator.integers(len(shape)))
        shape[axis] = generator.integers(300, 600)
        x = random_array(generator, shape, dtype)
        y = x + random_view(generator, shape, dtype)
        segment = int(generator.integers(8, 64))
        settings = {
            "fs": generator.uniform(1, 1000),
            "window": WINDOWS[trial % len(WINDOWS)],
            "nperseg": segment,
            "noverlap": int(generator.integers(segment)),
            "nfft": segment + int(generator.choice([0, 0, 1, 30])),
            "detrend": ["constant", "linear", False][generator.integers(3)],
            "axis": axis,
        }
        yield x, y, settings, generator


def assert_matches(result, frequencies, expected, axis):
    order = np.argsort(frequencies)
    np.testing.assert_allclose(result.axes[axis].coords, frequencies[order], rtol=1e-14)
    assert_equal_to_rounding(result, np.take(expected, order, axis), roundings=50)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_spectra_of_two_signals(dtype):
    for x, y, settings, generator in seeded_cases(dtype):
        more = {
            "scaling": generator.choice(["density", "spectrum"]),
            "average": generator.choice(["mean", "median"]),
        }
        wide, axis = (widened(x), widened(y)), settings["axis"]
        assert_matches(td.csd(x, y, **settings, **more), *signal.csd(*wide, **settings, **more), axis)
        # Detrending leaves only rounding in the bin at zero, and a ratio of roundings means nothing.
        settings["detrend"] = False
        assert_matches(td.coherence(x, y, **settings), *signal.coherence(*wide, **settings), axis)
        frequencies, cross = signal.csd(*wide, **settings)
        expected = cross / signal.welch(wide[0], **settings)[1]
        assert_matches(td.transfer_function(x, y, **settings), frequencies, expected, axis)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_spectrogram_and_stft(dtype):
    for _, y, settings, generator in seeded_cases(dtype):
        for name, scalings in [("spectrogram", ["density", "spectrum"]), ("stft", ["psd", "spectrum"])]:
            scaling = generator.choice(scalings)
            frequencies, times, expected = getattr(signal, name)(widened(y), **settings, scaling=scaling)
            result = getattr(td, name)(y, **settings, scaling=scaling)
            assert_matches(result, frequencies, expected, settings["axis"])
            np.testing.assert_allclose(result.axes["time"].coords, times, rtol=1e-14, atol=1e-14)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_istft_inverts_stft(dtype):
    for _, y, settings, generator in seeded_cases(dtype):
        axis = settings["axis"]
        x = td.calibrate(td.tensor(y, unit="V"), axis, fs=settings.pop("fs"), start=7, unit="ms")
        settings |= {"detrend": False, "noverlap": max(settings["noverlap"], 3 * settings["nperseg"] // 4)}
        back = td.istft(1 * td.stft(x, **settings, scaling=generator.choice(["density", "spectrum"])))
        assert_equal_to_rounding(back, y, roundings=50)
        assert (back.axes, back.unit, back.dtype) == (x.axes, "V", dtype)


def test_istft_of_a_plain_changed_array_is_scipys():
    frames = random_array(np.random.default_rng(1), (2, 17, 12), np.complex128)
    expected = signal.istft(frames, fs=50)[1]
    result = td.istft(frames, fs=50)
    assert_equal_to_rounding(result, expected)
    np.testing.assert_allclose(result.axes[1].coords, np.arange(expected.shape[1]) / 50)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_spectrum_is_the_periodogram(dtype):
    for _, y, settings, generator in seeded_cases(dtype):
        del settings["nperseg"], settings["noverlap"]
        settings["nfft"] = y.shape[settings["axis"]] + int(generator.integers(3))
        frequencies, density = signal.periodogram(widened(y), **settings)
        assert_matches(td.spectrum(y, scaling="density", **settings), frequencies, density, settings["axis"])
        power = signal.periodogram(widened(y), scaling="spectrum", **settings)[1]
        assert_matches(td.spectrum(y, scaling="power", **settings), frequencies, power, settings["axis"])
        assert_matches(td.spectrum(y, scaling="rms", **settings), frequencies, power**0.5, settings["axis"])


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("length", [999, 1000])
def test_parseval(length, dtype):
    x = random_array(np.random.default_rng(2), length, dtype)
    whole = td.spectrum(x, "boxcar", "density", fs=30)
    parts = td.welch(x, 30, "boxcar", length // (9 if length % 2 else 10), 0, detrend=False)
    for density in (whole, parts):
        total = np.sum(np.asarray(density)) * density.attrs["resolution"]
        assert total == pytest.approx(np.mean(abs(x) ** 2), rel=1e-14)


def test_the_end_bins_are_not_doubled():
    assert_equal_to_rounding(td.spectrum([6, 1, 2, 1], "boxcar", fs=4), [2.5, 2, 1.5])
    assert_equal_to_rounding(td.spectrum([1, 0, 0, 0, 0], "boxcar", "density", fs=5), [0.04, 0.08, 0.08])


@pytest.mark.parametrize("window", ["boxcar", "hann"])
def test_a_tone_has_its_level_and_unit_in_each_scaling(window):
    tone = td.tensor(3 * np.cos(2 * np.pi * 4 * np.arange(16) / 16), unit="V")
    for scaling, level, unit, peak in [
        ("amplitude", 3, "V", 9),
        ("rms", 4.5**0.5, "V rms", 4.5),
        ("power", 4.5, "V²", 4.5),
    ]:
        line = td.spectrum(tone, window, scaling, fs=16).sel(frequency=4)
        assert (float(line), line.unit) == (pytest.approx(level, rel=1e-14), unit)
        assert float(td.db(line)) == pytest.approx(10 * np.log10(peak))


def test_a_complex_tone_is_one_line():
    result = td.spectrum([1, -1j, -1, 1j], "boxcar", fs=4)
    assert_equal_to_rounding(result, [0, 1, 0, 0])
    assert result.axes[0].coords.tolist() == [-2, -1, 0, 1]


def test_a_burst_lights_the_column_centred_on_it():
    time = np.arange(1000) / 1000
    burst = np.sin(2 * np.pi * 100 * time) * ((time >= 0.5) & (time < 0.6))
    waterfall = td.spectrogram(burst, fs=1000, nperseg=100, noverlap=0)
    lit = np.asarray(waterfall).max(0) > 0
    assert waterfall.axes["time"].coords[lit].tolist() == [pytest.approx(0.55)]


@pytest.mark.parametrize("pool", ["peak", "mean"])
@pytest.mark.parametrize("most", [1, 7, 600, 10_000])
def test_a_spectrogram_pools_its_columns(most, pool):
    x = random_array(np.random.default_rng(3), (2, 150_001), np.float64)
    _, times, columns = signal.spectrogram(x, window="hann", nperseg=64, noverlap=32)
    size = -(-len(times) // most)
    groups = np.split(columns, range(size, len(times), size), -1)
    result = td.spectrogram(x, nperseg=64, max_columns=most, pool=pool)
    assert_equal_to_rounding(
        result, np.stack([(np.max if pool == "peak" else np.mean)(g, -1) for g in groups], -1)
    )
    assert result.axes[-1].start == pytest.approx(times[:size].mean())


@pytest.mark.parametrize("length", [40_000, 40_008])
def test_the_median_of_more_segments_than_are_kept(length):
    x, y = random_array(np.random.default_rng(4), (2, length), np.float64)
    y[: length * 3 // 4] = 0  # Most segments tie.
    for pair in [(x, x[::-1]), (x, y), (y, y)]:
        expected = signal.csd(*pair, nperseg=16, average="median")[1]
        # The median is one segment's product, whose rounding scales with the power.
        rounding = 20 * np.finfo(float).eps * signal.welch(x, nperseg=16)[1].max()
        result = np.asarray(td.csd(*pair, nperseg=16, average="median"))
        np.testing.assert_allclose(result, expected, rtol=0, atol=rounding)


def test_one_reference_serves_many_channels():
    force = td.tensor(
        np.random.default_rng(5).standard_normal(4096), [td.Axis("time", step=1e-3, unit="s")], "N"
    )
    response = td.tensor([2, -3], ["channel"], "m/N") * force
    gain = td.transfer_function(force, response)
    assert ([axis.name for axis in gain.axes], gain.unit) == (["channel", "frequency"], "m/N")
    assert_equal_to_rounding(gain, np.broadcast_to([[2], [-3]], (2, 257)))
    assert (td.csd(force, response).unit, td.coherence(force, response).unit) == ("N·m/Hz", "")


def test_the_coherence_of_one_segment_comes_with_a_warning():
    with pytest.warns(UserWarning, match="1 by construction"):
        td.coherence(*np.random.default_rng(6).standard_normal((2, 64)), nperseg=64)


@pytest.mark.parametrize("name", ["csd", "coherence", "transfer_function", "spectrogram"])
def test_long_estimates_stream(name):
    ws = td.Workspace()
    x = ws.add(np.random.default_rng(7).standard_normal(1 << 22, np.float32))
    settings = {"nperseg": 2048, "noverlap": 2047}
    step = (
        td.spectrogram(x, **settings, max_columns=2000)
        if name == "spectrogram"
        else getattr(td, name)(x, x, **settings)
    )
    finite = np.isfinite(np.asarray(wait_for(lambda: step.partial)))
    step.cancel()
    assert finite[..., 0].all()
    assert finite[..., -1].all() == (name != "spectrogram")


def test_rounded_times_count_as_even_and_gaps_do_not():
    for rate, digits in [(8000, 4), (44100, 5), (3000, 6)]:
        times = np.arange(5000) / rate
        x = td.tensor(np.ones(5000), [td.Axis("t", coords=times.round(digits), unit="s")])
        assert td.spectrum(x).axes[0].step == pytest.approx(rate / 5000, rel=1e-6)
        for missing in (3, 2500):
            gapped = td.Axis("t", coords=np.delete(times, missing).round(digits), unit="s")
            with pytest.raises(td.InputError, match=r"not evenly sampled.*resample"):
                td.spectrum(td.tensor(np.ones(4999), [gapped]))


def test_a_saved_spectrum_opens_as_what_it_was(tmp_path):
    x = td.calibrate(np.random.default_rng(8).standard_normal(101), fs=50)
    for result in (td.welch(x), td.fft(x)):
        td.save(tmp_path / "a.csv", result)
        back = td.open(tmp_path / "a.csv")[:, 0]
        assert back.axes == result.axes
        assert_equal_to_rounding(td.db(back), np.asarray(td.db(result)))
    assert_equal_to_rounding(td.ifft(back), np.asarray(x))
