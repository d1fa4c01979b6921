"""Each usable device against NumPy and SciPy, the device list, and the self-test as a program."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import assert_equal_to_rounding, random_array, random_view, wait_for, widened
from on_devices import DOUBLE_DEVICES, brought_back
from test_every_operation import parts_of

BUILD = Path(td.__file__).parents[2]
CUDA_BACKEND = BUILD / "lib/tensordesk/cuda_backend.so"
each_device = pytest.mark.parametrize("device", td.devices())
each_double_device = pytest.mark.parametrize("device", DOUBLE_DEVICES)


@each_device
@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_spectra_stay_on_the_device_in_single_precision(device, dtype):
    array = random_array(np.random.default_rng(1), (2, 3000), dtype)
    x = td.tensor(array).to(device)
    settings = {"fs": 50, "window": "hann", "nperseg": 200, "noverlap": 100, "detrend": "constant"}
    for ours, theirs in [
        (
            td.welch(x, **settings),
            signal.welch(widened(array), **settings, return_onesided=dtype == np.float32),
        ),
        (
            td.spectrogram(x, **settings),
            signal.spectrogram(widened(array), **settings, return_onesided=dtype == np.float32),
        ),
        (
            td.spectrum(x, fs=50, scaling="density"),
            signal.periodogram(
                widened(array), 50, "hann", detrend=False, return_onesided=dtype == np.float32
            ),
        ),
    ]:
        assert ours.dtype == np.float32
        assert_equal_to_rounding(brought_back(ours, device), theirs[-1][:, np.argsort(theirs[0])])


@each_device
def test_seeded_transforms_of_views_on_the_device(device):
    generator = np.random.default_rng(2)
    for trial in range(80):
        name = ["fftn", "ifftn", "rfftn", "irfftn"][trial % 4]
        shape = generator.integers(2, 7, generator.integers(1, 6))
        array = random_array(generator, shape, np.float32 if trial % 8 in (0, 2, 6) else np.complex64)
        order = generator.permutation(len(shape)).tolist()
        cut = tuple(slice(None, None, int(generator.choice([1, 1, -1]))) for _ in shape)
        axes = generator.permutation(len(shape))[: generator.integers(len(shape)) + 1].tolist()
        result = getattr(td, name)(td.transpose(td.tensor(array).to(device), order)[cut], axes=axes)
        expected = getattr(np.fft, name)(array.transpose(order)[cut], axes=axes)
        assert_equal_to_rounding(brought_back(result, device), expected)


@each_device
@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.complex64])
def test_running_sums_and_scatters(device, dtype):
    generator = np.random.default_rng(3)
    for length in [*range(1, 10), 1000]:
        x = random_view(generator, (length, 3), dtype)
        indices = generator.integers(-length, length, generator.integers(40))
        updates = random_array(generator, (len(indices), 3), dtype)
        added = widened(x).copy()
        np.add.at(added, indices, updates)
        for result, expected in [
            (td.cumsum(x, 0, device=device), np.cumsum(widened(x), 0)),
            (td.scatter(x, indices, updates, device=device), added),
        ]:
            if dtype == np.int32:
                np.testing.assert_array_equal(brought_back(result, device), expected)
            else:
                assert_equal_to_rounding(brought_back(result, device), expected)
    holed = np.float32([1, np.nan, 2])
    assert brought_back(td.cumsum(holed, skipna=True, device=device), device).tolist() == [1, 1, 3]


@each_device
def test_conversions_and_what_a_kernel_cannot_raise(device):
    for array, dtype in [
        ([0.0, 0.5, np.nan], bool),
        ([1.5, 1e-3], np.complex64),
        (np.int16([-3, 0]), np.int32),
    ]:
        array = np.asarray(array, np.float32 if isinstance(array, list) else None)
        np.testing.assert_array_equal(
            brought_back(td.astype(array, dtype, device=device), device), array.astype(dtype)
        )
    with pytest.raises(td.InputError, match="no negative power"):
        td.power(np.int32([2, 2]), np.int32([1, -1]), device=device)


@each_double_device
@pytest.mark.parametrize("shape", [(5, 5), (3, 5, 5), (2, 40, 40), (3, 7, 4), (4, 7)], ids=str)
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_factors_are_the_same_on_each_device(device, shape, dtype):
    a = random_array(np.random.default_rng(4), shape, dtype)
    gram = a @ a.conj().swapaxes(-1, -2) + np.diag(np.arange(1, shape[-2] + 1))
    cases = [(td.svd, a), (td.qr, a), (td.lu, a), (td.full_piv_lu, a), (td.cholesky, gram), (td.eigh, gram)]
    for function, matrix in cases + [(td.eig, a)] * (shape[-1] == shape[-2]):
        for ours, on_host in zip(
            parts_of(function(matrix, device=device)), parts_of(function(matrix)), strict=True
        ):
            # A vector is only as certain as the gap between its value and the next is wide.
            np.testing.assert_allclose(brought_back(ours, device), np.asarray(on_host), rtol=0, atol=1e-10)


@each_double_device
def test_a_step_on_a_device_streams_and_feeds_one_on_the_host(device):
    ws = td.Workspace()
    cube = np.random.default_rng(5).random((6, 7, 8))
    model = td.cp(ws.add(cube), 2, tol=0, max_iter=10**9, device=device)
    weights = td.negative(model.weights, device="cpu")
    wait_for(lambda: model.partial is not None and model.partial.errors.shape[0] > 1)
    assert np.all(np.diff(brought_back(model.partial.errors, device)) <= 1e-14)
    model.set(max_iter=3)
    np.testing.assert_allclose(np.asarray(weights), -np.asarray(td.cp(cube, 2, tol=0, max_iter=3).weights))


def test_starting_is_quiet_and_loads_no_library_of_a_device():
    code = "import tensordesk as td; td.fft([1, 2]); print(open('/proc/self/maps').read())"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stderr == ""
    assert "plugins/cuda.so" in result.stdout
    assert [
        name for name in ("cuda_backend", "libcuda", "libcublas", "libcufft") if name in result.stdout
    ] == []


@pytest.mark.skipif(not (CUDA_BACKEND.exists() or os.environ.get("CI")), reason="no CUDA toolkit was found")
def test_the_cuda_backend_finds_all_that_it_calls_in_nvidias_libraries():
    code = f"import ctypes; ctypes.CDLL({str(CUDA_BACKEND)!r}).tensordesk_cuda_backend"
    subprocess.run([sys.executable, "-c", code], check=True)


def selftest(*arguments):
    return subprocess.run([BUILD / "bin/tensordesk-selftest", *arguments], capture_output=True, text=True)


def test_the_selftest_has_the_exit_statuses_of_the_program():
    assert [selftest(each).returncode for each in ("--help", "--version", "--nonsense")] == [0, 0, 2]
    result = selftest("--device", "abacus")
    assert (result.returncode, result.stdout) == (1, "")
    assert 'no device "abacus"; use cpu' in result.stderr


def test_without_a_driver_cuda_says_so():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        reason = "no NVIDIA driver" if CUDA_BACKEND.exists() else "not built"
        with pytest.raises(td.UnsupportedError, match=f'"cuda" is unavailable: {reason}'):
            td.fft([1, 2], device="cuda")
    else:
        pytest.skip("there is an NVIDIA driver")
