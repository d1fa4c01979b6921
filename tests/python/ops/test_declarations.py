import numpy as np
import pytest

import tensordesk as td

SIGNAL = td.tensor(np.sin(np.arange(8192.0)), [td.Axis("time", step=1e-3, unit="s")], "V")


@pytest.mark.parametrize(
    "name", ["welch", "spectrogram", "stft", "fft", "rfft", "detrend", "hilbert", "mean"]
)
def test_the_resolved_arguments_give_the_same_result(name):
    operation = getattr(td, name)
    resolved = td.infer(name, SIGNAL).arguments
    np.testing.assert_array_equal(operation(SIGNAL, **resolved), operation(SIGNAL))


def test_infer_tells_what_auto_came_to():
    resolved = td.infer("welch", SIGNAL).arguments
    assert resolved["axis"] == "time"
    assert td.welch(SIGNAL).shape == (resolved["nperseg"] // 2 + 1,)


def test_infer_invents_no_shape():
    @td.operation
    def first_three(x):
        return np.asarray(x)[:3]

    assert td.infer(first_three, SIGNAL).shape is None
    assert td.infer("find_peaks", SIGNAL)[0].shape == (None,)


@pytest.mark.parametrize(
    ("call", "code", "parameter"),
    [
        (lambda: td.welch(SIGNAL, nperseg=-1), "invalid", "nperseg"),
        (lambda: td.welch(SIGNAL, axis="z"), "invalid", "axis"),
        (lambda: td.butterworth(SIGNAL, high=10, order=1000), "invalid", "order"),
        (lambda: td.welch(np.zeros((10000, 32))), "ambiguous", "axis"),
        (lambda: td.cholesky(-np.eye(2)), "not_factorized", None),
        (lambda: td.open("absent.npy"), "file", None),
    ],
)
def test_an_error_has_a_code_and_names_its_parameter(call, code, parameter):
    with pytest.raises(td.Error) as caught:
        call()
    assert (caught.value.code, caught.value.parameter) == (code, parameter)


def test_so_has_a_warning():
    cube = np.random.default_rng(1).standard_normal((5, 6, 7))
    with pytest.warns(UserWarning, match="converge") as caught:
        td.cp(cube, rank=3, max_iter=2)
    assert (caught[0].message.code, caught[0].message.parameter) == ("not_converged", "max_iter")
