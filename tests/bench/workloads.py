"""What `against_peers.py` times, as each library spells it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Arrays = list[Any]


@dataclass
class Workload:
    """`calls` has an expression for each library, in the inputs `x` and `y` and the number of `threads`."""

    name: str
    inputs: Callable[[], Arrays]
    calls: dict[str, str]
    goal: float | None = None
    # What all libraries must agree on, from the inputs and a result's parts. Signs of vectors are free.
    answer: Callable[[Arrays, Arrays], Any] = lambda inputs, parts: parts[0]
    tolerance: float = 1e-11
    is_transform: bool = False
    answer_is_error: bool = False  # Then ours may be lower.
    # Its limit: so many operations on this type, or for a pass the moving of its inputs and result.
    arithmetic: tuple[float, type] | None = None
    is_pass: bool = False
    has_operators: bool = False


def noise(*shapes: tuple[int, ...], dtype: type = np.float64) -> Callable[[], Arrays]:
    def make() -> Arrays:
        generator = np.random.default_rng(1)
        if dtype is complex:
            return [generator.standard_normal((*shape, 2)).view(complex)[..., 0] for shape in shapes]
        return [generator.standard_normal(shape, dtype) for shape in shapes]

    return make


def symmetric(*shape: int, dtype: type = np.float64) -> Callable[[], Arrays]:
    return lambda: [each + each.swapaxes(-1, -2).conj() for each in noise(shape, dtype=dtype)()]


def low_rank_with_noise(side: int, rank: int) -> Callable[[], Arrays]:
    def make() -> Arrays:
        *factors, errors = noise(*[(side, rank)] * 3, (side,) * 3)()
        return [np.einsum("ir,jr,kr->ijk", *factors, optimize=True) + 0.1 * np.sqrt(rank) * errors]

    return make


def transform(name: str, shape: tuple[int, ...], axes: tuple[int, ...], dtype: type = complex) -> Workload:
    function, ducc = ("fftn", "c2c") if dtype is complex else ("rfftn", "r2c")
    calls = {
        "Tensordesk": f"td.{function}(x, axes={axes})",
        "NumPy": f"np.fft.{function}(x, axes={axes})",
        "SciPy": f"scipy.fft.{function}(x, axes={axes}, workers=threads)",
        "ducc": f"ducc0.fft.{ducc}(x, axes={axes}, nthreads=threads)",
        "PyTorch": f"torch.fft.{function}(x, dim={axes})",
    }
    tolerance = 1e-5 if dtype is np.float32 else 1e-13
    return Workload(
        name, noise(shape, dtype=dtype), calls, 1.2, tolerance=tolerance, is_transform=True, is_pass=True
    )


def algebra(call: str, with_scipy: bool = True) -> dict[str, str]:
    prefixes = {"Tensordesk": "td", "NumPy": "np.linalg", "PyTorch": "torch.linalg"}
    prefixes |= {"SciPy": "scipy.linalg"} if with_scipy else {}
    return {library: f"{prefix}.{call}" for library, prefix in prefixes.items()}


def svd_answer(inputs: Arrays, parts: Arrays) -> Any:
    u, s, vh = parts
    return np.concatenate([s.ravel(), (u * s[..., None, :] @ vh).ravel()])


def eigh_answer(inputs: Arrays, parts: Arrays) -> Any:
    values, vectors = parts
    rebuilt = vectors * values[..., None, :] @ vectors.swapaxes(-1, -2).conj()
    return np.concatenate([values.ravel(), rebuilt.ravel()])


def cp_answer(inputs: Arrays, parts: Arrays) -> Any:
    """The share of the data that the model explains."""
    model = np.einsum("r,ir,jr,kr->ijk", *parts, optimize=True)
    return 1 - np.sum((model - inputs[0]) ** 2) / np.sum(inputs[0] ** 2)


def cp(name: str, start: str, side: int, tolerance: float) -> Workload:
    products = (30 * 2 * 16 * side**3, np.float64)  # Three with the tensor in two iterations.
    theirs = f"parafac(x, 16, n_iter_max=20, tol=0, init={start!r}, random_state=0)"
    calls = {
        "Tensordesk": f"(model := td.cp(x, 16, init={start!r}, max_iter=20, tol=0)).weights, model.factors",
        "TensorLy": theirs,
        "TensorLy on PyTorch": theirs,
    }
    return Workload(name, low_rank_with_noise(side, 16), calls, 6, cp_answer, tolerance, arithmetic=products)


def welch(name: str, samples: int) -> Workload:
    calls = {"Tensordesk": "td.welch(x, nperseg=4096)", "SciPy": "scipy.signal.welch(x, nperseg=4096)[1]"}
    return Workload(name, noise((samples,)), calls, 10)


def spectrogram(name: str, samples: int) -> Workload:
    # PyTorch cannot detrend, and leaves the scaling to its caller.
    frames = "window='hann', nperseg=1024, noverlap=512, detrend=False"
    calls = {
        "Tensordesk": f"td.spectrogram(x, {frames})",
        "SciPy": f"scipy.signal.spectrogram(x, {frames})[2]",
        "PyTorch": "torch.stft(x, 1024, 512, window=torch.hann_window(1024) / 192**0.5, center=False, "
        "return_complex=True).abs().square()",
    }
    return Workload(
        name, noise((samples,), dtype=np.float32), calls, 6, lambda _, parts: parts[0][1:-1], 1e-5
    )


def matmul(name: str, side: int, dtype: type = np.float64) -> Workload:
    calls = {"Tensordesk": "td.matmul(x, y)", "NumPy": "x @ y", "PyTorch": "x @ y"}
    inputs = noise((side, side), (side, side), dtype=dtype)
    return Workload(
        name, inputs, calls, 1, tolerance=500 * np.finfo(dtype).eps, arithmetic=(2 * side**3, dtype)
    )


def svd(name: str, shape: tuple[int, ...], goal: float, dtype: type = np.float64) -> Workload:
    return Workload(
        name,
        noise(shape, dtype=dtype),
        algebra("svd(x, full_matrices=False)", len(shape) == 2),
        goal,
        svd_answer,
    )


def eigh(name: str, shape: tuple[int, ...], goal: float, dtype: type = np.float64) -> Workload:
    calls = algebra("eigh(x)", False)
    calls |= {"SciPy": "scipy.linalg.eigh(x, driver='evd')"} if len(shape) == 2 else {}
    return Workload(name, symmetric(*shape, dtype=dtype), calls, goal, eigh_answer)


def solves(name: str, count: int) -> Workload:
    inputs = noise((count, 8, 8), (count, 8, 1))
    return Workload(name, inputs, algebra("solve(x, y)"), 3, lambda given, parts: given[0] @ parts[0], 1e-9)


def change_of_basis(name: str, side: int) -> Workload:
    operands = "'pqrs,pi,qj,rk,sl->ijkl', x, y, y, y, y"
    calls = {
        "Tensordesk": f"td.einsum({operands})",
        "NumPy": f"np.einsum({operands}, optimize=True)",
        "PyTorch": f"torch.einsum({operands})",
    }
    return Workload(name, noise((side,) * 4, (side, side)), calls, 1.2, arithmetic=(8 * side**5, np.float64))


def leading_values(name: str, inputs: Callable[[], Arrays]) -> Workload:
    calls = {
        "Tensordesk": "td.svd(x, rank=5).S",
        "SciPy": "np.sort(scipy.sparse.linalg.svds(x, 5)[1])[::-1]",
        "SciPy's PROPACK": "np.sort(scipy.sparse.linalg.svds(x, 5, solver='propack', maxiter=400)[1])[::-1]",
    }
    return Workload(name, inputs, calls, 1)


def band_pass(name: str, *shape: int) -> Workload:
    sections = "scipy.signal.butter(4, (0.1, 0.2), 'bandpass', fs=1, output='sos')"
    calls = {
        "Tensordesk": "td.filter(x, 0.1, 0.2, axis=-1)",
        "SciPy": f"scipy.signal.sosfiltfilt({sections}, x)",
    }
    return Workload(name, noise(shape), calls, 4, is_pass=True)


def levels(name: str, samples: int) -> Workload:
    calls = {
        "Tensordesk": "np.asarray(td.db(abs(td.fft(x)) ** 2, kind='power'))",
        "PyTorch": "10 * torch.log10(abs(torch.fft.fft(x)) ** 2)",
        "numexpr": "numexpr.evaluate('10 * log10(z.real**2 + z.imag**2)', "
        "{'z': scipy.fft.fft(x, workers=threads)})",
    }
    return Workload(name, noise((samples,), dtype=complex), calls, 1, is_pass=True)


def expression(name: str, samples: int, formula: str) -> Workload:
    """`a` and `b` are each library's own arrays."""
    calls = {
        "Tensordesk": f"np.asarray({formula})",
        "NumPy": formula,
        "PyTorch": formula,
        "numexpr": f"numexpr.evaluate({formula!r}, {{'a': a, 'b': b}})",
    }
    return Workload(name, noise((samples,), (samples,)), calls, 1, is_pass=True, has_operators=True)


