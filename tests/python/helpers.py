import os
import subprocess
import time

import numpy as np

import tensordesk as td

FRACTIONAL_TYPES = [np.float32, np.float64, np.complex64, np.complex128]


def random_array(generator, shape, dtype):
    values = generator.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * generator.standard_normal(shape)
    return np.asarray(values if np.issubdtype(dtype, np.inexact) else np.abs(values * 9)).astype(dtype)


def random_view(generator, shape, dtype):
    """An array of that shape whose axes are permuted, offset, strided, reversed or broadcast at random."""
    order = generator.permutation(len(shape))
    steps = generator.choice([1, 1, 1, 2, -1, -3, 0], len(shape))
    offsets = generator.integers(0, 2, len(shape))
    stored = [shape[axis] * max(abs(steps[axis]), 1) + offsets[axis] for axis in order]
    view = random_array(generator, stored, dtype).transpose(np.argsort(order))
    view = view[tuple(slice(offset, None) for offset in offsets)]
    return np.broadcast_to(
        view[tuple(slice(None, None, step) if step else slice(1) for step in steps)], shape
    )


def widened(array):
    return np.asarray(array, np.result_type(array, np.float64))


def assert_equal_to_rounding(actual, expected, roundings=20):
    """No element is off by more than a few roundings of the largest."""
    actual = np.asarray(actual)
    assert actual.shape == np.shape(expected)
    tolerance = roundings * np.finfo(actual.dtype).eps * np.nanmax(np.abs(expected), initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def parts_of(result):
    """Each output of an operation, which gives one, a tuple or a record."""
    fields = result if isinstance(result, tuple) else [result] if hasattr(result, "shape") else None
    fields = fields or [value for name, value in vars(result).items() if not name.startswith("_")]
    return [each for field in fields for each in (field if isinstance(field, tuple) else [field])]


def wait_for(condition):
    """The condition's first value that is neither None nor False."""
    deadline = time.monotonic() + float(os.environ.get("TD_PATIENCE", 60))
    while (value := condition()) is None or value is False:
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.001)
    return value


def sparse_npy(path, shape, dtype="<f4"):
    """A file of zeros, of any size, that takes no room on disk."""
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
        file.truncate(file.tell() + int(np.prod(shape)) * np.dtype(dtype).itemsize)
    return path


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def rendered(pdf, dpi=150):
    """The first page, as rows × columns × RGB."""
    content = subprocess.run(
        ["pdftoppm", "-r", str(dpi), "-singlefile", pdf], capture_output=True, check=True
    ).stdout
    _, size, _, pixels = content.split(b"\n", 3)
    return np.frombuffer(pixels, np.uint8).reshape(-1, int(size.split()[0]), 3).astype(int)


def sine(frequency, seconds=1, rate=48_000):
    return np.sin(2 * np.pi * frequency * np.arange(round(seconds * rate)) / rate)


def recording(values, rate=48_000, unit="V"):
    """Along the last axis."""
    return td.tensor(values, [*[None] * (np.ndim(values) - 1), td.Axis("time", 0, 1 / rate, "s")], unit)
