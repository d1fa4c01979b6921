import numpy as np
import pytest
from scipy import io, signal

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, widened


def sampled(values, fs, start=0):
    return td.calibrate(values, fs=fs, start=start)


def seeded_signals(dtype, count=20, shortest=1):
    generator = np.random.default_rng(np.dtype(dtype).num)
    for _ in range(count):
        shape = generator.integers(1, 4, generator.integers(1, 4))
        axis = int(generator.integers(len(shape)))
        shape[axis] = shortest + generator.integers(generator.choice([4, 200]))
        yield random_view(generator, shape, dtype), axis, generator


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_hilbert_envelope_and_unwrap(dtype):
    for x, axis, _ in seeded_signals(dtype):
        expected = signal.hilbert(widened(x), axis=axis)
        assert_equal_to_rounding(td.hilbert(x, axis), expected)
        assert_equal_to_rounding(td.envelope(x, axis), abs(expected))
        assert_equal_to_rounding(td.unwrap(5 * x, axis), np.unwrap(widened(5 * x), axis=axis))
    assert np.asarray(td.unwrap(td.tensor([170, -170, 10], unit="deg"))).tolist() == [170, 190, 370]


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_detrend_and_taper(dtype):
    for x, axis, generator in seeded_signals(dtype, shortest=5):
        x = x + random_array(generator, x.shape, dtype)
        for kind in ["linear", "constant"]:
            assert_equal_to_rounding(td.detrend(x, axis, kind), signal.detrend(widened(x), axis, kind))
        weights = signal.get_window(("tukey", 0.4), x.shape[axis])
        assert_equal_to_rounding(
            td.taper(x, ("tukey", 0.4), axis), (x.swapaxes(axis, -1) * weights).swapaxes(axis, -1)
        )


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_convolve_and_correlate(dtype, mode):
    for x, axis, generator in seeded_signals(dtype):
        y = random_array(generator, generator.integers(1, 60), dtype)
        for name in ["convolve", "correlate"]:
            result = getattr(td, name)(x, y, mode, axis)
            direct = np.apply_along_axis(getattr(signal, name), axis, widened(x), widened(y), mode, "direct")
            assert result.shape == direct.shape
            bound = 20 * np.finfo(dtype).eps * np.linalg.norm(x, axis=axis).max() * np.linalg.norm(y)
            np.testing.assert_allclose(np.asarray(result), direct, rtol=0, atol=bound)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_the_lag_axis_gives_the_delay_between_recordings(mode):
    noise = np.random.default_rng(1).standard_normal(400)
    late, early = sampled(noise, 100, start=3.25), sampled(noise[150:181], 100, start=4)
    correlation = td.correlate(late, early, mode)
    lag = correlation.axes["lag"]
    assert (lag.coords[np.argmax(np.asarray(correlation))], lag.unit) == (pytest.approx(0.75), "s")
    assert td.convolve(late, early).axes[0].start == 7.25
    assert td.convolve(late, np.ones(5), "same").axes == late.axes
    np.testing.assert_array_equal(
        td.correlate(noise, noise[:9]).axes[0].coords, signal.correlation_lags(400, 9)
    )


@pytest.mark.parametrize("zero_phase", [True, False])
@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_butterworth(dtype, zero_phase):
    for x, axis, generator in seeded_signals(dtype, count=30, shortest=200):
        x = x + random_array(generator, x.shape, dtype)
        order = int(generator.integers(1, 9))
        low, high = generator.uniform(5, 20), generator.uniform(25, 45)
        kind, edges = [("lowpass", (None, high)), ("highpass", (low, None)), ("bandpass", (low, high))][
            generator.integers(3)
        ]
        sections = signal.butter(
            order, np.squeeze([each for each in edges if each]), kind, fs=100, output="sos"
        )
        expected = (signal.sosfiltfilt if zero_phase else signal.sosfilt)(sections, widened(x), axis)
        result = td.butterworth(x, *edges, order, zero_phase, axis, fs=100, mirror=True)
        # A recursive filter works in double precision, and its rounding builds up as it rings.
        assert_equal_to_rounding(result, expected, roundings=2 if np.finfo(dtype).bits == 32 else 1000)


