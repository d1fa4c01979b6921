"""Holds each operation on a device, in each precision, to the CPU's answer in double precision."""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from cases import Case, MismatchError, run
from numpy.typing import NDArray

import tensordesk as td

SIDE = 40
LONG = 300_000
RATE = 48_000
ROUNDINGS = 30 * SIDE
INDICES = np.array([[3, -1], [0, 3]])
Call = Callable[[Callable[..., Any], NDArray[Any]], Any]


def matrices() -> NDArray[np.complex128]:
    """Positive, and with values that lie apart, since a vector is only as certain as that gap is wide."""
    parts = np.random.default_rng(1).uniform(0.001, 0.004, (2, 3, SIDE, SIDE))
    return np.asarray(parts[0] + 1j * parts[1] + np.diag(np.linspace(1, 2, SIDE)))


def signals() -> NDArray[np.complex128]:
    parts = np.random.default_rng(2).standard_normal((2, 2, LONG))
    return np.asarray(parts[0] + 1j * parts[1] + np.exp(0.3j * np.arange(LONG)))


def cube(x: NDArray[Any]) -> NDArray[Any]:
    """Of rank 2, with a little of all other ranks."""
    rows = np.random.default_rng(3).uniform(0, 1, (3, SIDE, 2)) ** 4
    return np.asarray(np.einsum("ir,jr,kr->ijk", rows[0, :3], rows[1], rows[2]) + 0.01 * x, x.dtype)


