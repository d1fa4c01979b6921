#!/usr/bin/python3
"""Times Tensordesk beside NumPy, SciPy and more specialised libraries, and checks that the answers agree.

The peers install into build/peers on the first run. Words on the command line choose the rows that hold one,
or the sections "tiny", "growth" and "memory". Each library has a fresh process for each workload, so that
none inherits the plans, memory or spinning threads of another.
"""

import importlib
import importlib.metadata
import math
import os
import pickle
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from measuring import best_time, forget_peak, peak_mebibytes, resident_bytes
from model_workloads import MODELS
from workloads import GROWTH, TINY_CALLS, WORKLOADS, Workload, noise

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
PEERS = BUILD / "peers"
THREADS = len(os.sched_getaffinity(0))
ROUNDS = 5
OURS = "Tensordesk"
ROWS = [*WORKLOADS, *MODELS]
EVERY_WORKLOAD = [*ROWS, *(each for *pair, _ in GROWTH for each in pair)]


@dataclass
class FirstCalls:
    seconds: float
    peak_growth: int
    input_bytes: int
    output_bytes: int
    answer: Any


def enter_environment_of_peers() -> None:
    if Path(sys.prefix) == PEERS:
        return
    wanted, installed = HERE / "peer-requirements.txt", PEERS / "installed"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        subprocess.check_call([sys.executable, "-m", "venv", PEERS])
        subprocess.check_call([PEERS / "bin/pip", "install", "--requirement", wanted])
        installed.write_text(wanted.read_text())
    limits = {f"{library}_NUM_THREADS": str(THREADS) for library in ("OMP", "MKL", "OPENBLAS")}
    environment = os.environ | limits | {"PYTHONPATH": str(BUILD / "python")}
    os.execve(PEERS / "bin/python", [PEERS / "bin/python", __file__, *sys.argv[1:]], environment)


def names_for(library: str, inputs: list[Any], has_operators: bool = False) -> dict[str, Any]:
    """What a workload's expression may use. A process loads only the library that it measures."""
    names: dict[str, Any] = {"np": np, "threads": THREADS}
    if library == OURS:
        names["td"] = importlib.import_module("tensordesk")
    if library == "numexpr":
        names |= {"numexpr": importlib.import_module(library), "scipy": __import__("scipy.fft")}
    if "SciPy" in library:
        for part in ("fft", "linalg", "optimize", "signal", "sparse.linalg"):
            names["scipy"] = __import__(f"scipy.{part}")
    if library == "ducc":
        names["ducc0"] = importlib.import_module("ducc0")
    if library in ("PyOctaveBand", "fCWT"):  # fCWT imports Matplotlib without declaring it.
        names[library.lower()] = importlib.import_module(library.lower())
    if "PyTorch" in library:
        names["torch"] = importlib.import_module("torch")
        assert names["torch"].backends.mkl.is_available(), (
            "this PyTorch has no MKL, and would be no fair peer"
        )
        inputs = [names["torch"].from_numpy(each) for each in inputs]
    if "TensorLy" in library:
        importlib.import_module("tensorly").set_backend("pytorch" if "PyTorch" in library else "numpy")
        names |= vars(importlib.import_module("tensorly.decomposition"))
    if library == "scikit-learn":
        names["NMF"] = importlib.import_module("sklearn.decomposition").NMF
    if has_operators:
        names |= zip("ab", map(names["td"].tensor, inputs) if library == OURS else inputs, strict=True)
    return names | dict(zip("xy", inputs, strict=False))


def parts_of(result: Any) -> list[Any]:
    if hasattr(result, "__array__"):
        return [np.asarray(result)]
    return [part for each in result for part in parts_of(each)]


def bytes_of(array: Any) -> int:
    """An array of text is the path of a file, which counts in its place."""
    return Path(str(array)).stat().st_size if array.dtype.kind == "U" else int(array.nbytes)


def serve(workload: Workload, library: str) -> None:
    """Sends the facts of the first calls, and then a warm time for each line that it reads."""

    def send(value: object) -> None:
        pickle.dump(value, sys.stdout.buffer)
        sys.stdout.flush()

    warnings.simplefilter("ignore")
    inputs = workload.inputs()
    call = eval(f"lambda: ({workload.calls[library]})", names_for(library, inputs, workload.has_operators))
    forget_peak()
    before = resident_bytes("VmRSS")
    seconds = best_time(call, 1)
    parts = parts_of(call())
    peak = resident_bytes("VmHWM") - before
    sizes = (sum(map(bytes_of, arrays)) for arrays in (inputs, parts))
    send(FirstCalls(seconds, peak, *sizes, workload.answer(inputs, parts)))
    del parts
    for _ in sys.stdin:
        send(best_time(call, 1, 0.25))


class Contender:
    """One library at one workload, in a process of its own."""

    def __init__(self, workload: Workload, library: str) -> None:
        self.library = library
        command = [sys.executable, __file__, "--serve", str(EVERY_WORKLOAD.index(workload)), library]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.first: FirstCalls = pickle.load(self.process.stdout)
        self.warm = math.inf

    def take_turn(self) -> None:
        time.sleep(0.1)  # The threads of the one before may still be spinning.
        os.write(self.process.stdin.fileno(), b"\n")
        self.warm = min(self.warm, pickle.load(self.process.stdout))


def race(contenders: list[Contender], peers: list[Contender]) -> None:
    """They take turns, so that a busy spell of the machine falls on all. A peer far behind retires."""
    for _ in range(ROUNDS):
        pace = min((each.warm for each in peers), default=math.inf)
        for each in [*contenders, *(peer for peer in peers if peer.warm <= 2 * pace)]:
            each.take_turn()
    for each in [*contenders, *peers]:
        each.process.communicate()


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.{1 if seconds < 0.02 else 0}f}"


