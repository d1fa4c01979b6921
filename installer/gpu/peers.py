"""Each library that the benchmark times, behind one face. A function gives its outputs as a sequence, and the
first of them has no choice of signs."""

import functools
import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tensordesk as td

SEGMENT = 4096
SEGMENTS: dict[str, Any] = {"window": "hann", "nperseg": SEGMENT, "noverlap": SEGMENT // 2}
RANK = 16
ITERATIONS = 20
PLAIN_ITERATIONS = 5  # After these ours extrapolates, and the errors part.
Function = Callable[..., Sequence[Any]]


@dataclass
class Library:
    name: str
    send: Callable[[NDArray[Any]], Any]
    fetch: Callable[[Any], NDArray[Any]]
    wait: Callable[[], object]
    prepare: Callable[[str, list[NDArray[Any]]], Function]
    sends_by_itself: bool = False


def our_cp(x: Any, iterations: int, device: str) -> Any:
    return td.cp(x, RANK, init="random", tol=0, max_iter=iterations, device=device)


def tensordesk_on(device: str) -> Library:
    def prepare(name: str, _: object) -> Function:
        settings = {"axis": 1} if name == "sum" else SEGMENTS if name in ("welch", "spectrogram") else {}
        call = functools.partial(getattr(td, name), **settings, device=device)
        functions: dict[str, Function] = {
            "qr": lambda a: call(a)[::-1],
            "eigh": call,
            "svd": lambda a: values_first(call(a)),
            "cp": cp,
        }
        return functions.get(name) or alone(call)

    def cp(x: Any) -> Sequence[Any]:
        model = our_cp(x, ITERATIONS, device)
        return [model.errors[1:PLAIN_ITERATIONS], model.weights, *model.factors]

    return Library(
        "Tensordesk",
        lambda array: td.tensor(array).to(device),
        lambda tensor: np.asarray(tensor.to("cpu")),
        lambda: None,  # An operation returns once the device has finished it.
        prepare,
        sends_by_itself=True,
    )


def alone(function: Callable[..., Any]) -> Function:
    return lambda *inputs: [function(*inputs)]


def values_first(svd: Any) -> Sequence[Any]:
    u, s, vh = svd
    return [s, u, vh]


def alternating_least_squares(module: Any, x: Any, start: Sequence[Any]) -> Sequence[Any]:
    """The usual CP fit of three axes, with one matrix product for each, and no copy of the data."""
    a, b, c = start
    rows, squared = x.reshape(-1, x.shape[2]), module.linalg.norm(x.reshape(-1)) ** 2
    errors = []
    for _ in range(ITERATIONS):
        targets = x.reshape(len(a), -1) @ (b[:, None] * c).reshape(-1, RANK)
        a = module.linalg.solve((b.T @ b) * (c.T @ c), targets.T).T
        targets = ((rows @ c).reshape(len(a), len(b), RANK) * a[:, None]).sum(0)
        b = module.linalg.solve((a.T @ a) * (c.T @ c), targets.T).T
        targets = rows.T @ (a[:, None] * b).reshape(-1, RANK)
        c = module.linalg.solve((a.T @ a) * (b.T @ b), targets.T).T
        errors.append((1 - (c * targets).sum() / squared) ** 0.5)
    return [module.stack(errors[: PLAIN_ITERATIONS - 1]), a, b, c]


def like_numpy(
    module: Any, send: Callable[[NDArray[Any]], Any], segmented: Callable[[Any], Any], **own: Function
) -> Callable[[str, list[NDArray[Any]]], Function]:
    """CuPy and PyTorch both have NumPy's names. Spectra are composed unless the library has its `own`."""

    def prepare(name: str, arrays: list[NDArray[Any]]) -> Function:
        if name == "cp":
            # It starts where our first iteration ends, so that the errors of the two fits can be compared.
            model = our_cp(arrays[0], 1, "cpu")
            start = [send(np.array(each)) for each in model.factors]
            return lambda x: alternating_least_squares(module, x, start)
        if name in ("welch", "spectrogram"):
            return own.get(name) or spectra(name == "welch", arrays[0].dtype)
        functions: dict[str, Function] = {
            "sum": lambda x: [x.sum(1)],
            "qr": lambda a: tuple(module.linalg.qr(a))[::-1],
            "eigh": module.linalg.eigh,
            "svd": lambda a: values_first(module.linalg.svd(a, full_matrices=False)),
        }
        home = module.fft if "fft" in name else module.linalg if name in ("cholesky", "solve") else module
        return functions.get(name) or alone(getattr(home, name))

    def spectra(averaged: bool, dtype: np.dtype[Any]) -> Function:
        hann = np.hanning(SEGMENT + 1)[:-1]
        taper = send((hann / np.linalg.norm(hann)).astype(dtype))

        def function(x: Any) -> Sequence[Any]:
            segments = segmented(x)
            powers = abs(module.fft.rfft((segments - segments.mean(-1)[..., None]) * taper)) ** 2
            powers = powers.mean(-2) if averaged else powers
            powers[..., 1:-1] *= 2
            return [powers if averaged else powers.swapaxes(-1, -2)]

        return function

    return prepare


def on_host() -> Library:
    def segmented(x: NDArray[Any]) -> NDArray[Any]:
        return np.lib.stride_tricks.sliding_window_view(x, SEGMENT, -1)[:, :: SEGMENT // 2]

    prepare = like_numpy(np, np.asarray, segmented)
    return Library(f"NumPy {np.__version__} on the processor", np.asarray, np.asarray, lambda: None, prepare)


def cupy(card: int) -> Library:
    module, signal = (importlib.import_module(name) for name in ("cupy", "cupyx.scipy.signal"))
    module.cuda.Device(card).use()
    prepare = like_numpy(
        module,
        module.asarray,
        lambda x: x,
        welch=lambda x: signal.welch(x, **SEGMENTS)[-1:],
        spectrogram=lambda x: signal.spectrogram(x, **SEGMENTS)[-1:],
    )
    wait = module.cuda.Device(card).synchronize
    return Library(f"CuPy {module.__version__}", module.asarray, module.asnumpy, wait, prepare)


def pytorch(card: int) -> Library:
    module = importlib.import_module("torch")
    module.cuda.set_device(card)
    module.set_float32_matmul_precision("highest")

    def send(array: NDArray[Any]) -> Any:
        return module.from_numpy(array).cuda()

    return Library(
        f"PyTorch {module.__version__}",
        send,
        lambda tensor: tensor.cpu().resolve_conj().numpy(),
        module.cuda.synchronize,
        like_numpy(module, send, lambda x: x.unfold(-1, SEGMENT, SEGMENT // 2)),
    )


def on_card(card: int) -> Iterator[Library]:
    for make in (cupy, pytorch):
        try:
            yield make(card)
        except (ImportError, RuntimeError, AssertionError, AttributeError) as error:
            print(f"Not beside {make.__name__}:", *str(error).split(), end="\n\n")
