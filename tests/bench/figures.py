"""A line of 100 million points as a figure, beside Matplotlib: PYTHONPATH=build/python python3 figures.py."""

import tempfile
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import tensordesk as td

values = np.random.default_rng(1).standard_normal(100_000_000, np.float32)
values[[50_000_001, 70_000_003]] = 20, -20
view = td.plot(values)


def theirs(path):
    figure = Figure((160 / 25.4, 100 / 25.4))
    figure.add_subplot().plot(values)
    figure.savefig(path, dpi=200)


def measured(save, path):
    start = time.perf_counter()
    save(path)
    return time.perf_counter() - start, path.stat().st_size / 1000


print("| Format | Seconds | kB | Matplotlib's time over ours | Its kB |\n|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as folder:
    for extension in ("pdf", "svg", "png"):
        (seconds, size), (peer, peer_size) = (
            measured(save, Path(folder, f"a.{extension}")) for save in (view.save, theirs)
        )
        print(
            f"| {extension.upper()} | {seconds:.2f} | {size:.0f} | {peer / seconds:.1f} | {peer_size:.0f} |"
        )
