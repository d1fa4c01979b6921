"""Large elementwise results wait for the next step, and nothing but the time and the memory shows it."""

import pickle
import threading

import numpy as np
import pytest

import tensordesk as td

SHAPE = (700, 900)


@pytest.fixture
def arrays():
    return np.random.default_rng(0).standard_normal((2, *SHAPE))


def is_waiting(tensor):
    return tensor._waiting is not None and tensor._waiting.steps > 0


def test_a_chain_has_the_bits_and_the_labels_of_its_steps(arrays):
    x, y = arrays
    axes = ["channel", td.Axis("time", step=0.5, unit="s")]
    a, b = td.tensor(x, axes, "V"), td.tensor(y, axes, "V")
    result = (2 * a + 3 * b - b / 4) * abs(a)
    assert is_waiting(result)
    assert (result.unit, result.shape, result.axes) == ((a[0] * b[0]).unit, SHAPE, a.axes)
    expected = (2 * x + 3 * y - y / 4) * abs(x)
    np.testing.assert_array_equal(result, expected)
    assert np.shares_memory(np.asarray(result), np.asarray(result))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(a * 2)), x * 2)
    assert repr(a * 2) == repr(td.tensor(x * 2, axes, "V"))


def test_views_broadcasts_and_other_types(arrays):
    x, y = arrays
    a = td.tensor(x.astype(np.float32))
    turned, row = td.transpose(td.tensor(y.T.copy())), td.tensor(y[0] + 1j)
    np.testing.assert_array_equal(turned * 2 - a, y * 2 - np.asarray(a))
    np.testing.assert_array_equal(td.imag(row * a) > 0, x > 0)
    np.testing.assert_array_equal(td.where(a > 0, turned, 0), np.where(x > 0, y, 0))
    np.testing.assert_array_equal(td.clip(turned + 1, min=0), np.maximum(y + 1, 0))


def test_a_view_stays_a_view(arrays):
    a = td.tensor(arrays[0] + 1j)
    for view in (td.real(a), td.with_unit(a, "V")):
        assert np.shares_memory(np.asarray(view), np.asarray(a))


def test_errors_come_at_once(arrays):
    a, b = td.tensor(arrays[0], unit="V"), td.tensor(arrays[1], unit="s")
    with pytest.raises(td.InputError, match="V"):
        2 * a + b
    with pytest.raises(td.InputError):
        td.astype(td.tensor(np.full(SHAPE, np.nan)), "int32")


def test_a_numpy_array_is_read_before_it_can_change(arrays):
    x, y = arrays
    expected = x + y
    result = td.tensor(x) + y
    y[:] = 0
    np.testing.assert_array_equal(result, expected)


def test_other_work_computes_what_waits(arrays):
    a = td.tensor(arrays[0])
    for work in (lambda: td.fft(np.ones(4)), lambda: td.tensor([1]), lambda: td.random(3)):
        result = a * a + a
        work()
        assert not is_waiting(result)


def test_a_reduction_computes_as_it_reads(arrays):
    a, b = map(td.tensor, arrays)
    product = a * b
    assert float(td.sum(product)) == pytest.approx(np.sum(arrays[0] * arrays[1]), rel=1e-12)
    assert is_waiting(product)
    assert float(td.max(product)) == np.max(arrays[0] * arrays[1])
    assert not is_waiting(product)


def test_long_and_branching_chains(arrays):
    x = arrays[0]
    a = td.tensor(x)
    for _ in range(100):
        a, x = (a + a * 0.5) * 0.6, (x + x * 0.5) * 0.6
    np.testing.assert_array_equal(a, x)


def test_another_thread_may_read_it(arrays):
    result, seen = td.tensor(arrays[0]) * 2, []
    threads = [threading.Thread(target=lambda: seen.append(np.asarray(result + 1))) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        [*map(step, threads)]
    np.testing.assert_array_equal(seen, [arrays[0] * 2 + 1] * 3)
