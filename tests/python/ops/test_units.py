"""Conversion, the units of columns, and parameters that are typed with a unit."""

import numpy as np
import pint
import pytest
from scipy import constants

import tensordesk as td
from helpers import assert_equal_to_rounding

NOISE = np.random.default_rng(1).standard_normal(4000)
SIGNAL = td.tensor(NOISE, [td.Axis("time", step=0.5, unit="ms")], "V")


def amount(value, unit):
    return td.tensor(float(value), unit=unit)


def stated(tensor):
    return pytest.approx(np.asarray(tensor).tolist(), rel=1e-13), tensor.unit


@pytest.mark.parametrize(
    ("value", "given", "expected", "wanted"),
    [
        (60, "rpm", 1, "Hz"),
        (2 * np.pi, "rad/s", 1, "Hz"),
        (60, "rpm", 2 * np.pi, "rad/s"),
        (20, "°C", 293.15, "K"),
        (100, "degC", 212, "°F"),
        (1, "g", constants.g, "m/s²"),
        (1, "g", 1e-3, "kg"),
        (1, "g²/Hz", constants.g**2, "(m/s²)²/Hz"),
        (1, "in/s", 25.4, "mm/s"),
        (1, "ips", 1000, "mil/s"),
        (1, "psi", constants.psi / 1e5, "bar"),
        (1, "keV", 1e3 * constants.eV, "J"),
        (1, "Å", 0.1, "nm"),
        (1, "cm⁻¹", 100, "1/m"),
        (5, "%", 0.05, ""),
        (30, "dBm", 1, "W"),
        (1, "W", 30, "dBm"),
        (0, "dBW", 30, "dBm"),
        (-20, "dBFS", 0.1, "FS"),
        (1, "Volt", 1000, "mV"),
        (1, "second", 1000, "ms"),
        (1, "m s-1", 3.6, "km/h"),
        (1, "m/s^2", 100, "Gal"),
        (1, "um", 1000, "nm"),
        (1, "V/sqrt(Hz)", 1e9, "nV/√Hz"),
        (1, "1/cm", 0.1, "mm^-1"),
        (1, "mV/(arb. units)", 1e-3, "V/(arb. units)"),
        (1, "V rms", 1000, "mV rms"),
        (1, "N·m·rpm", 2 * np.pi / 60, "W"),
    ],
)
def test_a_value_is_converted_and_keeps_the_spelling(value, given, expected, wanted):
    assert amount(value, given).unit == given
    assert stated(td.convert(amount(value, given), wanted)) == (expected, wanted)
    assert stated(td.convert(amount(expected, wanted), given)) == (pytest.approx(value, abs=1e-12), given)