def chain(name: str, samples: int) -> Workload:
    """Open, calibrate, band-pass, envelope, resample and Welch. `x` is the path of a recording at 48 kHz."""

    def recording() -> Arrays:
        path = Path(__file__).resolve().parents[2] / f"build/bench-{samples}.npy"
        if not path.exists():
            np.save(path, noise((samples,), dtype=np.float32)()[0])
        return [np.array(str(path))]

    ours = "td.filter(td.with_unit(td.open(str(x), fs=48000), 'g', scale=2.5), 2000, 5000)"
    sections = "scipy.signal.butter(4, (2000, 5000), 'bandpass', fs=48000, output='sos')"
    theirs = f"scipy.signal.sosfiltfilt({sections}, 2.5 * np.load(str(x)))"
    calls = {
        "Tensordesk": f"td.welch(td.resample(td.envelope({ours}), fs=6000), nperseg=4096)",
        "SciPy": f"scipy.signal.welch(scipy.signal.resample_poly(abs(scipy.signal.hilbert({theirs})), 1, 8), "
        "6000, nperseg=4096)[1]",
    }
    return Workload(name, recording, calls, 5, tolerance=1e-4)


def third_octaves(name: str, samples: int) -> Workload:
    # The peer's Butterworth filters and our square edges agree as far as noise lets them.
    calls = {
        "Tensordesk": "10 * np.log10(np.asarray(td.octaves(x, fs=48000))[10:] / 4e-10)",
        "PyOctaveBand": "pyoctaveband.octavefilter(x, 48000, fraction=3, limits=[20, 20000])[0][10:]",
    }
    return Workload(name, noise((samples,)), calls, 10, tolerance=5e-3)


