"""Time on an NVIDIA card beside CuPy's and PyTorch's, in the same run, with the data on the card already.

Exits with 0 if every answer agrees and every workload reaches the target, and otherwise with 1.
"""

import argparse
import importlib
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tensordesk as td

TARGET = 0.95


@dataclass
class Library:
    name: str
    send: Callable[[NDArray[Any]], Any]
    fetch: Callable[[Any], NDArray[Any]]
    wait: Callable[[], object]
    find: Callable[[str], Callable[..., Any]]


def ours(device: str) -> Library:
    # An operation returns once the device has finished it.
    return Library(
        "Tensordesk",
        lambda array: td.tensor(array).to(device),
        lambda tensor: np.asarray(tensor.to("cpu")),
        lambda: None,
        lambda name: getattr(td, name),
    )


def functions_of(module: Any) -> Callable[[str], Callable[..., Any]]:
    """CuPy and PyTorch both have NumPy's names."""

    def find(name: str) -> Callable[..., Any]:
        if name == "svd":
            return lambda a: module.linalg.svd(a, full_matrices=False)
        function: Callable[..., Any] = getattr(
            module.fft if "fft" in name else module.linalg if name == "eigh" else module, name
        )
        return function

    return find


def cupy(card: int) -> Library:
    module = importlib.import_module("cupy")
    module.cuda.Device(card).use()
    wait = module.cuda.Device(card).synchronize
    return Library(f"CuPy {module.__version__}", module.asarray, module.asnumpy, wait, functions_of(module))


def pytorch(card: int) -> Library:
    module = importlib.import_module("torch")
    module.cuda.set_device(card)
    module.set_float32_matmul_precision("highest")
    return Library(
        f"PyTorch {module.__version__}",
        lambda array: module.from_numpy(array).cuda(),
        lambda tensor: tensor.cpu().resolve_conj().numpy(),
        module.cuda.synchronize,
        functions_of(module),
    )


def workloads(shrink: int) -> Iterator[tuple[str, list[NDArray[Any]]]]:
    generator = np.random.default_rng(1)

    def noise(dtype: type, batch: tuple[int, ...], *sides: int) -> NDArray[Any]:
        shape = (
            *(max(each // shrink, 2) for each in batch),
            *(each // shrink if each > 32 else each for each in sides),
        )
        values = generator.standard_normal(shape)
        if np.issubdtype(dtype, np.complexfloating):
            return np.asarray(values + 1j * generator.standard_normal(shape), dtype)
        return np.asarray(values, dtype)

    for real, complex_ in [(np.float32, np.complex64), (np.float64, np.complex128)]:
        yield "fft", [noise(complex_, (16384,), 4096)]
        yield "fft2", [noise(complex_, (), 8192, 8192)]
        yield "rfft", [noise(real, (16384,), 4096)]
        yield "matmul", [noise(real, (), 4096, 4096), noise(real, (), 4096, 4096)]
        for batch, side in [((), 2048), ((4096,), 16)]:
            square = noise(real, batch, side, side)
            yield "eigh", [square + square.swapaxes(-1, -2)]
        yield "svd", [noise(real, (), 1024, 1024)]
        yield "svd", [noise(real, (4096,), 16, 16)]


def measured(library: Library, name: str, arrays: list[NDArray[Any]]) -> tuple[float, NDArray[Any]]:
    """The best time, and the part of the answer that has no choice of signs."""
    function, inputs = library.find(name), [library.send(each) for each in arrays]
    result = function(*inputs)
    answer = library.fetch(result[1] if name == "svd" else result[0] if name == "eigh" else result)
    times: list[float] = []
    while len(times) < 5 or (sum(times) < 0.5 and len(times) < 200):
        library.wait()
        start = time.perf_counter()
        function(*inputs)
        library.wait()
        times.append(time.perf_counter() - start)
    return min(times), answer


def compare(own: Library, peers: list[Library], shrink: int = 1) -> bool:
    """Prints the table, and says whether all is well."""
    print(
        "| Workload |",
        *(f"{each.name}, ms |" for each in (own, *peers)),
        "Faster peer's time over ours | Difference |",
    )
    print("|---" * (4 + len(peers)) + "|")
    well = True
    for name, arrays in workloads(shrink):
        (seconds, answer), *others = (measured(each, name, arrays) for each in (own, *peers))
        ratio = min(each for each, _ in others) / seconds
        difference = max(float(abs(answer - each).max() / abs(each).max()) for _, each in others)
        # Rounding grows with the side, and fastest in the peers' Jacobi methods.
        agrees = difference <= 16 * arrays[0].shape[-1] * float(np.finfo(answer.dtype).eps)
        well &= agrees and ratio >= TARGET
        print(
            f"| {name} {'×'.join(map(str, arrays[0].shape))}, {arrays[0].dtype} |",
            *(f"{1000 * each:.3f} |" for each in (seconds, *(each for each, _ in others))),
            f"{ratio:.2f}{'' if ratio >= TARGET else f', below {TARGET}'} |",
            f"{difference:.0e}{'' if agrees else ', DISAGREES'} |",
            flush=True,
        )
    return well


def main() -> int | str:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--card", type=int, default=0, help="the number of the card")
    card = parser.parse_args().card
    try:
        td.infer("zeros", 1, device=f"cuda:{card}")
    except td.UnsupportedError as error:
        return f"Nothing was measured, since there is no GPU to measure on. {error}"
    peers, complete = [], True
    for make in (cupy, pytorch):
        try:
            peers.append(make(card))
        except (ImportError, RuntimeError, AssertionError, AttributeError) as error:
            complete = False
            print(
                f"{make.__name__} cannot use the card, so this run cannot meet the target: {error}",
                file=sys.stderr,
            )
    if not peers:
        return "Nothing was measured. Install CuPy and PyTorch for CUDA."
    return 0 if compare(ours(f"cuda:{card}"), peers) and complete else 1


if __name__ == "__main__":
    sys.exit(main())