def test_plain_units_agree_with_pint():
    registry = pint.UnitRegistry()
    for family in [
        "m km mm inch ft mile angstrom micron",
        "s ms min hour day week year",
        "N kN lbf kgf",
        "Pa hPa kPa bar mbar psi atm torr mmHg",
        "J kJ eV MeV Wh kWh cal kcal N*m",
        "W mW hp V*A J/s",
        "L mL m**3 cm**3",
        "ohm kiloohm V/A",
        "T mT Wb/m**2",
        "kg gram mg lb",
        "mph knot m/s ft/min",
    ]:
        first, *others = family.split()
        for other in others:
            expected = registry.Quantity(1, other).to(first).magnitude
            assert float(td.convert(amount(1, other), first)) == pytest.approx(expected, rel=1e-9), other


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: td.convert(amount(1, "V"), "A"), '"V" and "A" differ in dimension'),
        (lambda: td.convert(amount(1, "arb. units"), "V"), '"arb. units" is no unit that can be converted'),
        (lambda: td.convert(np.ones(3), "V"), "with_unit sets one"),
        (lambda: td.convert(SIGNAL, "Hz", axis="time"), "differ in dimension"),
        (lambda: amount(1, "m") < amount(1, "s"), "differ in dimension"),
        (lambda: amount(1, "dBm") + amount(1, "mW"), "differ"),
        (lambda: td.filter(SIGNAL, "3 V"), "low: .*differ in dimension"),
        (lambda: td.filter(SIGNAL, "1,5 Hz"), "low: expected a number"),
        (lambda: td.filter(NOISE, "3 Hz"), "the axis has no unit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_converted_is_refused(call, message):
    with pytest.raises(td.InputError, match=message):
        call()


def test_sums_comparisons_and_joins_convert():
    volt, half = td.tensor([1], unit="V"), td.tensor([500], unit="mV")
    assert stated(volt + half) == ([1.5], "V")
    assert stated(half - volt) == ([-500], "mV")
    assert stated(td.maximum(volt, half)) == ([1], "V")
    assert stated(td.concatenate([volt, half])) == ([1, 0.5], "V")
    assert stated(td.where([False], volt, half)) == ([0.5], "V")
    assert stated(td.clip(volt, None, "200 mV")) == ([0.2], "V")
    assert stated(volt + "250 mV") == ([1.25], "V")
    assert np.asarray(volt > half).all()
    assert np.asarray(volt == 2 * half).all()
    assert (amount(2, "Hz") * amount(3, "s")).unit == ""
    assert stated(amount(10, "dBm") - amount(-30, "dBW")) == (10, "dB")
    assert stated(amount(10, "dBm") + amount(3, "dB")) == (13, "dBm")


def test_a_difference_of_temperatures_has_no_zero():
    warm, cold = amount(30, "°C"), amount(10, "°C")
    swing = td.tensor([0.0, 40], unit="°C")
    for difference in (
        warm - cold,
        td.std(swing),
        warm - amount(283.15, "K"),
        td.detrend(swing, type="constant")[1],
    ):
        assert stated(td.convert(difference, "K")) == (20, "K")
    assert stated(td.convert(td.mean(swing), "K")) == (293.15, "K")
    assert stated(td.convert(cold + (warm - cold), "K")) == (303.15, "K")
    assert stated(cold + amount(5, "K")) == (15, "°C")
    assert bool(warm > amount(300, "K"))
    wave = td.tensor(20 + 3 * np.sin(np.arange(64) * np.pi / 4), [td.Axis("time", unit="s")], "°C")
    assert float(td.max(td.convert(td.spectrum(wave, detrend="constant"), "K"))) == pytest.approx(3)


def test_a_pascal_is_94_decibels():
    for pressure in (amount(1, "Pa"), amount(1000, "mPa"), amount(1, "Pa²"), amount(1, "Pa rms")):
        assert float(td.db(pressure, ref="20 µPa")) == pytest.approx(93.979, abs=5e-4)
    assert stated(td.convert(td.db(amount(1, "Pa"), ref="20 uPa"), "Pa")) == (1, "Pa")


def test_an_axis_is_converted():
    seconds = td.convert(SIGNAL, "s", axis="time")
    assert (seconds.axes[0].step, seconds.axes[0].unit, seconds.unit) == (0.0005, "s", "V")
    spectrum = td.welch(SIGNAL)
    speeds = td.convert(spectrum, "rpm", axis="frequency")
    assert_equal_to_rounding(speeds.axes[0].coords, 60 * spectrum.axes[0].coords)
    assert speeds.attrs["resolution"] == pytest.approx(60 * spectrum.attrs["resolution"])
    assert (np.asarray(speeds).tolist(), speeds.unit) == (np.asarray(spectrum).tolist(), "V²/Hz")
    back = td.irfft(td.convert(td.rfft(SIGNAL), "kHz", axis="frequency"))
    assert back.axes == SIGNAL.axes
    assert_equal_to_rounding(back, NOISE)
    uneven = td.tensor([1, 2, 3], [td.Axis("temperature", coords=[0, 10, 100], unit="°C")])
    assert td.convert(uneven, "°F", axis=0).axes[0].coords == pytest.approx([32, 50, 212], rel=1e-15)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text(
        "time (s),a (V),b (mV),c (A)\n0,1,500,2\n1,3,1500,4\n2,1,500,2\n3,3,1500,4\n"
    )
    return td.open(tmp_path / "t.csv")


def test_columns_keep_their_own_units(table, tmp_path):
    assert (table.unit, table.axes[1].units) == ("", ["V", "mV", "A"])
    assert stated(table[0, 1]) == (500, "mV")
    assert stated(td.mean(table, axis="time")[2]) == (3, "A")
    assert td.welch(table).axes[1].units == ["V²/Hz", "mV²/Hz", "A²/Hz"]
    assert (table * amount(1, "s")).axes[1].units == ["V·s", "mV·s", "s·A"]
    assert td.gather(table, [2, 0], 1).axes[1].units == ["A", "V"]
    assert stated(td.sum(table[0, :2])) == (1.5, "V")
    assert stated(td.max(table[:2, 1::-1], axis=1)) == ([1000, 3000], "mV")
    assert stated(td.convert(table[0, :2], "mV")) == ([1000, 500], "mV")
    assert stated(table[0, :2] + amount(1, "V")) == ([2, 1.5], "V")
    for call in (
        td.sum,
        lambda x: td.mean(x, axis=1),
        lambda x: td.cumsum(x, axis=1),
        lambda x: td.convert(x, "V"),
    ):
        with pytest.raises(td.InputError, match="differ in dimension"):
            call(table)
    for name in ("t.npz", "t.h5", "again.csv"):
        for data in (table, td.welch(table)):
            td.save(tmp_path / name, data)
            assert td.open(tmp_path / name).axes[1].units == data.axes[1].units


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (lambda x: td.filter(x, "0.1 kHz", "18000 rpm"), lambda x: td.filter(x, 100, 300)),
        (
            lambda x: td.welch(x, nperseg="0.1 s", noverlap="25ms"),
            lambda x: td.welch(x, nperseg=200, noverlap=50),
        ),
        (lambda x: td.rfft(x, "1 s"), lambda x: td.rfft(x, 2000)),
        (lambda x: td.smooth(x, "2.5 ms"), lambda x: td.smooth(x, 5)),
        (lambda x: td.rolling(x, "rms", "50 ms", "10 ms"), lambda x: td.rolling(x, "rms", 100, 20)),
        (lambda x: td.resample(x, fs="0.5 kHz"), lambda x: td.resample(x, fs=500)),
        (lambda x: x.sel(time=slice("0.01 s", "20 ms")), lambda x: x[20:40]),
        (lambda x: x.sel(time="1 s"), lambda x: x[2000]),
        (
            lambda x: td.find_peaks(x, "2500 mV", distance="5 ms").position,
            lambda x: td.find_peaks(x, 2.5, distance=10).position,
        ),
        (lambda x: td.welch(np.asarray(x), fs="2 kHz"), lambda x: td.welch(np.asarray(x), fs=2000)),
        (
            lambda x: td.tone("1 kHz", duration="10 ms", fs="8 kHz"),
            lambda x: td.tone(1000, duration=0.01, fs=8000),
        ),
        (lambda x: td.calibrate(x, step="2 µm"), lambda x: td.calibrate(x, step=2, unit="µm")),
    ],
)
def test_a_parameter_takes_text(typed, plain):
    found, expected = typed(SIGNAL), plain(SIGNAL)
    assert (found.axes, found.unit) == (expected.axes, expected.unit)
    assert_equal_to_rounding(found, np.asarray(expected))


def test_a_step_keeps_the_text_and_follows_another_rate(tmp_path):
    np.save(tmp_path / "x.npy", NOISE)
    ws = td.Workspace()
    source = ws.open(tmp_path / "x.npy", fs="2 kHz")
    trend = td.rolling(source, "rms", "100 ms", name="trend")
    ws.plot(trend, x_range=("100 ms", "1 s"))
    assert trend.shape == (20,)
    source.set(fs=1000)
    ws.save(tmp_path / "w.tdesk")
    again = td.Workspace.load(tmp_path / "w.tdesk")["trend"]
    assert (again.params["width"], again.shape) == ("100 ms", (40,))
