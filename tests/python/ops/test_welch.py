import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, widened

WINDOWS = ["hann", "hamming", "blackman", "blackmanharris", "flattop", "boxcar"]
WINDOWS += [("kaiser", 7.5), ("tukey", 0.3), ("gaussian", 9)]


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_agrees_with_scipy_on_seeded_settings(window, dtype):
    generator = np.random.default_rng(list(f"{window}{dtype}".encode()))
    for _ in range(12):
        shape = generator.integers(1, 4, generator.integers(1, 4))
        axis = int(generator.integers(len(shape)))
        shape[axis] = generator.integers(100, 600)
        array = random_view(generator, shape, dtype) + random_array(generator, shape, dtype)
        segment = int(generator.integers(8, 100))
        settings = {
            "fs": generator.uniform(1, 1000),
            "window": window,
            "nperseg": segment,
            "noverlap": int(generator.integers(segment)),
            "nfft": segment + int(generator.choice([0, 0, 1, 30])),
            "detrend": ["constant", "linear", False][generator.integers(3)],
            "scaling": str(generator.choice(["density", "spectrum"])),
            "average": str(generator.choice(["mean", "median"])),
            "axis": axis,
        }
        two_sided = np.iscomplexobj(array)
        frequencies, expected = signal.welch(widened(array), return_onesided=not two_sided, **settings)
        if two_sided:
            frequencies, expected = np.fft.fftshift(frequencies), np.fft.fftshift(expected, axis)
        result = td.welch(array, **settings)
        assert result.dtype == np.finfo(dtype).dtype
        assert_equal_to_rounding(result, expected, roundings=50)
        np.testing.assert_allclose(result.axes[axis].coords, frequencies, rtol=1e-14)


@pytest.mark.parametrize("average", ["mean", "median", "peak"])
def test_averages_across_many_blocks(average):
    array = random_array(np.random.default_rng(1), (400_000, 2), np.float32)[:, 1]
    powers = signal.spectrogram(widened(array), window="hann", nperseg=256, noverlap=128)[2]
    expected = powers.max(1) if average == "peak" else signal.welch(widened(array), average=average)[1]
    assert_equal_to_rounding(td.welch(array, nperseg=256, average=average), expected)


def test_the_speech_recording_matches_scipy(data):
    path = data / "wav/speech_7_jackson_32.wav"
    rate, samples = wavfile.read(path)
    speech = td.open(path)
    np.testing.assert_array_equal(speech, samples / 32768)
    assert (speech.axes[0].name, speech.axes[0].unit, speech.axes[0].step) == ("time", "s", 1 / rate)
    frequencies, expected = signal.welch(samples / 32768, rate, nperseg=512)
    spectrum = td.welch(speech)
    assert_equal_to_rounding(spectrum, expected)
    np.testing.assert_allclose(spectrum, expected, rtol=1e-4)
    np.testing.assert_array_equal(spectrum.axes["frequency"].coords, frequencies)
    assert spectrum.axes[0].unit == "Hz"


def test_an_odd_length_has_no_nyquist_bin():
    result = td.welch([1, 0, 0, 0, 0], fs=5, window="boxcar", detrend=False)
    assert_equal_to_rounding(result, [0.04, 0.08, 0.08])
    assert result.axes[0].coords.tolist() == [0, 1, 2]


@pytest.mark.parametrize("window", ["boxcar", "hann", np.hanning(17)[:16]], ids=["boxcar", "hann", "array"])
def test_the_power_of_a_tone_does_not_depend_on_the_window(window):
    tone = 3 * np.cos(2 * np.pi * 4 * np.arange(16) / 16)
    power = td.welch(tone, fs=16, window=window, nperseg=16, scaling="spectrum")
    assert float(power.sel(frequency=4)) == pytest.approx(4.5, rel=1e-14)


def test_complex_input_has_two_sides_around_its_carrier():
    recording = td.tensor([1, -1j, -1, 1j], attrs={"carrier": 100})
    power = td.welch(recording, fs=4, window="boxcar", scaling="spectrum")
    assert_equal_to_rounding(power, [0, 1, 0, 0])
    assert power.axes[0].coords.tolist() == [98, 99, 100, 101]


def test_the_result_states_its_terms():
    recording = td.tensor(
        np.ones((100_000, 2)), [td.Axis("time", step=0.5, unit="ms"), "channel"], unit="m/s^2"
    )
    density = td.welch(recording)
    assert (density.shape, density.unit) == ((4097, 2), "m²/(s⁴·Hz)")
    assert density.attrs["resolution"] == pytest.approx(2000 / 8192)
    assert density.attrs["enbw"] == pytest.approx(1.5 * 2000 / 8192)
    assert density.attrs["averages"] == 23
    assert td.welch(recording, scaling="spectrum").unit == "m²/s⁴"
    for along, unit in [("", "A²·sample/cycles"), ("mm", "A²·mm")]:
        assert td.welch(td.tensor(np.ones(64), [td.Axis("x", unit=along)], "A")).unit == unit


@pytest.mark.parametrize("window", ["flattop", ("kaiser", 7.5), ("tukey", 0.3), ("gaussian", 9000)], ids=str)
def test_the_noise_bandwidth_of_a_long_window(window):
    weights = signal.get_window(window, 100_000)
    inferred = td.infer("welch", np.empty(100_000), window=window, nperseg=100_000)
    assert inferred.attrs["enbw"] == pytest.approx(np.sum(weights**2) / np.sum(weights) ** 2, rel=1e-8)


def test_nan_samples_are_counted():
    samples = np.ones(1000)
    samples[[3, 500]] = np.nan, np.inf
    with pytest.warns(UserWarning, match="2 of the 1000 samples"):
        td.welch(samples)
