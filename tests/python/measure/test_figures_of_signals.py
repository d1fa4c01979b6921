"""Statistics, band power, bandwidth, distortion and limits."""

import numpy as np
import pytest
from scipy import stats

import tensordesk as td
from helpers import recording, sine

RATE = 48_000
RANDOM = np.random.default_rng(1)
NOISE = RANDOM.standard_normal(2**20 + 2**19)


def test_the_statistics_of_a_sine_and_of_noise():
    tone = td.measure(recording(3 * sine(100) + 1, unit="°C"))
    assert [float(each) for each in tone[:6]] == pytest.approx([1, 5.5**0.5, 4.5**0.5, -2, 4, 6])
    assert float(td.convert(tone.peak_to_peak, "K")) == pytest.approx(6)
    tone = td.measure(recording(sine(100)))
    assert (float(tone.kurtosis), float(tone.crest_factor)) == pytest.approx((1.5, 2**0.5))
    assert [each.unit for each in tone] == ["V"] * 6 + [""] * 3
    assert float(td.measure(NOISE).kurtosis) == pytest.approx(3, abs=4 * (24 / NOISE.size) ** 0.5)


def test_statistics_stream_beside_an_offset_and_leave_out_gaps(tmp_path):
    values = np.stack([1e8 + NOISE**2, 1e200 * NOISE], 1)
    values[5:900_000:7, 0] = np.nan
    np.save(tmp_path / "x.npy", values)
    with pytest.warns(UserWarning, match="left out"):
        found = td.measure(td.open(tmp_path / "x.npy", fs=RATE))
    plain = [values[np.isfinite(values[:, 0]), 0] - 1e8, NOISE]
    np.testing.assert_allclose(found.skewness, [stats.skew(each) for each in plain], rtol=1e-8)
    np.testing.assert_allclose(
        found.kurtosis, [stats.kurtosis(each, fisher=False) for each in plain], rtol=1e-8
    )


def test_columns_keep_their_units():
    columns = td.Axis("channel", labels=["a", "b"], units=["V", "g"])
    x = td.tensor(np.stack([sine(1000), 2 * sine(1000)], 1), [td.Axis("time", 0, 1 / RATE, "s"), columns])
    for power in (td.band_power(x), td.band_power(td.welch(x))):
        assert (power.sel(channel="b").unit, float(power.sel(channel="b"))) == (
            "g²",
            pytest.approx(2, rel=1e-3),
        )
    assert td.measure(x).rms.sel(channel="b").unit == td.distortion(x).amplitude.sel(channel="b").unit == "g"
    assert td.measure(x).kurtosis.sel(channel="b").unit == ""


@pytest.mark.parametrize("axis", [None, 0, 1, (0, 2)])
def test_quantiles_are_numpys(axis):
    x = RANDOM.integers(-50, 50, (3, 700, 4)) / 7
    x[0, 3, 1] = np.nan
    for ours, theirs in [(False, np.quantile), (True, np.nanquantile)]:
        np.testing.assert_allclose(
            td.quantile(x, [0, 0.37, 1], axis, skipna=ours), theirs(x, [0, 0.37, 1], axis), atol=1e-14
        )
    np.testing.assert_allclose(td.median(x, axis, skipna=True), np.nanmedian(x, axis), atol=1e-14)
    assert float(td.quantile(td.tensor(4.0), 0.3)) == 4
    assert (td.var(recording(NOISE)).unit, td.median(recording(NOISE)).unit) == ("V²", "V")


SPECTRA = [
    lambda x: x,
    td.welch,
    lambda x: td.db(td.welch(x)),
    lambda x: td.sqrt(td.welch(x)),
    lambda x: td.convert(td.welch(x), "kHz", "frequency"),
    lambda x: td.welch(x, window="flattop", scaling="spectrum", nfft=20_000),
    lambda x: td.multitaper(x),
    lambda x: td.db(td.spectrum(x)),
    lambda x: td.spectrum(x) ** 2,
    *(
        lambda x, scaling=scaling, window=window: td.spectrum(x, window, scaling)
        for scaling in ("amplitude", "rms", "power", "density")
        for window in ("hann", "blackmanharris")
    ),
]


