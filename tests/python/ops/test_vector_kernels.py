"""What runs in vector lanes, at the edges of those, and all of it again in plain code."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import fft, signal

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, widened


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize("length", [16, 18, 30, 32, 50, 90, 256, 512, 600, 1458, 2002, 2048, 6250, 32768])
def test_transforms_of_many_lines(length, dtype):
    generator = np.random.default_rng(length)
    is_real = np.dtype(dtype).kind == "f"
    for lines in (16, 19, 71) if length < 3000 else (17,):
        rows = random_array(generator, (lines, length), dtype)
        for x, axis in [
            (rows, 1),
            (rows.T.copy(), 0),
            (rows[::-1], 1),
            (random_view(generator, rows.shape, dtype), 1),
        ]:
            for name in ("rfft", "fft") if is_real else ("fft", "ifft", "irfft"):
                expected = getattr(fft, name)(widened(x), axis=axis, norm="ortho")
                assert_equal_to_rounding(getattr(td, name)(x, axis=axis, norm="ortho"), expected)
            if is_real:
                assert_equal_to_rounding(td.irfft(td.rfft(x, axis=axis), axis=axis), x)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 2), (2, 1), (2, 0, 1), (0, 2)])
def test_transforms_of_a_volume_beyond_the_cache(axes, dtype):
    x = random_array(np.random.default_rng(0), (48, 160, 288), dtype)
    forward, back = ("rfftn", "irfftn") if dtype is np.float32 else ("fftn", "ifftn")
    spectrum = getattr(td, forward)(x, axes=axes)
    assert_equal_to_rounding(spectrum, getattr(fft, forward)(widened(x), axes=axes))
    assert_equal_to_rounding(getattr(td, back)(spectrum, axes=axes), x)


def test_a_gap_stays_in_its_own_line():
    x = random_array(np.random.default_rng(0), (19, 64), np.complex64)
    whole = np.asarray(td.fft(x, axis=1))
    x[17, 3] = np.nan
    np.testing.assert_array_equal(np.delete(td.fft(x, axis=1), 17, 0), np.delete(whole, 17, 0))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "name", ["exp", "expm1", "log", "log1p", "log10", "sin", "cos", "tanh", "angle", "abs", "power"]
)
def test_functions_within_two_roundings_wherever_a_value_lies(name, dtype):
    generator = np.random.default_rng(0)
    limits = np.finfo(dtype)
    special = [0, -0.0, 1, -1, 2, np.inf, -np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal]
    x = np.append(
        generator.standard_normal(5000) * 10 ** generator.uniform(-9, 3, 5000), special * 11
    ).astype(dtype)
    y = np.append(generator.uniform(-3, 3, 5000), np.repeat(special, 11)).astype(dtype)
    inputs = (
        [x, y]
        if name == "power"
        else [np.stack([x, y], 1).view(np.result_type(dtype, 1j))[:, 0]]
        if name in ("angle", "abs")
        else [x]
    )
    found = np.asarray(getattr(td, name)(*inputs))
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(
            *(each.astype(np.result_type(each, np.longdouble)) for each in inputs)
        ).astype(dtype)
    np.testing.assert_allclose(found, expected, 2 * limits.eps, limits.smallest_subnormal)
    np.testing.assert_array_equal(getattr(td, name)(*(each[:0:-3] for each in inputs)), found[:0:-3])


def test_round_numbers_have_round_logarithms_and_powers():
    for dtype, count in ((np.float64, 23), (np.float32, 11)):
        steps = np.arange(count, dtype=dtype)
        decades = np.array([10**each for each in range(count)], dtype)
        np.testing.assert_array_equal(td.log10(decades), steps)
        np.testing.assert_array_equal(td.power(10, steps), decades)
        np.testing.assert_array_equal(td.power(steps, 3), steps * steps * steps)


@pytest.mark.parametrize("band", [(0.1, 0.2), (0.002, 0.004), (0.00002, 0.3)])
@pytest.mark.parametrize("order", [1, 4, 7])
def test_a_recursive_filter_in_stretches(band, order):
    x = np.random.default_rng(order).standard_normal((2, 300_007)) + 5
    expected = signal.sosfiltfilt(signal.butter(order, band, "bandpass", fs=1, output="sos"), x)
    # Poles near 1 make any order of the sums round differently.
    np.testing.assert_allclose(td.filter(x, *band, order=order, axis=1), expected, 0, 1e-15 / band[0] ** 2)


def test_our_openblas_is_no_one_elses():
    td.matmul(np.ones((300, 300)), np.ones((300, 300)))
    assert "libscipy_openblas.so" in Path("/proc/self/maps").read_text()
    engine = next(
        line.split()[-1]
        for line in Path("/proc/self/maps").read_text().splitlines()
        if "libtensordesk.so" in line
    )
    for library in (None, engine):
        assert not any(hasattr(ctypes.CDLL(library), name) for name in ("scipy_dgemm_", "dgemm_"))


def test_plain_code_passes_too():
    folder = Path(__file__).parent
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-q",
        "-x",
        "-k",
        "not plain_code",
        __file__,
        folder / "test_fast_algebra.py",
    ]
    environment = os.environ | {"TENSORDESK_VECTORS": "plain"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