@pytest.mark.parametrize(("low", "high", "order"), [(49.9, 50.1, 8), (49, 51, 40), (2, 4900, 12)])
def test_extreme_bands_are_stable_and_keep_the_phase(low, high, order):
    time = np.arange(3_000_000) / 10_000
    tone = np.sin(2 * np.pi * 50 * time)
    result = td.butterworth(tone + 100, low, high, order, fs=10_000)
    np.testing.assert_allclose(np.asarray(result)[1_490_000:1_510_000], tone[1_490_000:1_510_000], atol=1e-5)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_resample(dtype):
    for x, axis, generator in seeded_signals(dtype, count=40, shortest=3):
        x = x + random_array(generator, x.shape, dtype)
        count = int(generator.integers(3, 2 * x.shape[axis]))
        assert_equal_to_rounding(
            td.resample(x, count, axis=axis, extend=False), signal.resample(widened(x), count, axis=axis)
        )
        up, down = map(int, generator.integers(1, 200, 2))
        result = td.resample(
            td.calibrate(x, axis, fs=10 * down, start=2), fs=10 * up, axis=axis, extend=False
        )
        assert_equal_to_rounding(result, signal.resample_poly(widened(x), up, down, axis), roundings=50)
        assert (result.axes[axis].start, result.axes[axis].step) == (2, pytest.approx(0.1 / up, rel=1e-14))


@pytest.mark.parametrize("settings", [{"fs": 5}, {"fs": 37}, {"num": 100}, {"num": 730}], ids=str)
def test_resample_keeps_an_offset_and_a_drift_to_the_ends(settings):
    def pressure(time, swing):
        return 1013 + 0.5 * time + swing * np.sin(2 * np.pi * time / 9)

    for swing, tolerance in [(0, 1e-10), (1, 0.02)]:
        result = td.resample(sampled(pressure(np.arange(200) / 10, swing), 10), **settings)
        np.testing.assert_allclose(result, pressure(result.axes[0].coords, swing), rtol=0, atol=tolerance)


@pytest.mark.parametrize("phase", [0, 1, np.pi / 2])
def test_resample_lets_no_hum_through_at_the_ends(phase):
    hum = np.cos(2 * np.pi * 50 * np.arange(10_000) / 1000 + phase)
    np.testing.assert_allclose(td.resample(sampled(5 + hum, 1000), fs=10), 5, atol=0.05)


@pytest.mark.parametrize("settings", [{"fs": 10}, {"num": 100}], ids=str)
def test_resample_follows_a_noisy_drift_to_the_ends(settings):
    noisy = np.arange(10_000) / 10_000 + 0.1 * np.random.default_rng(0).standard_normal(10_000)
    noisy[[0, -1]] += 0.2
    result = td.resample(sampled(noisy, 1000), **settings)
    np.testing.assert_allclose(result, result.axes[0].coords / 10, atol=0.04)  # Four deviations.


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("size", [20, 21])
def test_istft_places_bins_by_their_frequencies(dtype, size):
    x = sampled(random_array(np.random.default_rng(2), (512,), dtype), 100)
    assert_equal_to_rounding(td.istft(td.ifftshift(td.stft(x, nperseg=size))), np.asarray(x))


def test_resample_by_fft_is_exact_for_a_periodic_signal():
    wave = [7 + np.sin(2 * np.pi * np.arange(count) / count) for count in (40, 93)]
    assert_equal_to_rounding(td.resample(wave[0], 93), wave[1])


def test_a_line_is_fitted_against_uneven_coordinates():
    time, values = np.array([0, 1, 2, 10, 11, 30.0]), np.random.default_rng(1).standard_normal(6)
    result = td.detrend(td.tensor(values + 2 * time, [td.Axis("time", coords=time + 1e9, unit="s")]))
    np.testing.assert_allclose(result, values - np.polyval(np.polyfit(time, values, 1), time), atol=1e-13)


def radio(carrier, *offsets):
    time = np.arange(20_000) / 1e5
    tones = sum(np.exp(2j * np.pi * offset * time) for offset in offsets)
    return td.tensor(sampled(tones, 1e5), attrs={"carrier": carrier} if carrier else {})


@pytest.mark.parametrize("carrier", [0, 433e6])
@pytest.mark.parametrize(
    ("low", "high", "kept"),
    [
        (15e3, 25e3, [20e3]),
        (-25e3, -15e3, [-20e3]),
        (-5e3, 5e3, [0]),
        (10e3, None, [20e3]),
        (None, 10e3, [-20e3, 0]),
    ],
)
def test_a_band_of_radio_samples_is_as_plotted_and_has_no_mirror(carrier, low, high, kept):
    edges = [edge and carrier + edge for edge in (low, high)]
    result = td.butterworth(radio(carrier, -20e3, 0, 20e3), *edges, order=12)
    np.testing.assert_allclose(result[2000:-2000], radio(carrier, *kept)[2000:-2000], rtol=0, atol=1e-5)


