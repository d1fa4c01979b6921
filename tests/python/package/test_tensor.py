from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensordesk as td
from helpers import assert_equal_to_rounding, random_view


@pytest.fixture
def recording():
    axes = [td.Axis("time", step=0.001, unit="s"), td.Axis("channel", labels=["x", "y"])]
    return td.tensor(np.arange(2000.0).reshape(1000, 2), axes, unit="V")


@pytest.mark.parametrize("code", [*"?bhilBHILefdFD", ">f8", ">c8", ">i2"])
def test_holds_every_type(code):
    array = random_view(np.random.default_rng(1), (3, 4), np.dtype(code))
    tensor = td.tensor(array)
    assert tensor.dtype == array.dtype.newbyteorder("=") == np.asarray(tensor).dtype
    np.testing.assert_array_equal(tensor, array)


def test_is_immutable_and_never_aliases_an_array():
    array = np.arange(6.0)
    results = [td.tensor(array), td.slice(array, 0, 6), td.calibrate(array, fs=2)]
    array[:] = -1
    for result in results:
        view = np.asarray(result)
        assert view.tolist() == [0, 1, 2, 3, 4, 5]
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.flags.writeable = True


def test_takes_arrays_that_are_not_aligned():
    records = np.zeros(4, [("flag", "u1"), ("value", "f8")])
    records["value"] = [1, -2, 3, -4]
    np.testing.assert_array_equal(td.abs(records["value"]), [1, 2, 3, 4])


def test_indexing_is_numpys_and_copies_nothing():
    generator = np.random.default_rng(2)
    array = np.arange(210.0).reshape(5, 6, 7)
    tensor = td.tensor(array, ["a", td.Axis("b", start=10, step=2), "c"])

    def item():
        if generator.random() < 0.3:
            return int(generator.integers(-5, 5))
        bounds = [None if generator.random() < 0.4 else int(generator.integers(-9, 9)) for _ in range(2)]
        return slice(*bounds, [None, 2, -1, -3, 2**62][generator.integers(5)])

    for _ in range(400):
        a, b, c = item(), item(), item()
        for index in [a, (a, b, c), (..., c), (a, None, ..., None, c)]:
            view = np.asarray(tensor[index])
            np.testing.assert_array_equal(view, array[index])
            assert view.shape == array[index].shape
            assert view.size == 0 or np.shares_memory(view, np.asarray(tensor))
        if isinstance(b, slice):
            np.testing.assert_array_equal(tensor[a, b].axes["b"].coords, np.arange(10, 22, 2)[b])


def test_slices_of_a_wrapped_axis_keep_their_coordinates():
    spectrum = td.fft(td.calibrate(np.ones(9), fs=9))
    for part in [slice(5), slice(5, None), slice(3, 7), slice(None, None, -2), slice(8, 5, -1)]:
        np.testing.assert_allclose(spectrum[part].axes[0].coords, np.fft.fftfreq(9, 1 / 9)[part], rtol=1e-15)


def test_sel_is_half_open_despite_rounding(recording):
    for first in range(0, 990, 7):
        part = recording.sel(time=slice(first / 1000, (first + 10) / 1000), channel="y")
        np.testing.assert_array_equal(part, 2 * np.arange(first, first + 10) + 1)
    assert recording.sel(time=0.0504).shape == (2,)
    assert float(recording.sel(time=0.0506, channel="x")) == 102


def test_sel_on_falling_uneven_and_wrapped_axes():
    falling = td.tensor([1, 2, 3, 4], [td.Axis("nm", coords=[900, 700, 600, 100])])
    assert np.asarray(falling.sel(nm=slice(600, 900))).tolist() == [2, 3]
    assert np.asarray(falling.sel(nm=slice(900, 600))).tolist() == [1, 2]
    assert float(falling.sel(nm=300)) == 4
    spectrum = td.fft(td.calibrate(np.ones(8), fs=8))
    assert spectrum.sel(frequency=slice(-3, 0)).axes[0].coords.tolist() == [-3, -2, -1]
    assert complex(spectrum.sel(frequency=0.2)) == 8
    across_zero = spectrum.sel(frequency=slice(-1, 2))
    assert (across_zero.axes[0].coords.tolist(), np.asarray(across_zero).tolist()) == ([-1, 0, 1], [0, 8, 0])


def test_calibrate(recording):
    axis = td.calibrate(np.ones(4), 0, fs=8, start=1).axes[0]
    assert (axis.name, axis.unit, axis.coords.tolist()) == ("time", "s", [1, 1.125, 1.25, 1.375])
    assert td.calibrate(np.ones(4), 0, fs=8, unit="ms").axes[0].step == 125
    placed = td.calibrate(recording, "channel", new_name="depth", coords=[3, 1], unit="m").axes["depth"]
    assert (placed.coords.tolist(), placed.unit, placed.labels) == ([3, 1], "m", ["x", "y"])
    assert td.calibrate(recording, "time", start=5).axes[0].step == 0.001
    late = td.calibrate(np.ones(4), start=5, step=0.5, unit="ms")
    assert td.calibrate(late, fs=100).axes[0].start == 0.005
    assert td.Axis("t", coords=[0, 1, 3]).step is None


