"""Tensors among Python's other libraries, threads and signals."""

import ast
import copy
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.signal
import xarray

import tensordesk as td
from helpers import assert_equal_to_rounding

RANDOM = np.random.default_rng(1)


@pytest.fixture
def volts():
    axes = [
        td.Axis("time", 10, 0.5, "s"),
        td.Axis("channel", labels=["a", "b"]),
        td.Axis("depth", coords=[1, 2, 5], unit="m"),
        "",
    ]
    return td.tensor(RANDOM.standard_normal((7, 2, 3, 4)).astype("f4"), axes, "V", {"carrier": 5.0})


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected)
    assert (found.dtype, found.axes, found.unit, found.attrs) == (
        expected.dtype,
        expected.axes,
        expected.unit,
        expected.attrs,
    )


@pytest.mark.parametrize(
    "through",
    [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy, lambda x: td.from_xarray(x.to_xarray())],
    ids=["pickle", "copy", "xarray"],
)
def test_a_round_trip_keeps_everything(volts, through):
    for tensor in (volts, volts[::-2, 1], volts[0, 0, 0, 0], volts[:0]):
        assert_same(through(tensor), tensor)
    restored = td.irfft(through(td.rfft(volts, axis="time")))
    assert restored.axes == volts.axes
    assert_equal_to_rounding(restored, np.asarray(volts))


def test_results_with_several_parts_pickle(volts):
    assert pickle.loads(pickle.dumps(volts.axes))["depth"] == volts.axes[2]
    matrix = RANDOM.random((4, 3))
    factors = pickle.loads(pickle.dumps(td.svd(matrix)))
    assert float(td.evidence(matrix, factors).residual) < 1e-14
    model = td.cp(np.ones((2, 3, 4)), 1)
    assert_equal_to_rounding(td.reconstruct(pickle.loads(pickle.dumps(model))), np.ones((2, 3, 4)))


def test_xarray_has_the_coordinates_and_may_change_them(volts):
    array = volts.to_xarray()
    assert array.dims == ("time", "channel", "depth", "dim_3")
    assert (array.attrs["units"], array.time.attrs["units"]) == ("V", "s")
    assert array.sel(time=11, channel="b", depth=5)[0] == np.asarray(volts)[2, 1, 2, 0]
    assert td.from_xarray(array.isel(time=slice(2, None, 2))).axes["time"].coords.tolist() == [11, 12, 13]
    array.time.attrs["units"] = "ms"
    assert td.from_xarray(array).axes["time"].unit == "ms"

    dates = np.array(["2024-02-28", "2024-02-29", "2024-03-01"], "datetime64[ns]")
    daily = td.from_xarray(
        xarray.DataArray([1, 2, 3], {"time": dates}, attrs={"units": "K", "scale": np.float32(2)})
    )
    assert (daily.axes[0].step, daily.axes[0].unit, daily.unit, daily.attrs) == (
        86400,
        "s",
        "K",
        {"scale": 2},
    )
    with pytest.raises(td.InputError, match="DataArray"):
        td.from_xarray(array.to_dataset(name="x"))


def test_dlpack_never_lets_a_tensor_be_written(volts):
    for tensor in (volts, volts[::-1], td.fft(volts)):
        taken = np.from_dlpack(tensor)
        np.testing.assert_array_equal(taken, tensor)
        assert not (taken.flags.writeable and np.shares_memory(taken, tensor))
    with pytest.raises(BufferError):
        volts.__dlpack__(copy=False)
    source = np.arange(3.0)
    tensor = td.from_dlpack(source, ["x"], "m")
    source[0] = 9
    assert (np.asarray(tensor).tolist(), tensor.unit) == ([0, 1, 2], "m")


