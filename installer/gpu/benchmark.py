"""Times a device beside CuPy and PyTorch on its card, or the CPU beside NumPy, and compares the answers."""

import functools
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from cases import Case, MismatchError, can, run
from numpy.typing import NDArray
from peers import RANK, SEGMENT, Library, on_card, on_host, tensordesk_on

FACTORIZATIONS = {"cholesky", "solve", "qr", "eigh", "svd", "cp"}


@dataclass
class Workload:
    operation: str
    shape: tuple[int, ...]
    dtype: type
    goal: float = 0.95
    pipeline: bool = False

    def inputs(self) -> list[NDArray[Any]]:
        generator = np.random.default_rng(1)
        complex_ = np.issubdtype(self.dtype, np.complexfloating)
        parts = generator.random(
            (*self.shape[:-1], self.shape[-1] * (1 + complex_)), np.finfo(self.dtype).dtype
        )
        x: NDArray[Any] = (parts - 0.5).view(self.dtype)
        if self.operation in ("eigh", "cholesky"):
            x = x + x.swapaxes(-1, -2)
        if self.operation in ("cholesky", "solve"):
            x += 2 * self.shape[-1] ** 0.5 * np.eye(self.shape[-1], dtype=self.dtype)
        if self.operation == "cp":
            first, second, third = (generator.standard_normal((side, RANK)) for side in self.shape)
            x += (first[:, None] * second) @ third.T
        second_operands = {"matmul": x, "multiply": x, "solve": x[..., :16]}
        return [x, second_operands[self.operation][::-1].copy()] if self.operation in second_operands else [x]


def workloads() -> Iterator[Workload]:
    for real, complex_ in [(np.float32, np.complex64), (np.float64, np.complex128)]:
        yield Workload("fft", (16384, 4096), complex_)
        yield Workload("fft2", (8192, 8192), complex_)
        for operation in ("rfft", "multiply", "sum"):
            yield Workload(operation, (16384, 4096), real)
        for operation in ("matmul", "cholesky", "solve"):
            yield Workload(operation, (4096, 4096), real)
        yield Workload("qr", (2048, 2048), real)
        yield Workload("eigh", (2048, 2048), real)
        yield Workload("eigh", (4096, 16, 16), real)
        yield Workload("svd", (1024, 1024), real)
    for real in (np.float32, np.float64):
        yield Workload("welch", (4, 1 << 24), real, goal=2, pipeline=True)
        yield Workload("spectrogram", (4, 1 << 24), real, pipeline=True)
        yield Workload("svd", (4096, 16, 16), real, pipeline=True)
    yield Workload("cp", (384, 384, 384), np.float64, goal=2, pipeline=True)


def shrunk(workload: Workload, times: int) -> Workload:
    shape = tuple(max(side // times, 32) if side > 32 else side for side in workload.shape)
    return Workload(workload.operation, shape, workload.dtype, workload.goal, workload.pipeline)


def best_time(work: Callable[[], object], wait: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.25 and len(times) < 100):
        wait()
        start = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - start)
    return min(times)


def measured(library: Library, workload: Workload, arrays: list[NDArray[Any]]) -> tuple[list[float], Any]:
    """The time on the device, for a pipeline also that with transfers, and a sample of the answer."""
    function = library.prepare(workload.operation, arrays)
    inputs = [library.send(each) for each in arrays]
    answer = library.fetch(function(*inputs)[0])
    times = [best_time(lambda: function(*inputs), library.wait)]
    if workload.pipeline:
        send = np.asarray if library.sends_by_itself else library.send
        times.append(best_time(lambda: list(map(library.fetch, function(*map(send, arrays)))), library.wait))
    if workload.operation == "qr":  # The signs of R's rows are a matter of choice.
        answer = abs(answer)
    return times, answer.flat[:: 1 + answer.size // 100_003]


def compare(own: Library, peers: list[Library], workload: Workload, goals: bool) -> None:
    arrays = workload.inputs()
    (times, answer), *others = (measured(each, workload, arrays) for each in (own, *peers))
    difference = max((float(abs(answer - each).max() / abs(each).max()) for _, each in others), default=0)
    for index, seconds in enumerate(times):
        theirs = [each[index] for each, _ in others]
        ratio = min(theirs, default=np.nan) / seconds
        print(
            f"| {name_of(workload)}{', with transfers' * index} |",
            *(f"{1000 * each:.3f} |" for each in (seconds, *theirs)),
            f"{ratio:.2f}{f', below {workload.goal}' if goals and ratio < workload.goal else ''} |",
            f"{difference:.0e} |",
        )
    # Rounding grows with the side, and fastest in Jacobi methods. A fit carries it through its iterations.
    rounding = float(np.finfo(answer.dtype).eps)
    allowed = (
        rounding**0.5 if workload.operation == "cp" else 16 * min(workload.shape[-1], SEGMENT) * rounding
    )
    if not difference <= allowed:
        raise MismatchError(f"it differs from a peer's by {difference:.0e} of the largest value")


def name_of(workload: Workload) -> str:
    return f"{workload.operation} {'×'.join(map(str, workload.shape))}, {np.dtype(workload.dtype)}"


def cases_of(device: str) -> Iterator[Case]:
    own = tensordesk_on(device)
    card = list(on_card(int(device.partition(":")[2] or 0))) if device != "cpu" else []
    peers = card or [on_host()]
    columns = ["Workload", *(f"{each.name}, ms" for each in (own, *peers)), "Best peer's time / ours"]
    print(*(f"| {each}" for each in columns), "| Difference |")
    print("|---" * (len(columns) + 1) + "|")
    for workload in workloads():
        # Without a card, the full sizes would take NumPy too long.
        each = workload if card else shrunk(workload, 8)
        x: NDArray[Any] = np.empty((2, 2), each.dtype)
        if can(device, "svd" if each.operation in FACTORIZATIONS else "negative", x):
            goals = device.startswith("cuda") and len(card) == 2
            yield name_of(each), functools.partial(compare, own, peers, each, goals)


if __name__ == "__main__":
    sys.exit(run(__doc__, cases_of))