@pytest.mark.parametrize(
    ("unit", "squared"),
    [
        ("V", "V²"),
        ("V/√Hz", "V²/Hz"),
        ("V/Hz^0.5", "V²/Hz"),
        ("m/s²", "m²/s⁴"),
        ("m s^-2", "m²/s⁴"),
        ("kg*m**2/(s·A)", "kg²·m⁴/(s²·A²)"),
        ("1/mm", "1/mm²"),
    ]
    + [(opaque, f"({opaque})²") for opaque in ["arb. units", "dB(A)"]],
)
def test_units_take_powers(unit, squared):
    tensor = td.tensor([1.0], unit=unit)
    assert (tensor.unit, (tensor @ tensor).unit) == (unit, squared)


def test_operations_are_safe_from_several_threads():
    def transform(length):
        array = np.random.default_rng(length).standard_normal(length)
        if length % 50 == 0:
            td.clear_plan_cache()
        assert_equal_to_rounding(td.rfft(array), np.fft.rfft(array))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(transform, range(1, 700)))


HUGE = np.broadcast_to(np.float64(1), (1 << 20, 1 << 20))
BAD_INPUT = [
    (lambda x: td.fft(x, axis="tme"), 'fft: axis: no axis "tme"; choose time or channel'),
    (lambda x: td.fft(x, axis=2), "no axis 2"),
    (lambda x: td.fft(x, n=0), "n: must be at least 1, not 0"),
    (lambda x: td.fft(x, n=2.5), "n: expected a whole number"),
    (lambda x: td.fft2(x, s=(4, 0)), "would be 0"),
    (lambda x: td.fftn(x, s=(4,), axes=(0, 1)), "1 length for 2 axes"),
    (lambda x: td.fftn(x, axes=(0, "time")), "given twice"),
    (lambda x: td.fft(x, norm="unitary"), 'choose "backward", "ortho", "forward" or "none"'),
    (lambda x: td.fft(x[:0], axis=0), "would be 0"),
    (lambda x: td.fft(1.0), "scalar"),
    (lambda x: td.rfft([1j]), "complex"),
    (lambda x: td.fft2(x, s=(1 << 40, 1 << 40)), "overflows"),
    (lambda x: td.fft(x, n=1 << 62), "overflows"),
    (lambda x: td.fft(x, n=1 << 70), "overflows"),
    (lambda x: td.fft(x, n=1 << 42), "128 TiB of memory"),
    (lambda x: td.tensor(HUGE), "8.0 TiB of memory"),
    (lambda x: td.matmul(HUGE, HUGE), "of memory"),
    (lambda x: td.svd(np.ones((1 << 20, 1)), full_matrices=True), "of memory"),
    (lambda x: td.welch(x, nperseg=1001), "1001 is longer than the 1000 samples"),
    (lambda x: td.welch(x, nperseg=64, noverlap=64), "64 must be less than the segment of 64"),
    (lambda x: td.welch(x, nperseg=64, nfft=32), "nfft: 32"),
    (lambda x: td.welch(x, fs=500), "fs=500 contradicts .* 1000"),
    (lambda x: td.welch(x, window="han"), "choose hann"),
    (lambda x: td.matmul(x, x), "1000×2 by 1000×2"),
    (lambda x: td.matmul(np.ones((2, 1, 1)), np.ones((3, 1, 1))), "2×1×1 and 3×1×1"),
    (lambda x: td.svd(x[0]), "needs a matrix"),
    (lambda x: td.svd(x, rank=3), "has 2 singular values"),
    (lambda x: td.db(td.db(x)), "already"),
    (lambda x: td.db(x, ref=0), "above 0"),
    (lambda x: td.Axis(coords=np.arange(3).astype("M8[ns]")), "times as numbers"),
    (lambda x: x[1000], "outside"),
    (lambda x: x[0, 0, 0], "too many"),
    (lambda x: x[0.5], "whole numbers"),
    (lambda x: x[0.5:0.6], "sel"),
    (lambda x: x.sel(time=slice(2, 3)), "from 0 to 0.999 s"),
    (lambda x: x.sel(channel="z"), "choose x or y"),
    (lambda x: td.calibrate(x, 0, new_name="channel"), "two axes are named"),
    (lambda x: td.calibrate(x, 1, coords=[1, 2, 3]), "3 values for an axis of length 2"),
    (lambda x: td.tensor([1, 2], ["a", "b"]), "2 given"),
    (lambda x: td.tensor([1, 2], [td.Axis("a", coords=[1, 2, 4])]), "3 coordinates"),
    (lambda x: td.tensor(["one"]), "booleans or numbers"),
    (lambda x: td.tensor(np.ones(2, np.longdouble)), "up to complex128"),
    (lambda x: td.tensor(np.ma.masked_array([1], [True])), "mask"),
]


@pytest.mark.parametrize(("call", "message"), BAD_INPUT, ids=[message for _, message in BAD_INPUT])
def test_bad_input_gets_a_clear_error(recording, call, message):
    with pytest.raises(td.InputError, match=message):
        call(recording)


def test_devices(recording):
    assert td.devices()[0] == td.fft(recording, device="cpu").device == "cpu"
    with pytest.raises(td.UnsupportedError, match='no device "abacus"; use cpu'):
        td.fft(recording, device="abacus")