def hermitian(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(x + x.conj().swapaxes(-1, -2))


def with_arguments(*arguments: object, **settings: object) -> Call:
    return lambda function, x: function(x, *arguments, **settings)


def timed(x: NDArray[Any]) -> td.Tensor:
    """The same numbers as a sound."""
    return td.tensor(x, [None, td.Axis("time", 0, 1 / RATE, "s")], "Pa")


def tone(x: NDArray[Any]) -> td.Tensor:
    return timed(np.asarray(x / 100 + np.sin(0.3 * np.arange(LONG)), x.dtype))


def typed(*arguments: object) -> Call:
    return lambda function, x: function(*arguments, dtype=x.dtype.name)


# Any other operation is given the array for each of its inputs.
CALLS: dict[str, Call] = {
    **dict.fromkeys(["cholesky", "eigh", "eigvalsh"], lambda f, x: f(hermitian(x))),
    **dict.fromkeys(["csd", "coherence", "transfer_function"], lambda f, x: f(x, x + np.roll(x, 3))),
    **dict.fromkeys(["convolve", "correlate"], lambda f, x: f(x, x[:, :999])),
    **dict.fromkeys(["subtract", "divide", "maximum", "minimum", "less"], lambda f, x: f(x, x[::-1, ::-1])),
    **dict.fromkeys(["concatenate", "stack"], lambda f, x: f([x, x[::-1]], 1)),
    **dict.fromkeys(["outer", "kron", "khatri_rao"], lambda f, x: f(x[0], x[1])),
    **dict.fromkeys(["cumsum", "argmax", "argmin", "unfold", "coords"], with_arguments(axis=1)),
    **dict.fromkeys(["fftfreq", "rfftfreq"], typed(1000, 0.5)),
    **dict.fromkeys(["zeros", "ones", "eye", "random"], typed(SIDE)),
    **dict.fromkeys(["full", "linspace", "tone", "chirp"], typed()),
    **dict.fromkeys(["sound_level", "weight", "octaves", "envelope_spectrum"], lambda f, x: f(timed(x))),
    **dict.fromkeys(["distortion", "tachometer"], lambda f, x: f(tone(x)[0])),
    **dict.fromkeys(
        ["order_track", "order_map", "by_angle", "synchronous_average"],
        lambda f, x: f(timed(x), td.tensor(np.full(LONG, 6000.0), [timed(x).axes[1]], "rpm")),
    ),
    **dict.fromkeys(["project", "diagnose"], lambda f, x: f(td.pca(x[0], 5), x[1])),
    "astype": with_arguments("complex64"),
    "bearing_faults": lambda f, x: f(td.spectrum(timed(x)[0]), 1800, (9, 0.3, 1.5)),
    "broadcast_to": with_arguments((2, 3, SIDE, SIDE)),
    "butterworth": with_arguments(0.1),
    "calibrate": with_arguments(axis=1, fs=50),
    "calibrate_sound": lambda f, x: f(timed(x), tone(x)[0]),
    "clip": with_arguments(0.002, 1.5),
    "confidence": lambda f, x: f(td.welch(x)),
    "cp": lambda f, x: f(cube(x), 2, tol=0, max_iter=5),
    "cp_sweep": lambda f, x: f(cube(x), [1, 2], tol=0, max_iter=5)[0],
    "db": with_arguments(kind="amplitude"),
    "dmd": lambda f, x: (
        f(np.cos(0.3 * np.add.outer(np.arange(SIDE), np.arange(SIDE))).astype(x.dtype), 2).frequencies
    ),
    "dot_general": lambda f, x: f(x, x, ([1], [2]), ([0], [0])),
    "dynamic_slice": with_arguments((0, 9, 5), (3, 2, 3)),
    "dynamic_update_slice": lambda f, x: f(x, x[:, :2, :3], (0, 9, 5)),
    "einsum": lambda f, x: f("aij,jk,akk->ia", x, x[0], x),
    "epochs": lambda f, x: f(timed(x), [1, 2.5], 99, 999),
    "evidence": lambda f, x: f(x, td.svd(x, rank=3))[0],
    "filter": with_arguments(0.1, 0.2, kind="fir", order=100),
    "find_peaks": lambda f, x: f(x[0, 0], count=3),
    "fit": with_arguments("linear"),
    "fold": lambda f, x: f(x.reshape(SIDE, -1), 1, x.shape),
    "gather": with_arguments(INDICES, 1),
    "ica": lambda f, x: f(cube(x)[0], 2),
    "interp": with_arguments([1.5, 2.25]),
    "istft": lambda f, x: f(td.stft(x)),
    "lstsq": lambda f, x: f(x[..., :9], x[::-1]),
    "lu_solve": lambda f, x: f(*td.lu_factor(x)[:2], x[::-1]),
    "mask": lambda f, x: f(x, abs(x) > 0.003),
    "mask_scatter": lambda f, x: f(
        td.tensor(x, [None, *(td.Axis(name, 250, 5, "nm") for name in ("ex", "em"))])
    ),
    "mode_product": lambda f, x: f(x, x[0, :3], 1),
    "nmf": lambda f, x: f(cube(x)[0], 1, tol=0, max_iter=5),
    "notch": with_arguments(0.1),
    "pad": with_arguments([(0, 0), (-2, 1), (1, 4)], (0, 0, 2)),
    "pca": lambda f, x: f(x[0], 5),
    "prod": lambda f, x: f(x + 1, 1),
    "reconstruct": lambda f, x: f([x[0, 0], x[0], x[1]]),
    "resample": with_arguments(1000),
    "scatter": lambda f, x: f(x, INDICES, x[:, :4].reshape(3, 2, 2, SIDE), 1),
    "split_half": lambda f, x: f(cube(x), 2, 1, tol=0, max_iter=5),
    "tensor_train": lambda f, x: f(cube(x), 2),
    "tensordot": lambda f, x: f(x, x[0]),
    "tucker": lambda f, x: f(cube(x), 2, tol=0, max_iter=3),
    "where": lambda f, x: f(abs(x) > 0.003, x, -x),
}
ON_SIGNALS = {
    *("welch", "spectrum", "spectrogram", "csd", "coherence", "transfer_function", "stft", "istft"),
    *("fft", "ifft", "rfft", "irfft", "envelope", "hilbert", "detrend", "taper", "convolve", "correlate"),
    *("butterworth", "resample", "mean", "std", "rms", "max"),
    *("filter", "notch", "smooth", "rolling", "whiten", "multitaper", "confidence", "epochs", "distortion"),
    *("sound_level", "weight", "octaves", "calibrate_sound", "envelope_spectrum", "bearing_faults"),
    *("tachometer", "order_track", "order_map", "by_angle", "synchronous_average"),
}


def arrays_in(result: Any) -> list[NDArray[Any]]:
    if isinstance(result, td.Tensor):
        return [np.asarray(result.to("cpu"))]
    if not isinstance(result, tuple):
        result = [value for name, value in vars(result).items() if not name.startswith("_")]
    return [array for part in result for array in arrays_in(part)]


def applied(name: str, function: Callable[..., Any], x: NDArray[Any], device: str) -> Any:
    inputs = sum(
        each.default is each.empty for each in inspect.signature(getattr(td, name)).parameters.values()
    )
    call = CALLS.get(name, with_arguments(*[x] * (inputs - 1)))
    return call(functools.partial(function, device=device), x)


def compare(name: str, x: NDArray[Any], device: str) -> None:
    expected = arrays_in(applied(name, getattr(td, name), x.astype(np.promote_types(x.dtype, float)), "cpu"))
    found = arrays_in(applied(name, getattr(td, name), x, device))
    for number, (actual, wanted) in enumerate(zip(found, expected, strict=True)):
        if actual.shape != wanted.shape:
            raise MismatchError(f"output {number} has the shape {actual.shape}, not {wanted.shape}")
        present = ~(np.isnan(actual) & np.isnan(wanted))
        difference = abs(np.subtract(actual, wanted, dtype=complex))[present].max(initial=0)
        roundings = difference / (np.finfo(x.dtype).eps * (abs(wanted[present]).max(initial=0) or 1))
        if not roundings <= ROUNDINGS:
            raise MismatchError(f"output {number} is off by {roundings:.0f} roundings of its largest value")


def applies(name: str, x: NDArray[Any], device: str) -> bool:
    """Not where the device says beforehand that it cannot, or the operation takes no complex values."""
    try:
        applied(name, functools.partial(td.infer, name), x, device)
    except td.UnsupportedError:
        return False
    except td.InputError:
        return not np.iscomplexobj(x)
    return True


def cases_of(device: str) -> Iterator[Case]:
    warnings.simplefilter("ignore")
    inputs = {False: matrices(), True: signals()}
    for name in td.operations():
        whole = inputs[name in ON_SIGNALS]
        for x in (whole.real.astype(np.float32), whole.real.copy(), whole.astype(np.complex64), whole):
            if applies(name, x, device):
                yield f"{name} of {x.dtype}", functools.partial(compare, name, x, device)


if __name__ == "__main__":
    sys.exit(run(__doc__, cases_of))