def test_a_band_outside_a_radio_recording_is_refused():
    with pytest.raises(td.InputError, match="runs from 432950000 to 433050000 Hz"):
        td.butterworth(radio(433e6, 0), 15e3, 25e3)


@pytest.mark.parametrize("name", ["welch", "spectrogram", "csd"])
def test_the_carrier_is_not_removed(name):
    inputs = [radio(433e6, 0)] * (2 if name == "csd" else 1)
    power = getattr(td, name)(*inputs, scaling="spectrum").sel(frequency=433e6)
    np.testing.assert_allclose(power, 1, rtol=1e-13)


@pytest.mark.parametrize("settings", [{"count": 2}, {"prominence": 3}], ids=str)
def test_equal_tops_of_one_peak_count_once(settings):
    peaks = td.find_peaks([0, 3, 7, 6, 7, 7, 6, 7, 1, 0, 4, 0], **settings)
    assert np.asarray(peaks.height).tolist() == np.asarray(peaks.prominence).tolist() == [7, 4]


def test_resample_does_not_alias():
    time = np.arange(48_000) / 48_000
    result = td.resample(
        sampled(np.sin(2 * np.pi * 1000 * time) + np.sin(2 * np.pi * 6000 * time), 48_000), fs=8000
    )
    levels = td.spectrum(result)
    assert float(levels.sel(frequency=1000)) == pytest.approx(1, abs=2e-3)
    assert float(levels.sel(frequency=2000)) < 1e-3


def test_resample_puts_gaps_on_an_even_grid():
    times = np.delete(np.arange(100) / 10, [20, 21, 22, 70])
    gapped = td.tensor(np.sin(times), [td.Axis("time", coords=times, unit="s")])
    with pytest.warns(UserWarning, match="4 more samples than the 96"):
        even = td.resample(gapped)
    assert even.axes[0].step == pytest.approx(0.1)
    assert_equal_to_rounding(even, np.interp(np.arange(100) / 10, times, np.sin(times)))
    for settings in [{"fs": 5}, {"num": 50}]:
        with pytest.warns(UserWarning, match="bridge the gaps"):
            assert_equal_to_rounding(
                td.resample(gapped, **settings), np.asarray(td.resample(even, **settings))
            )


def test_interp_takes_coordinates_an_axis_or_a_step():
    known, values, wanted = [9.0, 4, 1, 0], np.array([[1, 2j, 3, 4], [5, 6, 7, 8]]), [0.5, 4, 7]
    x = td.tensor(values, ["run", td.Axis("frequency", coords=known, unit="kHz")])
    expected = [np.interp(wanted, known[::-1], row[::-1]) for row in values]
    hertz = td.Axis("frequency", coords=1000 * np.array(wanted), unit="Hz")
    ws = td.Workspace()
    for onto in [
        wanted,
        td.tensor(wanted),
        hertz,
        td.tensor(np.ones((5, 3)), ["other", hertz]),
        ws.add(td.tensor(wanted, [hertz])),
    ]:
        for source in (x, ws.add(x)):
            assert_equal_to_rounding(td.interp(source, onto), expected)
    assert td.interp(x, hertz).axes[1] == hertz
    with pytest.warns(UserWarning, match="1 of the 2 new coordinates lie outside"):
        np.testing.assert_array_equal(td.interp(x[1], [-1, 9]), [np.nan, 5])
    assert np.asarray(td.interp(x[1], [-1, 10], outside="hold")).tolist() == [8, 5]


def test_find_peaks_agrees_with_scipy():
    generator = np.random.default_rng(2)
    for trial in range(200):
        x = generator.standard_normal(generator.integers(1, 300)).cumsum()
        conditions = {"height": x.mean(), "prominence": 0.8, "distance": 7}
        conditions = {name: value for name, value in conditions.items() if generator.random() < 0.5}
        if trial % 2 and "distance" not in conditions:
            x = x.round()  # Flat tops and equal heights.
        places = signal.find_peaks(x, **conditions)[0]
        peaks = td.find_peaks(x, **conditions)
        np.testing.assert_allclose(np.asarray(peaks.position), places, atol=0.5, rtol=0)
        np.testing.assert_array_equal(np.asarray(peaks.height), x[places])
        np.testing.assert_array_equal(np.asarray(peaks.prominence), signal.peak_prominences(x, places)[0])