def wavelets(name: str, samples: int) -> Workload:
    """96 rows over eight octaves. The peer's rows start at the top, and its wavelet is longer."""
    calls = {
        "Tensordesk": "td.cwt(x, 0.25 / 2 ** (95 / 12), 0.2500001)",
        "fCWT": "fcwt.cwt(x, 1024, 1, 256, 96, threads, 'log')[1][::-1]",
    }

    def powers(inputs: Arrays, parts: Arrays) -> Any:
        means = np.mean(abs(parts[0][:, 20_000:-20_000]) ** 2, 1)
        return means / means.sum()

    return Workload(name, noise((samples,), dtype=np.float32), calls, 1, powers, 0.1)


def lomb_scargle(name: str, count: int) -> Workload:
    def uneven() -> Arrays:
        values, steps = noise((count,), (count,))()
        return [values - values.mean(), np.cumsum(abs(steps))]

    frequencies = f"np.linspace(0.001, 0.5, {count})"
    calls = {
        "Tensordesk": f"td.lomb_scargle(td.tensor(x, [td.Axis('time', coords=y)]), 0.001, 0.5, {count})",
        "SciPy": f"np.sqrt(4 / {count} * scipy.signal.lombscargle(y, x, 2 * np.pi * {frequencies}))",
    }
    return Workload(name, uneven, calls, 20, tolerance=1e-8)


BACK_TO_REAL = {
    "Tensordesk": "td.irfft2(x)",
    "SciPy": "scipy.fft.irfft2(x, workers=threads)",
    "ducc": "ducc0.fft.c2r(x, lastsize=2048, forward=False, inorm=2, nthreads=threads)",
}

