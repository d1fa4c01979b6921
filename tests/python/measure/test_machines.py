import numpy as np
import pytest

import tensordesk as td
from helpers import recording, sine

RATE = 12_000
TIME = np.arange(5 * RATE) / RATE
TURNS = 10 * TIME + 3 * TIME**2  # From 600 to 2400 rpm.
RPM = 600 + 360 * TIME
SPEED = recording(RPM, RATE, "rpm")
ORDERS = {1: 1, 0.5: 0.5, 4: 2**0.5, 6: 2}
RUN_UP = recording(sum(size * np.cos(2 * np.pi * order * TURNS) for order, size in ORDERS.items()), RATE, "g")


def pulses(per_revolution=1):
    return 5.0 * ((per_revolution * TURNS + 0.7) % 1 < 0.2)


@pytest.mark.parametrize("per_revolution", [1, 3, 30])
@pytest.mark.parametrize("fault", ["", "missed", "doubled", "bounced"])
def test_speed_survives_a_faulty_pulse(per_revolution, fault):
    train, count = pulses(per_revolution), per_revolution * TURNS + 0.7
    if fault == "missed":
        train[count // 1 == 40] = 0
    if fault == "doubled":
        train[abs(count - 40.6) < 0.1] = 5
    if fault == "bounced":
        train[abs(count - 40.1) < 0.03] = 0
    speed = td.tachometer(recording(train, RATE), per_revolution)
    np.testing.assert_allclose(speed, RPM, rtol=0.008)
    assert (speed.unit, speed.axes, speed.attrs["mended_pulses"]) == ("rpm", SPEED.axes, bool(fault))


@pytest.mark.parametrize(
    "train",
    [
        RPM * pulses(),
        RPM * np.sin(2 * np.pi * (TURNS + 0.7)),
        np.where(np.arange(TIME.size) == 33_333, 12, pulses()),
        np.where(abs(TIME - 2) < 0.15, np.nan, pulses()),
    ],
    ids=["growing pulses", "growing sine", "spike", "gap"],
)
def test_speed_from_pickups_as_they_are(train):
    np.testing.assert_allclose(
        td.tachometer(recording(train, RATE))[RATE // 2 :], RPM[RATE // 2 :], rtol=0.01
    )


@pytest.mark.parametrize(
    "rpm", [np.maximum(3000 - 800 * TIME, 0), np.maximum(800 * (TIME - 1), 0), 3000 * np.exp(-TIME / 1.5)]
)
def test_orders_are_tracked_to_and_from_a_standstill(rpm):
    turns = np.cumsum(rpm / 60) / RATE + 0.5
    x = recording(2**0.5 * np.sin(2 * np.pi * turns), RATE)
    noisy = rpm + np.random.default_rng(1).normal(0, 2, TIME.size)
    for speed in (td.tachometer(recording(turns % 1 < 0.1, RATE)), recording(noisy, RATE, "rpm")):
        np.testing.assert_allclose(td.order_track(x, speed, [1]), 1, rtol=0.01)


def test_noise_on_a_slow_edge_is_no_pulse():
    noisy = np.sin(2 * np.pi * (TURNS + 0.7)) + np.random.default_rng(1).normal(0, 0.1, TIME.size)
    speed = td.tachometer(recording(noisy, RATE))
    assert speed.attrs["mended_pulses"] == 0
    assert np.mean(np.asarray(speed) / RPM) == pytest.approx(1, abs=0.002)


def test_a_shaft_without_pulses_stands():
    train = np.concatenate([np.zeros(RATE), sine(20, 2, RATE), np.zeros(RATE), sine(30, 2, RATE)]) > 0.5
    speed = td.tachometer(recording(train, RATE))
    assert [float(speed.sel(time=each)) for each in (0.2, 2, 3.5, 5)] == pytest.approx([0, 1200, 0, 1800])
    with pytest.raises(td.InputError, match="stands at"):
        td.by_angle(speed, speed)


@pytest.mark.parametrize(
    "speed", [SPEED, RPM, SPEED[::1199], td.convert(SPEED, "rad/s"), td.tachometer(recording(pulses(), RATE))]
)
def test_the_tracks_of_a_run_up_are_level(speed):
    tracks = td.order_track(RUN_UP, speed, list(ORDERS))
    np.testing.assert_allclose(np.asarray(tracks).T / [0.7071, 0.3536, 1, 1.4142], 1, rtol=0.005)
    assert (tracks.unit, [axis.name for axis in tracks.axes], tracks.axes[1].unit) == (
        "g",
        ["order", "time"],
        "s",
    )


def test_a_resonance_shows_at_its_speed():
    x = recording(np.exp(-(((RPM - 1500) / 300) ** 2)) * np.cos(4 * np.pi * TURNS), RATE, "Pa")
    track = td.order_track(x, SPEED, [2], "speed")
    levels = td.order_map(x, SPEED)
    for each in (track[0], levels.sel(order=2)):
        assert (each.axes[0].name, each.axes[0].unit) == ("speed", "rpm")
        expected = np.exp(-(((each.axes[0].coords - 1500) / 300) ** 2)) / 2**0.5
        np.testing.assert_allclose(each, expected, atol=0.005)
    assert float(td.max(levels.sel(order=slice(3, 64)))) < 1e-3


def test_by_angle_gives_the_angle_and_spectra_along_order():
    angular = td.by_angle(RUN_UP, SPEED)
    turns = angular.axes[0].coords
    expected = sum(size * np.cos(2 * np.pi * order * turns) for order, size in ORDERS.items())
    np.testing.assert_allclose(np.asarray(angular)[50:-50], expected[50:-50], atol=2e-4)
    assert (angular.axes[0].name, angular.axes[0].unit) == ("angle", "rev")
    assert {each(angular).axes[0].name for each in (td.welch, td.spectrum, td.rfft)} == {"order"}
    assert float(td.band_power(td.welch(angular), 5, 7)) == pytest.approx(2, rel=1e-3)


def test_high_orders_do_not_alias():
    x = recording(np.cos(2 * np.pi * 60 * TURNS), RATE)
    assert float(td.rms(td.by_angle(x, SPEED, max_order=20)[30:-30])) < 1e-4
    track = np.asarray(td.order_track(x, SPEED, 200))[0]
    assert (np.isnan(track[0]), np.isnan(track[-1])) == (False, True)


def test_the_synchronous_average_keeps_whole_orders():
    noise = np.random.default_rng(1).normal(0, 0.1, TIME.size)
    average = td.synchronous_average(RUN_UP + noise, SPEED, 10)
    turns = average.axes[0].coords
    expected = sum(ORDERS[order] * np.cos(2 * np.pi * order * turns) for order in (1, 4, 6))
    np.testing.assert_allclose(average, expected, atol=0.015)
    assert (turns[-1] + turns[1], average.attrs["averages"]) == (1, 125)


def test_a_long_run_streams(tmp_path):
    values = np.sin(np.arange(1_200_000) / 50)[:, None] * [1, 2]
    np.save(tmp_path / "x.npy", values)
    lazy = td.open(tmp_path / "x.npy", fs=RATE, unit="g")
    whole = td.tensor(values, list(lazy.axes), "g")
    ours, expected = (td.by_angle(x, td.tachometer(x[:, 0]), 5) for x in (lazy, whole))
    assert "read as it is needed" in repr(ours)
    np.testing.assert_allclose(ours, expected, atol=1e-9)


def test_the_envelope_spectrum_reads_the_modulation():
    x = recording(3 * (1 + 0.4 * sine(87.3, 2)) * sine(5000, 2) + 20 * sine(30, 2) + 9, unit="g")
    spectrum = td.envelope_spectrum(x, "4 kHz", "6 kHz")
    peak = td.find_peaks(spectrum, count=1)
    assert (float(peak.position[0]), float(peak.height[0])) == pytest.approx((87.3, 1.2), rel=0.01)
    assert (spectrum.unit, spectrum.attrs["low"], spectrum.attrs["high"]) == ("g", 4000, 6000)


def test_spectral_kurtosis_finds_the_band_that_rings():
    since = np.arange(96_000) / 48_000 % (1 / 50)
    knocks = np.exp(-since / 0.0005) * np.sin(2 * np.pi * 13_000 * since)
    spectrum = td.envelope_spectrum(
        recording(knocks + 5 * sine(3000, 2) + np.random.default_rng(1).normal(0, 0.2, 96_000))
    )
    assert spectrum.attrs["low"] < 13_000 < spectrum.attrs["high"]
    assert float(td.find_peaks(spectrum[:600], count=1).position[0]) == pytest.approx(50, abs=0.1)


def test_a_real_inner_race_fault(data):
    x = td.open(data / "bearing/cwru_105_inner_race.mat", "X105_DE_time", fs=12_000)
    spectrum = td.envelope_spectrum(td.squeeze(x))
    assert float(td.find_peaks(spectrum.sel(frequency=slice(80, 300)), count=1).position[0]) == pytest.approx(
        162, abs=1
    )
    faults = td.bearing_faults(spectrum, "1797 rpm", (9, 0.3126, 1.537))
    np.testing.assert_allclose(
        np.asarray(faults.frequency) / (1797 / 60), [3.5848, 5.4152, 2.3567, 0.3983], atol=6e-5
    )
    assert faults.height.axes[0].labels[int(td.argmax(faults.over_floor))] == "inner race"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: td.tachometer(recording(np.random.default_rng(1).random(9999))), "no regular train"),
        (lambda: td.tachometer(recording(np.zeros(999))), "no regular train"),
        (lambda: td.by_angle(RUN_UP, RUN_UP), "must be in rpm"),
        (lambda: td.by_angle(RUN_UP, 0), "does not turn"),
        (lambda: td.by_angle(RUN_UP[:9000], SPEED[20_000:]), "no speed for the time"),
        (lambda: td.order_track(RUN_UP[:3000], SPEED, 1), "makes only 2.69"),
        (lambda: td.order_track(RUN_UP, SPEED, 900), "too high"),
        (lambda: td.envelope_spectrum(RUN_UP, 100), "both edges"),
        (lambda: td.bearing_faults(td.welch(RUN_UP), 1797, (9, 2, 1)), "pitch diameter"),
    ],
)
def test_what_cannot_be_measured_gives_no_number(call, message):
    with pytest.raises(td.InputError, match=message):
        call()
