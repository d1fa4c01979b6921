"""No result wraps around, overflows or underflows unnoticed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import assert_equal_to_rounding

NOISE = np.random.default_rng(1).standard_normal((2, 4096))
PRODUCTS: dict[str, Callable[..., Any]] = {
    "multiply": lambda library, x: library.multiply(x, x),
    "power": lambda library, x: library.power(x, 2),
    "matmul": lambda library, x: library.matmul(x, x),
    "tensordot": lambda library, x: library.tensordot(x, x, 1),
    "kron": lambda library, x: library.kron(x, x),
}
SUMS: dict[str, Callable[..., Any]] = {
    "add": lambda x: x + x,
    "subtract": lambda x: -x - x,
    "negative": lambda x: td.negative(-x - 1),
    "abs": lambda x: abs(-x - 1),
    "scatter": lambda x: td.scatter(x, 0, x[0]),
}


@pytest.mark.parametrize("name", PRODUCTS)
@pytest.mark.parametrize(("dtype", "value"), [("i1", -128), ("i2", -32768), ("u2", 65535), ("i4", 10**9)])
def test_products_of_whole_numbers_are_exact(name: str, dtype: str, value: int) -> None:
    x = np.full((3, 3), value, dtype)
    assert np.asarray(PRODUCTS[name](td, x)).tolist() == PRODUCTS[name](np, x.astype(object)).tolist()


@pytest.mark.parametrize("name", [*PRODUCTS, "sum", "prod", "cumsum", "trace"])
def test_what_int64_cannot_hold_is_refused(name: str) -> None:
    call = PRODUCTS.get(name, lambda library, x: getattr(library, name)(x))
    with pytest.raises(td.InputError, match=r'does not fit in int64.*astype\(x, "float64"\)'):
        call(td, np.full((3, 3), 2**62))


@pytest.mark.parametrize("name", SUMS)
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_sums_keep_their_type_or_are_refused(name: str, dtype: type) -> None:
    assert SUMS[name](td.tensor(np.ones(2, dtype))).dtype == dtype
    with pytest.raises(td.InputError, match="does not fit"):
        SUMS[name](td.tensor(np.full(2, np.iinfo(dtype).max, dtype)))


def test_large_whole_numbers_that_do_fit_are_exact() -> None:
    x = np.array([2**63 - 1, -(2**63) + 2])
    assert (int(td.sum(x)), np.asarray(td.add(x, [-1, 1])).tolist()) == (1, [2**63 - 2, -(2**63) + 3])
    assert int(td.power(np.int64(3), 39)) == 3**39


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([300], "uint8"), ([-1], "uint32"), ([2**31], "int32"), (np.uint64([2**63]), "int64")],
)
def test_a_conversion_does_not_wrap(values: Any, dtype: str) -> None:
    with pytest.raises(td.InputError, match="does not fit"):
        td.astype(values, dtype)


@pytest.mark.parametrize(
    ("dtype", "exponent"), [("f8", -1000), ("f8", 700), ("f8", 1020), ("f4", -100), ("f4", 120)]
)
@pytest.mark.parametrize("length", [7, 200_000])
def test_means_and_spreads_of_extreme_values(dtype: str, exponent: int, length: int) -> None:
    x = np.random.default_rng(2).uniform(1, 8, (2, length)).astype(dtype)
    wide = x.astype(float)
    for name, expected in [
        ("mean", wide.mean(1)),
        ("std", wide.std(1)),
        ("rms", np.sqrt(np.mean(wide**2, 1))),
    ]:
        assert_equal_to_rounding(getattr(td, name)(np.ldexp(x, exponent), 1), np.ldexp(expected, exponent))


@pytest.mark.parametrize("scale", [1e-30, 1e-21, 1e-16, 1e25])
def test_ratios_of_spectra_are_right_at_any_scale(scale: float) -> None:
    x, y = (scale * NOISE).astype(np.float32)
    wide = x.astype(float), y.astype(float)
    gain = signal.csd(*wide)[1] / signal.welch(wide[0])[1]
    assert_equal_to_rounding(td.transfer_function(x, y, nperseg=256), gain)
    assert_equal_to_rounding(td.coherence(x, y, nperseg=256), signal.coherence(*wide)[1])


@pytest.mark.parametrize(("scale", "word"), [(1e-30, "small"), (1e-21, "small"), (1e25, "large")])
def test_powers_that_single_precision_cannot_hold_are_refused(scale: float, word: str) -> None:
    x = (NOISE * [[1], [scale]]).astype(np.float32)
    for call in [
        td.welch,
        td.spectrogram,
        lambda x: td.csd(x, x),
        lambda x: td.correlate(x, x),
        lambda x: td.spectrum(x, scaling="power"),
    ]:
        with pytest.raises(td.InputError, match=f"too {word} for float32.*astype"):
            call(x)
    assert_equal_to_rounding(
        td.welch(td.astype(x[1], "float64"), nperseg=256), signal.welch(x[1].astype(float))[1]
    )


def test_silence_constants_and_weak_signals_have_their_spectra() -> None:
    x = np.stack([np.zeros(4096), np.full(4096, 4), 1e-14 * NOISE[0]]).astype(np.float32)
    assert_equal_to_rounding(td.welch(x, nperseg=256), signal.welch(x.astype(float))[1])
    assert np.asarray(td.spectrogram(x))[:2].max() == 0


@pytest.mark.parametrize("device", td.devices())
def test_every_device_is_right_or_refuses(device: str) -> None:
    x = (1e-25 * NOISE[0]).astype(np.float32)
    assert_equal_to_rounding(td.std(x, device=device).to("cpu"), x.astype(float).std())
    with pytest.raises(td.InputError, match="too small for float32"):
        td.welch(x, device=device)
    with pytest.raises(td.InputError, match="does not fit in int64"):
        td.multiply([2**40], [2**40], device=device)


def test_a_determinant_is_right_or_refused() -> None:
    assert float(td.det(np.diag([1e200, -1e200, 1e-250, 1e-100]))) == pytest.approx(-1e50, rel=1e-12)
    assert float(td.det(np.ones((2, 2)))) == 0
    for value in (0.01, 100):
        with pytest.raises(td.InputError, match=f"about 1e{200 * round(math.log10(value))}.*slogdet"):
            td.det(value * np.eye(200))


@pytest.mark.parametrize("scale", [1e-24, 1e24])
def test_variances_beyond_the_range_are_refused(scale: float) -> None:
    x = (np.random.default_rng(1).standard_normal((128, 4)) * scale).astype("f4")
    with pytest.raises(td.InputError, match="float64"):
        td.pca(x)
    expected = np.linalg.eigvalsh(np.cov(x.astype("f8").T / scale))[::-1]
    np.testing.assert_allclose(np.asarray(td.pca(td.astype(x, "float64")).variance) / scale**2, expected)