def test_repr_shows_axes_and_a_few_values_without_loading(tmp_path):
    assert repr(td.tensor([1.5, 2], [td.Axis("time", unit="s")], "V")) == (
        "<Tensor 2 float64 in V\n  time: 2, from 0 to 1 s in steps of 1\n  [1.5 2. ]>"
    )
    assert len(repr(td.ones((300, 300, 30)))) < 900
    np.lib.format.open_memmap(tmp_path / "large.npy", "w+", "f8", (1 << 28,))
    assert repr(td.open(tmp_path / "large.npy")).endswith("read as it is needed>")


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitized build makes no stub")
def test_the_stub_has_every_operation_with_its_parameters_and_text():
    tree = ast.parse(Path(td.__file__).with_suffix(".pyi").read_text())
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    assert set(functions) <= set(td.operations())
    assert len(functions) > 100
    welch = functions["welch"]
    assert {each.arg: ast.unparse(each.annotation) for each in welch.args.args}[
        "nperseg"
    ] == "int | str | None"
    assert (ast.get_docstring(welch), ast.unparse(functions["svd"].returns)) == (
        td.welch.__doc__,
        "SvdResult",
    )


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "i2", "?"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            (name, options)
            for name in ("fft", "ifft", "rfft", "irfft")
            for options in ({}, {"n": 9, "axis": 0, "norm": "ortho", "workers": 2})
        ),
        *(
            (name + rank, options)
            for name in ("fft", "ifft", "rfft", "irfft")
            for rank in "2n"
            for options in ({}, {"s": (4, 7)}, {"s": (-1, 8), "axes": (2, 0), "norm": "forward"})
        ),
    ],
    ids=str,
)
def test_scipys_transforms_on_our_engine(name, options, dtype):
    values = (5 * np.random.default_rng(2).random((3, 5, 6)) - 1).astype(
        dtype if name[0] != "r" or dtype != "c8" else "f4"
    )
    expected = getattr(scipy.fft, name)(values, **options)
    with scipy.fft.set_backend(td.scipy_backend, only=True):
        found = getattr(scipy.fft, name)(values, **options)
    assert (type(found), found.dtype, found.flags.writeable) == (np.ndarray, expected.dtype, True)
    assert_equal_to_rounding(found, expected)


def test_scipy_keeps_the_rest():
    values = RANDOM.random(300)
    with scipy.fft.set_backend(td.scipy_backend):
        td.clear_plan_cache()
        convolved = scipy.signal.fftconvolve(values, values)
        assert td.plan_cache_stats()["misses"] > 0
        assert scipy.fft.fft(values.astype(np.longdouble)).dtype == np.clongdouble
        assert scipy.fft.dct(np.ones(4))[0] == 8
        with pytest.raises(ValueError, match="invalid number of data points"):
            scipy.fft.fft(values, n=0)
    assert_equal_to_rounding(convolved, np.convolve(values, values))


def test_many_threads_get_the_answers_of_one():
    inputs = [RANDOM.standard_normal((20 + number, 64)) for number in range(12)] * 4
    ws = td.Workspace()

    def work(values):
        return td.fft(values), td.svdvals(values), td.matmul(ws.add(values), values.T).value

    with ThreadPoolExecutor(6) as pool:
        for values, (spectrum, singular, product) in zip(inputs, pool.map(work, inputs), strict=True):
            assert_equal_to_rounding(spectrum, np.fft.fft(values))
            assert_equal_to_rounding(singular, np.linalg.svd(values, compute_uv=False))
            assert_equal_to_rounding(product, values @ values.T)


def test_other_threads_run_during_an_operation():
    values, ticks = RANDOM.random((700, 700)), []
    worker = threading.Thread(
        target=lambda: ticks.extend(["begun"]) or (td.eig(values), ticks.append("ended"))
    )
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So only a call that lets go of the GIL can let this thread in.
    try:
        worker.start()
        while "ended" not in ticks:
            ticks.append("tick")
            time.sleep(0.001)
    finally:
        sys.setswitchinterval(interval)
        worker.join()
    assert ticks.index("ended") - ticks.index("begun") > 5


@pytest.mark.parametrize(
    "call",
    ["td.cp(random((60, 60, 60)), 30, max_iter=10**6, tol=0)", "td.eig(random((9000, 9000), 'f4'))"],
    ids=["loop", "library call"],
)
def test_ctrl_c_stops_an_operation(call):
    # Either would outlast the time limit many times over.
    script = (
        "import numpy as np, tensordesk as td\n"
        "random = np.random.default_rng(1).random\n"
        f"try:\n    print(flush=True); {call}\n"
        "except KeyboardInterrupt:\n    print(int(td.sum([1, 2])))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            time.sleep(2)
            child.send_signal(signal.SIGINT)
            assert (child.communicate(timeout=60)[0], child.returncode) == ("3\n", 0)
        finally:
            child.kill()