WORKLOADS = [
    transform("fft 2²⁰", (1 << 20,), (0,)),
    transform("rfft 4096×1024, float32", (4096, 1024), (1,), np.float32),
    transform("fft2 2048²", (2048, 2048), (0, 1)),
    transform("fft 1,000,003", (1_000_003,), (0,)),
    transform("rfftn 256³, float32", (256, 256, 256), (0, 1, 2), np.float32),
    transform("fft down 1024×4096", (1024, 4096), (0,)),
    welch("welch 2²⁴, segment 4096", 1 << 24),
    spectrogram("spectrogram 2²³, float32, segment 1024", 1 << 23),
    matmul("matmul 2048", 2048),
    matmul("matmul 2048, float32", 2048, np.float32),
    svd("svd 1024", (1024, 1024), 1),
    eigh("eigh 1024", (1024, 1024), 1),
    svd("thin svd 100000×64", (100_000, 64), 1.5),
    eigh("eigh of 200000 3×3", (200_000, 3, 3), 10),
    svd("svd of 200000 3×3", (200_000, 3, 3), 10),
    eigh("eigh of 100000 complex 4×4", (100_000, 4, 4), 5, complex),
    svd("svd of 100000 complex 4×4", (100_000, 4, 4), 5, complex),
    svd("svd of 20000 complex 8×8", (20_000, 8, 8), 5, complex),
    solves("50000 8×8 solves", 50_000),
    change_of_basis("einsum pqrs,pi,qj,rk,sl->ijkl, 48", 48),
    # Other starts, and our extrapolation, leave the libraries at different fits after 20 iterations.
    cp("CP 200³, rank 16, 20 iterations, random start", "random", 200, 0.15),
    cp("CP 200³, rank 16, 20 iterations, SVD start", "svd", 200, 0.15),
    Workload("irfft2 2048×1025", noise((2048, 1025), dtype=complex), BACK_TO_REAL),
    band_pass("filter 2²³, Butterworth band-pass", 1 << 23),
    band_pass("filter 32×2¹⁸", 32, 1 << 18),
    levels("db(abs(fft(x))**2), 2²²", 1 << 22),
    expression("five terms of 2²³", 1 << 23, "2 * a + 3 * b - a * b + 0.5 * a * a - b / 4"),
    chain("chain from a file of 2²⁴, float32", 1 << 24),
    third_octaves("third octaves of 30 s at 48 kHz", 30 * 48_000),
    wavelets("wavelets 96×2¹⁷, float32", 1 << 17),
    lomb_scargle("Lomb–Scargle 5000×5000", 5000),
    leading_values("first 5 singular values of 1024² noise", noise((1024, 1024))),
]

# Each with about ten times the data of the first, and the growth of the algorithm's count of operations.
GROWTH = [
    (transform("fft 10⁵", (10**5,), (0,)), transform("10⁶", (10**6,), (0,)), 12),
    (transform("fft 10⁶", (10**6,), (0,)), transform("10⁷", (10**7,), (0,)), 11.7),
    (transform("fft2 1000²", (1000, 1000), (0, 1)), transform("3200²", (3200, 3200), (0, 1)), 12),
    (welch("welch 4·10⁶", 4 * 10**6), welch("4·10⁷", 4 * 10**7), 10),
    (spectrogram("spectrogram 4·10⁶", 4 * 10**6), spectrogram("4·10⁷", 4 * 10**7), 10),
    (chain("chain 10⁷", 10**7), chain("10⁸", 10**8), 10),
    (matmul("matmul 640", 640), matmul("2024", 2024), 31.6),
    (svd("svd 400", (400, 400), 0), svd("1265", (1265, 1265), 0), 31.6),
    (svd("thin svd 20000×64", (20_000, 64), 0), svd("200000×64", (200_000, 64), 0), 10),
    (eigh("eigh of 10⁵ 3×3", (10**5, 3, 3), 0), eigh("10⁶", (10**6, 3, 3), 0), 10),
    (solves("50000 solves", 50_000), solves("500000", 500_000), 10),
    (cp("CP 100³", "random", 100, 0), cp("215³", "random", 215, 0), 9.9),
]

# On tensors `t` and NumPy arrays `x` of 16 elements.
TINY_CALLS = ["td.add(t, t)", "t * 2", "td.sqrt(t)", "td.sum(t)", "td.fft(t)", "td.matmul(t, t)", "td.fft(x)"]
