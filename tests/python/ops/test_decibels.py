"""The algebra of amplitudes, powers and their ratios."""

from typing import Any

import numpy as np
import pytest

import tensordesk as td
from helpers import assert_equal_to_rounding


def names_for(unit: str) -> dict[str, Any]:
    generator = np.random.default_rng(1)
    x, y = (td.calibrate(td.tensor(generator.uniform(1, 2, 512), unit=unit), fs=100) for _ in range(2))
    h = td.transfer_function(x, y)
    signals = {"x": x, "y": y, "X": td.rfft(x), "Y": td.rfft(y), "window": np.hamming(512)}
    spectra = {"p": td.welch(x), "q": td.welch(y), "c": td.csd(x, y), "h": h, "g": abs(h)}
    scales = {"f": td.coords(h) + 1, "weights": td.tensor(np.linspace(1, 2, 33))}
    return {"td": td, "np": np} | signals | spectra | scales


def assert_level(value: td.Tensor, per_decade: int) -> None:
    expected = per_decade * np.log10(abs(np.asarray(value)))
    assert_equal_to_rounding(td.db(value), expected)
    if value.ndim == 1:
        assert_equal_to_rounding(np.ravel(td.plot(abs(value), y_scale="db").data), expected)


POWERS = """
    x*x; x**2; td.multiply(x, x); x*y; x@x; X*td.conj(X); abs(X)*abs(X); td.mean(x*x); td.rms(x)**2; 1/p
    2*p; p+q; g*p; p*g; g*g*p; g*(g*p); p*g**2; p/g**2; p*f; f**2*p; p/f**4; p*weights; weights*p
    p*(1/weights); p*(p > 0); p/q; p*(1/q); p/td.max(p); g**2; g*g; abs(c)**2/(p*q); td.coherence(x, y)
    td.coherence(x, y)*q; c; td.sqrt(p*q); td.where(p > 0, p, 0); td.maximum(1e-9, p); td.stack([p, q])
    td.norm(p); td.pca(td.stack([x, y], 1)).variance; td.sin(x)**2; p*td.exp(-f); X*(2*td.conj(Y))
"""
AMPLITUDES = """
    x; x*window; window*x; td.rfft(x*window); x*2; x/y; x*(1/y); td.rms(x)*np.sqrt(2); x/td.max(x); X*Y/Y
    X**2/X; h; 1/h; h/(1 + h); c/p; abs(c)/p; q/td.conj(c); c/td.sqrt(p*q); td.sqrt(p); td.sqrt(p/q)
    g*td.sqrt(p); td.sqrt(p)/f; td.sqrt(p*f); td.convolve(x, np.ones(3)); td.spectrum(x)
    td.sqrt(td.mean(x*x)); abs(X)*td.exp(1j*td.angle(X)); X*td.exp(-1j*td.coords(X)); x*td.sign(x)
    x*td.exp(-td.coords(x)); x*td.cos(td.coords(x))**2; x*(2 + td.cos(y)); td.exp(-x)*td.sin(y)
"""
UNKNOWN = "p*q; x**3; h*(2*h); c/c; p/q + g; 10**(td.db(p)/10)"


def listed(text: str) -> list[str]:
    return [each.strip() for each in text.strip().replace("\n", ";").split(";")]


@pytest.mark.parametrize("unit", ["V", "m/s²", ""])
@pytest.mark.parametrize(
    ("expression", "per_decade"),
    [*((each, 10) for each in listed(POWERS)), *((each, 20) for each in listed(AMPLITUDES))],
)
def test_decibels_follow_the_expression(expression: str, per_decade: int, unit: str) -> None:
    assert_level(eval(expression, names_for(unit)), per_decade)


@pytest.mark.parametrize("unit", ["V", ""])
@pytest.mark.parametrize("expression", listed(UNKNOWN))
def test_what_cannot_be_told_is_asked(expression: str, unit: str) -> None:
    value = eval(expression, names_for(unit))
    with pytest.raises(td.InputError, match='give kind="amplitude" or kind="power"'):
        td.db(value)
    with pytest.raises(td.InputError, match="kind="):
        td.plot(value, y_scale="db")
    assert_equal_to_rounding(td.db(value, kind="power"), 10 * np.log10(abs(np.asarray(value))))


@pytest.mark.parametrize(
    ("first", "sign", "second", "per_decade"),
    [
        ("W", "/", "W", 10),
        ("mW", "/", "W", 10),
        ("V", "*", "A", 10),
        ("V²", "/", "Ω", 10),
        ("W", "/", "m²", 10),
        ("W", "/", "nm", 10),
        ("V²/Hz", "*", "Hz", 10),
        ("W", "/", "V", 20),
        ("A", "*", "Ω", 20),
        ("V", "*", "%", 20),
        ("m/s", "*", "rad/s", 20),
        ("V", "/", "A", 20),
        ("mV/g", "*", "g", 20),
        ("m/s", "/", "s", 20),
        ("kg", "*", "m/s²", 20),
    ],
)
def test_units_tell_where_nothing_else_does(first: str, sign: str, second: str, per_decade: int) -> None:
    x, y = td.tensor([50.0], unit=first), td.tensor([4.0], unit=second)
    assert_level(x * y if sign == "*" else x / y, per_decade)


def test_plain_arrays_make_a_square_or_a_windowed_signal() -> None:
    x = np.arange(1.0, 9)
    assert_level(td.multiply(x, x), 10)
    with pytest.raises(td.InputError, match="kind="):
        td.db(td.rfft(td.multiply(x, np.hamming(8))))


def test_a_temperature_is_no_angle() -> None:
    assert_equal_to_rounding(td.unwrap(td.tensor([0, 7.0], unit="degC")), np.unwrap([0, 7.0]))


def test_a_product_of_spectra_without_a_conjugate_may_be_a_filter() -> None:
    value = eval("X*Y", names_for(""))
    with pytest.raises(td.InputError, match="kind="):
        td.db(value)
    drawn = td.plot(value, y_scale="db", decibels_of="amplitude").data
    assert_equal_to_rounding(np.ravel(drawn), 20 * np.log10(abs(np.asarray(value))))
