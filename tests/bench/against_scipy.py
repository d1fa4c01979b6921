"""Time and peak memory beside SciPy's, in the same run. Start it with `tensordesk run`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy
from scipy import fft, linalg, signal

import tensordesk as td

# Each child reports its own high-water mark; ru_maxrss would inherit the parent's.
PEAK = "print(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"


def best_time(work):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def workloads():
    generator = np.random.default_rng(1)
    long = generator.standard_normal(1 << 23)
    single = long.astype(np.float32)
    line, matrix = long[: 1 << 21].view(complex), long[: 1 << 20].reshape(1024, 1024)
    image = long.view(complex).reshape(2048, 2048)
    decaying = matrix / np.arange(1, 1025)
    band = signal.butter(4, (0.1, 0.2), "bandpass", fs=1, output="sos")
    frames = {"window": "hann", "nperseg": 1024, "noverlap": 512}
    return {
        "fft 2²⁰, complex128": (lambda: td.fft(line), lambda: fft.fft(line, workers=-1)),
        "fft2 2048², complex128": (lambda: td.fft2(image), lambda: fft.fft2(image, workers=-1)),
        "welch 2²³, segment 4096": (
            lambda: td.welch(long, nperseg=4096),
            lambda: signal.welch(long, nperseg=4096)[1],
        ),
        "spectrogram 2²³, float32, segment 1024": (
            lambda: td.spectrogram(single, **frames),
            lambda: signal.spectrogram(single, **frames)[2],
        ),
        "butterworth 2²³, band-pass": (
            lambda: td.butterworth(long, 0.1, 0.2),
            lambda: signal.sosfiltfilt(band, long),
        ),
        "matmul 1024": (lambda: td.matmul(matrix, matrix), lambda: matrix @ matrix),
        "svd 1024, first 5 of a decaying spectrum": (
            lambda: td.svd(decaying, rank=5).S,
            lambda: linalg.svd(decaying)[1][:5],
        ),
        "svd 1024, first 5 of noise": (lambda: td.svd(matrix, rank=5).S, lambda: linalg.svd(matrix)[1][:5]),
        "svd 1024": (lambda: td.svd(matrix).S, lambda: linalg.svd(matrix)[1]),
    }


def peak_mebibytes(code):
    environment = os.environ | {"PYTHONPATH": str(Path(td.__file__).parents[1])}
    return int(subprocess.check_output([sys.executable, "-c", f"{code}\n{PEAK}"], env=environment)) / 1024


def main():
    print(f"SciPy {scipy.__version__}, {os.cpu_count()} threads\n")
    print("| Workload | Ours, ms | SciPy's time over ours |\n|---|---|---|")
    for name, (ours, theirs) in workloads().items():
        expected = theirs()
        np.testing.assert_allclose(np.asarray(ours()), expected, rtol=0, atol=1e-5 * abs(expected).max())
        seconds = best_time(ours)
        print(f"| {name} | {1000 * seconds:.0f} | {best_time(theirs) / seconds:.1f} |")

    print("\n| Welch of a float32 file | Our peak, MiB | SciPy's peak over ours |\n|---|---|---|")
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
                print(f"| {4 << power >> 20} MiB, {average} | {ours:.0f} | {theirs / ours:.1f} |")


def multiway_memory():
    print("\n| Fit of 512×3×3×512, rank 4 | Peak growth over the input's size |\n|---|---|")
    setup = "import tensordesk as td; x = td.random((512, 3, 3, 512))\n"
    before = peak_mebibytes(setup)
    for name in ("cp", "tucker", "tensor_train"):
        settings = "" if name == "tensor_train" else ", max_iter=5, tol=0"
        growth = peak_mebibytes(
            f"{setup}import warnings; warnings.simplefilter('ignore'); td.{name}(x, 4{settings})"
        )
        print(f"| {name} | {(growth - before) / 18:.1f} |")


if __name__ == "__main__":
    main()
    multiway_memory()
