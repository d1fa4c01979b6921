"""Against IEC 61672-1:2013 and IEC 61260-1:2014."""

import numpy as np
import pytest

import tensordesk as td
from helpers import recording, sine

# Table 3 of the first, by the number of the third octave from 1 kHz.
WEIGHTS = {
    -17: (-50.5, -6.2),
    -15: (-39.4, -3.0),
    -10: (-19.1, -0.3),
    0: (0, 0),
    10: (-2.5, -4.4),
    12: (-6.6, -8.5),
}


def decibels(power):
    return 10 * np.log10(np.asarray(power))


@pytest.mark.parametrize("rate", [44_100, 48_000])
@pytest.mark.parametrize("band", WEIGHTS)
def test_the_weights_of_a_waveform_a_spectrum_and_bands(band, rate):
    x = recording(2**0.5 * sine(1000 * 10 ** (band / 10), 10, rate), rate, "Pa")
    for curve, expected in zip("ACZ", (*WEIGHTS[band], 0), strict=True):
        levels = [
            decibels(td.rms(td.weight(x, curve)) ** 2),
            decibels(td.band_power(td.weight(td.spectrum(x), curve))),
            decibels(td.band_power(td.weight(td.db(td.spectrum(x)), curve))),
            decibels(td.sum(td.octaves(x, weighting=curve))),
            float(td.sound_level(x, curve, None)) - 93.979,
        ]
        assert levels == pytest.approx([expected] * 5, abs=0.06)


@pytest.mark.parametrize(
    ("speed", "seconds", "expected"), [("fast", 0.2, -0.98), ("fast", 0.002, -17.99), ("slow", 0.2, -7.42)]
)
def test_tone_bursts_of_table_4(speed, seconds, expected):
    burst = np.concatenate([np.zeros(9600), sine(4000, seconds), np.zeros(48_000)])
    level = td.sound_level(recording(burst, unit="Pa"), speed=speed)
    steady = float(td.sound_level(recording(sine(4000), unit="Pa"), speed=None))
    assert float(td.max(level)) - steady == pytest.approx(expected, abs=0.05)
    assert (level.unit, level.axes[0].step, level.shape) == ("dB re 20 µPa", 1 / 48_000, burst.shape)


def test_one_pascal_in_any_unit_and_as_a_step():
    ws = td.Workspace()
    level = td.sound_level(ws.add(recording(2**0.5 * 1000 * sine(1000), unit="mPa")), speed=None)
    assert float(level) == pytest.approx(93.979, abs=0.001)
    assert level.set(speed="slow").ndim == 1
    assert level.set(speed=None).ndim == 0


def test_nothing_is_weighted_twice():
    x = td.weight(recording(sine(100), unit="Pa"), "A")
    assert float(td.sound_level(x, "A", None)) == pytest.approx(93.979 - 3.01 - 19.14, abs=0.02)
    with pytest.raises(td.InputError, match="A-weighted already"):
        td.octaves(x, weighting="C")
    with pytest.raises(td.InputError, match="weighted"):
        td.sound_level(td.stack([recording(sine(100), unit="Pa"), x]))


def test_the_spread_of_a_level_is_plain_decibels():
    found = td.measure(td.sound_level(recording(sine(100), unit="Pa")))
    assert (found.max.unit, found.peak_to_peak.unit) == ("dB re 20 µPa", "dB")


@pytest.mark.parametrize(("centre", "seconds"), [(1000, 1), (10**1.3, 4.3), (10**3.6, 0.9)])
def test_a_third_octave_is_within_the_class_1_limits_of_table_1(centre, seconds):
    def level(ratio):
        bands = td.octaves(recording(2**0.5 * sine(centre * ratio, seconds)))
        return decibels(bands.sel(frequency=centre))

    assert abs(level(1)) < 0.4
    for ratio, least in [(1.29437, 16.6), (1.88173, 40.5), (3.05365, 60), (5.39195, 70)]:
        assert max(level(ratio), level(1 / ratio)) < -least


def test_bands_have_exact_edges_and_nominal_names():
    inside, outside = ([sine(each, 20)] for each in (892, 890.5))
    bands = td.octaves(recording(np.array([*inside, *outside, sine(1121.3, 20), sine(1122.8, 20)])))
    np.testing.assert_allclose(bands.sel(frequency="1k"), [0.5, 0, 0.5, 0], atol=1e-3)
    np.testing.assert_allclose(bands.axes[1].coords, 10 ** (np.arange(13, 44) / 10))
    assert bands.axes[1].labels[:4] + bands.axes[1].labels[-2:] == ["20", "25", "31.5", "40", "16k", "20k"]
    assert (bands.unit, bands.axes[1].unit) == ("V²", "Hz")


@pytest.mark.parametrize("fraction", [1, 2, 3, 6, 12, 24])
def test_white_noise_fills_bands_by_their_widths(fraction):
    x = recording(np.random.default_rng(1).standard_normal(2**22))
    for source in (x, td.welch(x)):
        bands = td.octaves(source, fraction, low=1000)
        centres, half = bands.axes[0].coords, 10 ** (0.15 / fraction)
        np.testing.assert_allclose(bands, centres * (half - 1 / half) / 24_000, rtol=0.08)
        assert np.allclose(
            (np.log10(centres / 1000) * fraction / 0.3 + 0.25) % 1, 0.25 if fraction % 2 else 0.75
        )


def test_a_calibrator_gives_pascals():
    gains = np.array([[0.2], [0.5]])
    tone = recording(gains * sine(1000.4) + 0.01 + 1e-3 * np.random.default_rng(1).standard_normal(48_000))
    pressure = td.calibrate_sound(recording(100 * gains * sine(1000, 2, 8000), 8000, "mV"), tone)
    assert pressure.unit == "Pa"
    np.testing.assert_allclose(td.sound_level(pressure, speed=None), 74, atol=0.01)
    np.testing.assert_allclose(np.asarray(td.octaves(pressure, level=True)).max(1), 74, atol=0.01)


def test_a_long_recording_streams(tmp_path):
    values = np.random.default_rng(1).standard_normal(2_200_000)
    np.save(tmp_path / "x.npy", values)
    lazy = td.open(tmp_path / "x.npy", fs=8000, unit="Pa")
    assert "read as it is needed" in repr(td.sound_level(lazy))
    for call in (td.sound_level, td.weight, lambda x: td.octaves(x, level=True)):
        np.testing.assert_allclose(call(lazy), call(recording(values, 8000, "Pa")), atol=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: td.sound_level(recording(sine(1000))), "needs a pressure, and the input is in V"),
        (lambda: td.octaves(recording(sine(1000)), level=True), "needs a pressure"),
        (lambda: td.octaves(recording(sine(1000, 0.2))), "too short for the band at 20 Hz"),
        (lambda: td.octaves(recording(sine(1000)), 24, low=20), "too short"),
        (lambda: td.octaves(recording(sine(1000)), high=25_000), "only 24000 Hz"),
        (lambda: td.weight(sine(1000)), "axis of time"),
        (lambda: td.calibrate_sound(sine(9), np.random.default_rng(1).random(9999)), "no tone"),
    ],
)
def test_what_cannot_be_measured_gives_no_number(call, message):
    with pytest.raises(td.InputError, match=message):
        call()