@pytest.mark.parametrize("spectrum", SPECTRA)
def test_band_power_is_one_answer(spectrum):
    power = td.band_power(spectrum(recording(3 * sine(1000.3) + 100 * sine(5000.7) + 7)), "800 Hz", "1.2 kHz")
    assert (float(power), power.unit) == (pytest.approx(4.5, rel=2e-3), "V²")


def test_band_power_counts_a_burst_wherever_it_lies():
    for start in (0, 20_000, 46_000):
        x = np.zeros(RATE)
        x[start : start + 2000] = sine(1000)[:2000]
        assert float(td.band_power(recording(x), 100, 3000)) == pytest.approx(np.mean(x**2), rel=0.01)


def test_a_loud_burst_does_not_change_a_steady_tone():
    x = recording(sine(5000.3) + 100 * sine(300) * np.exp(-(((np.arange(RATE) - 20_000) / 2000) ** 2)))
    assert float(td.band_power(x, 4000, 6000)) == pytest.approx(0.5, rel=1e-3)
    assert float(td.band_power(x, 100, 1000)) == pytest.approx(
        5000 * 2000 * (np.pi / 2) ** 0.5 / RATE, rel=1e-3
    )


@pytest.mark.parametrize(("length", "start"), [(2 * RATE, 0), (2 * RATE, 480), (3 * 2**20, 3 * 2**19 - 480)])
def test_a_burst_at_an_end_or_a_seam_stays_in_its_band(length, start):
    x = 0.1 * sine(100, 66)[:length]
    x[start : start + 960] += 3 * sine(5000)[:960]
    found = [float(td.band_power(recording(x), *band)) for band in [(50, 200), (3000, 7000)]]
    assert found == pytest.approx([0.005, 4.5 * 960 / length], rel=0.02)


def test_amplitudes_of_a_power_and_whole_octaves_add_up():
    assert float(td.band_power(td.spectrum(recording(sine(100.3), unit="W")))) == pytest.approx(0.5, rel=1e-3)
    bands = td.octaves(recording(NOISE), 1)
    assert float(td.band_power(bands)) == pytest.approx(np.sum(np.asarray(bands)))


def test_radio_samples_are_measured_around_their_carrier():
    frequencies = np.fft.fftfreq(2**18, 1e-6)
    flat = np.fft.ifft(np.exp(2j * np.pi * RANDOM.random(2**18)) * (abs(frequencies + 2e5) < 5e4))
    x = td.tensor(flat, [td.Axis("time", 0, 1e-6, "s")], "V", {"carrier": 433e6})
    for each in (x, td.welch(x), td.spectrum(x)):
        low, high, width = td.occupied_bandwidth(each)
        assert [float(low), float(high), float(width)] == pytest.approx(
            [432.7505e6, 432.8495e6, 99e3], abs=300
        )
        assert float(td.band_power(each, 432.7e6, 432.9e6)) == pytest.approx(
            np.mean(abs(flat) ** 2), rel=0.01
        )
    assert width.unit == "Hz"


def test_a_square_wave_has_its_distortion():
    square = np.tile(np.repeat([1.0, -1.0], 1000), 40)
    assert 100 * float(td.distortion(square, harmonics=1000).thd) == pytest.approx(48.34, abs=0.01)


def test_sixteen_bits_give_98_decibels():
    found = td.distortion(recording(np.round(32767 * sine(997.13, 10))))
    assert float(found.sinad) == pytest.approx(98.09, abs=0.05)
    assert float(found.enob) == pytest.approx(16, abs=0.01)
    assert (float(found.frequency), float(found.amplitude)) == pytest.approx((997.13, 32767), rel=1e-6)
    assert [each.unit for each in found] == ["Hz", "V", "", "dB", "dB", "dB", ""]