@pytest.mark.parametrize("frequency", [100, 100.13, 100.37, 100.5, 100.81])
def test_a_peak_lies_between_the_bins(frequency):
    tone = sampled(np.sin(2 * np.pi * frequency * np.arange(1000) / 1000), 1000)
    for levels in [td.spectrum(tone), td.spectrum(tone, scaling="power"), td.db(td.spectrum(tone))]:
        position = td.find_peaks(levels, count=1).position
        assert (float(position[0]), position.unit) == (pytest.approx(frequency, abs=0.02), "Hz")


def test_peaks_of_several_lines_as_steps():
    ws = td.Workspace()
    lines = td.tensor([[0, 0], [3, 1], [0, 0], [2, 0], [0, 0]], [td.Axis("time", 10, 2, "s"), "channel"], "V")
    peaks = td.find_peaks(ws.add(lines))
    doubled = 2 * peaks.height
    np.testing.assert_array_equal(np.asarray(peaks.position), [[12, 12], [16, np.nan]])
    peaks.set(height=2.5)
    np.testing.assert_array_equal(np.asarray(doubled), [[6, np.nan]])
    assert (doubled.shape, doubled.unit, peaks.set(height=9).prominence.shape) == ((1, 2), "V", (0, 2))


@pytest.mark.parametrize(
    "name",
    [
        "welch",
        "spectrum",
        "spectrogram",
        "stft",
        "csd",
        "coherence",
        "transfer_function",
        "hilbert",
        "envelope",
        "detrend",
        "unwrap",
        "convolve",
        "correlate",
        "butterworth",
        "resample",
        "find_peaks",
    ],
)
def test_nan_is_counted_and_an_empty_batch_is_no_error(name):
    paired = name in ("csd", "coherence", "transfer_function", "convolve", "correlate")
    clean = np.random.default_rng(3).standard_normal(256)
    spoiled = np.where(np.arange(256) % 100 == 50, np.nan, clean)
    settings = {"high": 0.1} if name == "butterworth" else {}
    with pytest.warns(UserWarning, match="3 of the (256|512) samples are NaN"):
        getattr(td, name)(*[clean] * paired, spoiled, **settings)
    result = getattr(td, name)(*[np.empty((0, 256))] * (1 + paired), **settings)
    assert (result.height if name == "find_peaks" else result).shape[0] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: td.butterworth(x, high=500), "500 Hz is not below the Nyquist frequency of 500 Hz"),
        (lambda x: td.butterworth(x, 30, 20), "30 must be below high, which is 20"),
        (lambda x: td.butterworth(x), "give low, high or both"),
        (lambda x: td.butterworth(x[:15], 20), "more than 15 samples"),
        (lambda x: td.csd(x, x[::2]), "different rates, 1000 Hz and 500 Hz"),
        (lambda x: td.correlate(x, x[::2]), "different rates, 1000 Hz and 500 Hz"),
        (lambda x: td.coherence(x, x[:90]), "100 and 90 samples"),
        (lambda x: td.spectrogram(x, nperseg=101), "101 is longer than the 100"),
        (lambda x: td.stft(x, nperseg=10, noverlap=10), "10 must be less than the segment of 10"),
        (lambda x: td.spectrum(x, np.ones(7)), "7 weights, and a segment has 100"),
        (lambda x: td.istft(td.stft(x, nperseg=10, noverlap=0)), "no weight"),
        (lambda x: td.istft(td.stft(x)[1:]), "do not fit"),
        (lambda x: td.istft(td.stft(x)[:, ::2]), "not 4 samples apart"),
        (lambda x: td.istft(td.spectrogram(x)), "complex"),
        (lambda x: td.hilbert(1j * x), "real input"),
        (lambda x: td.resample(np.ones(9), fs=3), "calibrate"),
        (lambda x: td.resample(x, 1 << 45), "of memory"),
        (lambda x: td.interp(x, td.spectrum(x)), "in Hz, and that of the input in s"),
        (lambda x: td.find_peaks(abs(td.fft(x))), "fftshift"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gives_the_numbers(call, message):
    with pytest.raises(td.InputError, match=message):
        call(sampled(np.ones(100), 1000))


def test_the_bearing_fault_shows_in_the_envelope_spectrum(data):
    vibration = sampled(io.loadmat(data / "bearing/cwru_105_inner_race.mat")["X105_DE_time"], 12_000)
    ringing = td.butterworth(vibration, 2000, 5000)
    lines = td.spectrum(abs(td.hilbert(ringing)), detrend="constant")
    assert float(td.find_peaks(lines, count=1).position[0, 0]) == pytest.approx(162, abs=1)