def limits() -> list[float]:
    """Operations a second on doubles, and bytes moved a second."""
    program = BUILD / "bench-limits"
    options = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
    subprocess.check_call(["c++", *options, HERE / "limits.cpp", "-o", program])
    return [*map(float, subprocess.check_output([program, str(THREADS)]).split())]


def print_mean(name: str, ratios: list[float], goal: float) -> None:
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\n{len(ratios)} {name}: geometric mean {mean:.2f} (goal {goal}), least {min(ratios):.2f}")


def compare(workloads: list[Workload]) -> None:
    operations, bandwidth = limits()
    print(f"Limits: {operations / 1e9:.0f} GFLOP/s in float64, and {bandwidth / 1e9:.0f} GB/s")
    print_head(
        *("Workload", "Ours, ms", "Fastest peer, ms", "Ratio", "Goal", "Share of the limit"),
        *("Our first call, ms", "Our peak memory", "The peer's"),
    )
    ratios, transforms = [], []
    for workload in workloads:
        ours = Contender(workload, OURS)
        peers = [Contender(workload, library) for library in workload.calls if library != OURS]
        race([ours], peers)
        for peer in peers:
            allowed = workload.tolerance * np.abs(peer.first.answer).max()
            if workload.answer_is_error and ours.first.answer < peer.first.answer:
                continue
            np.testing.assert_allclose(ours.first.answer, peer.first.answer, 0, allowed, err_msg=peer.library)
        fastest = min(peers, key=lambda peer: peer.warm)
        ratio = fastest.warm / ours.warm
        ratios.append(ratio)
        transforms += [ratio] if workload.is_transform else []
        needed = ours.first.input_bytes + ours.first.output_bytes
        least = needed / bandwidth if workload.is_pass else 0
        if workload.arithmetic:
            least = workload.arithmetic[0] * np.dtype(workload.arithmetic[1]).itemsize / 8 / operations
        print_row(
            *(workload.name, milliseconds(ours.warm), f"{fastest.library} {milliseconds(fastest.warm)}"),
            *(
                f"{ratio:.2f}",
                workload.goal or "",
                f"{least / ours.warm:.0%}" if least else "",
                milliseconds(ours.first.seconds),
            ),
            *(
                f"{(each.input_bytes + each.peak_growth) / needed:.2f}"
                for each in (ours.first, fastest.first)
            ),
        )
    print_mean("transforms", transforms, 2.2)
    print_mean("rows", ratios, 4)


def tiny() -> None:
    print_head("Call on 4×4 values", "µs")
    names = names_for(OURS, noise((4, 4))())
    names["t"] = names["td"].tensor(np.abs(names["x"]))
    rounds = [[timeit.timeit(call, number=1000, globals=names) for call in TINY_CALLS] for _ in range(100)]
    for call, seconds in zip(TINY_CALLS, np.min(rounds, 0), strict=True):
        print_row(f"`{call}`", f"{seconds * 1000:.1f}")


def growth() -> None:
    print_head("Ten times the data", "Growth of our time", "Growth of the arithmetic")
    for small, large, expected in GROWTH:
        pair = [Contender(each, OURS) for each in (small, large)]
        race(pair, [])
        print_row(f"{small.name} to {large.name}", f"{pair[1].warm / pair[0].warm:.1f}", expected)


def memory() -> None:
    print_head("Welch of a float32 file", "Our peak, MiB", "SciPy's peak over ours")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/noise.npy"
        for power in (23, 26):
            np.save(path, np.random.default_rng(2).standard_normal(1 << power, np.float32))
            for average in ("mean", "median"):
                settings = f"nperseg=4096, average={average!r}"
                ours = peak_mebibytes(f"import tensordesk as td; td.welch(td.open({path!r}), {settings})")
                theirs = peak_mebibytes(
                    f"import numpy, scipy.signal; scipy.signal.welch(numpy.load({path!r}, 'r'), {settings})"
                )
                print_row(f"{4 << power >> 20} MiB, {average}", f"{ours:.0f}", f"{theirs / ours:.1f}")

    print_head("Fit of 512×3×3×512, rank 4", "Peak growth over the input's size")
    setup = (
        "import warnings, tensordesk as td; warnings.simplefilter('ignore'); x = td.random((512, 3, 3, 512))"
    )
    before = peak_mebibytes(setup)
    for name in ("cp", "tucker", "tensor_train"):
        settings = "" if name == "tensor_train" else ", max_iter=5, tol=0"
        print_row(name, f"{(peak_mebibytes(f'{setup}; td.{name}(x, 4{settings})') - before) / 18:.1f}")


def main(words: list[str]) -> None:
    if words[:1] == ["--serve"]:
        serve(EVERY_WORKLOAD[int(words[1])], words[2])
        return
    enter_environment_of_peers()
    packages = (HERE / "peer-requirements.txt").read_text().split()
    processor = Path("/proc/cpuinfo").read_text()
    print(
        re.findall(r"model name\s*: (.*)", processor)[0],
        "with" if "avx512f" in processor else "without",
        "AVX-512",
    )
    print(
        ", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages) + f"; {THREADS} threads"
    )
    if chosen := [each for each in ROWS if not words or any(word in each.name for word in words)]:
        compare(chosen)
    for section in (tiny, growth, memory):
        if not words or section.__name__ in words:
            section()


if __name__ == "__main__":
    main(sys.argv[1:])