@pytest.mark.parametrize("view", [lambda x: x, td.spectrum, lambda x: td.welch(x, window="blackman")])
def test_harmonics_spurs_and_noise_are_told_apart(view):
    x = 2 * sine(1234.5, 4) + 0.02 * sine(3703.5, 4) + 0.002 * sine(5000, 4) + 0.002 * NOISE[: 4 * RATE] + 1
    found = td.distortion(view(recording(x)))
    assert float(found.thd) == pytest.approx(0.01, rel=0.01)
    expected = 10 * np.log10(2 / np.array([6e-6, 2.06e-4, 2e-4]))
    assert [float(found.snr), float(found.sinad), float(found.sfdr)] == pytest.approx(expected, abs=0.1)


def test_sidebands_and_dropouts_count_against_a_tone():
    tone = sine(997.3)
    hum = td.distortion(recording((tone * (1 + 0.02 * sine(50)))[:8192]))
    assert [float(hum.sfdr), float(hum.sinad)] == pytest.approx([40, 37], abs=0.2)
    for start in (2400, 24_000):
        x = tone.copy()
        x[start : start + 48] = 0
        expected = 10 * np.log10(0.5 / np.mean((x - tone) ** 2))
        assert float(td.distortion(recording(x)).sinad) == pytest.approx(expected, abs=0.1)


def test_neither_a_gap_nor_leakage_passes_for_noise():
    x = sine(997.3) + 1e-5 * NOISE[:RATE]
    with pytest.warns(UserWarning, match="leakage"):
        td.distortion(td.spectrum(recording(x), "hamming"))
    x[100:110] = np.nan
    assert float(td.distortion(recording(x)).snr) == pytest.approx(96.99, abs=0.1)


def test_ten_cycles_of_the_mains_will_do():
    assert float(td.distortion(recording(sine(50, 0.2) + 0.03 * sine(150, 0.2))).thd) == pytest.approx(
        0.03, rel=1e-3
    )


def test_a_silent_channel_spoils_no_other():
    with pytest.warns(UserWarning, match="1 of the 2 lines gives NaN"):
        found = td.distortion(np.stack([sine(1000), 0 * sine(1000)])).amplitude
    np.testing.assert_allclose(found, [1, np.nan])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: td.distortion(NOISE), "no tone"),
        (lambda: td.distortion(np.full(999, 0.1)), "no tone"),
        (lambda: td.distortion(sine(3)), "too few cycles"),
        (lambda: td.band_power(recording(NOISE), 100, 30_000), "not within"),
        (lambda: td.band_power(recording(NOISE[:480]), 10, 20), "resolution of 100 Hz"),
        (lambda: td.band_power(abs(td.rfft(recording(NOISE)))), "no scale"),
        (lambda: td.band_power(td.lomb_scargle(recording(NOISE[:99]))), "does not state its window"),
        (lambda: td.band_power(td.welch(recording(NOISE))[::2]), "left out"),
        (lambda: td.multitaper(np.where(NOISE > 3, np.nan, NOISE)), "every segment"),
        (lambda: td.cepstrum(np.where(NOISE > 3, np.nan, NOISE)), "every segment"),
        (lambda: td.occupied_bandwidth(np.zeros(99)), "no power"),
        (lambda: td.check(1.0, 3, 2), "above the max"),
    ],
)
def test_what_cannot_be_measured_gives_no_number(call, message):
    with pytest.raises(td.InputError, match=message):
        call()


def test_limits_take_any_unit_and_nan_fails():
    value, passed = td.check(td.tensor([0.004, 0.005, np.nan], unit="m/s"), max="4.5 mm/s")
    assert (value.unit, np.asarray(passed).tolist()) == ("m/s", [True, False, False])
