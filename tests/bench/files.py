"""Reading files beside pandas, NumPy and h5py, in the same run. Start it with `tensordesk run`."""

import json
import os
import struct
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from measuring import best_time, peak_mebibytes

import tensordesk as td

ROWS = 500_000


def tables() -> Iterator[tuple[str, pd.DataFrame, dict[str, object], dict[str, object]]]:
    """A name, a table, how pandas writes it, and what pandas must be told to read it."""
    generator = np.random.default_rng(1)
    noise = pd.DataFrame(generator.standard_normal((ROWS, 8)), columns=list("abcdefgh"))
    german: dict[str, object] = {"sep": ";", "decimal": ","}
    yield "17 digits", noise, {}, {}
    yield "4 decimals", noise.round(4), {}, {}
    yield "whole numbers", (noise * 100).astype(int), {}, {}
    yield "decimal commas, a tenth empty", noise.round(4).mask(noise > 1.28), german, german
    yield "quoted", noise.round(4), {"quoting": 1}, {}
    yield "one column", pd.DataFrame({"a": generator.standard_normal(8 * ROWS).round(4)}), {}, {}
    dated = noise.round(4).assign(a=pd.date_range("2024-01-01", periods=ROWS, freq="s"))
    yield "dates first", dated, {}, {"index_col": 0, "parse_dates": True}


def compare_tables(path: Path) -> None:
    print(f"| CSV of 4 million cells | Ours, ms | pandas {pd.__version__}'s time over ours |\n|---|---|---|")
    for name, table, writing, reading in tables():
        table.to_csv(path, index=False, **writing)
        theirs = partial(pd.read_csv, path, **reading)
        # By default, pandas rounds the last digits wrongly.
        np.testing.assert_array_equal(td.open(path), theirs(float_precision="round_trip"))
        seconds = best_time(partial(td.open, path))
        print(f"| {name} | {1000 * seconds:.0f} | {best_time(theirs) / seconds:.1f} |")


def recordings(folder: Path, size: int) -> Iterator[tuple[Path, Callable[[], object]]]:
    """Sparse files of `size` bytes of float32, each with the way that a peer opens it without loading it."""
    count = size // 4
    np.lib.format.open_memmap(folder / "a.npy", "w+", np.float32, (count,))
    yield folder / "a.npy", lambda: np.load(folder / "a.npy", "r")

    for name in ("a.f32", "a.sigmf-data"):
        np.memmap(folder / name, np.float32, "w+", shape=count)
    (folder / "a.sigmf-meta").write_text(json.dumps({"global": {"core:datatype": "rf32_le"}}))
    for name in ("a.f32", "a.sigmf-data"):
        yield folder / name, partial(np.memmap, folder / name, np.float32, "r")

    with h5py.File(folder / "a.h5", "w") as file:
        file.create_dataset("x", (count,), np.float32)[-1] = 1
    yield folder / "a.h5", lambda: h5py.File(folder / "a.h5")["x"].shape

    header = b"RF64\xff\xff\xff\xffWAVEds64" + struct.pack("<IQQQI", 28, size + 72, size, count, 0)
    header += b"fmt " + struct.pack("<IHHIIHH", 16, 3, 1, 48000, 192000, 4, 32) + b"data\xff\xff\xff\xff"
    (folder / "a.rf64").write_bytes(header)
    os.truncate(folder / "a.rf64", len(header) + size)
    yield folder / "a.rf64", lambda: np.memmap(folder / "a.rf64", np.float32, "r", len(header))


def compare_recordings(folder: Path) -> None:
    print(
        "\n| 8 GB of float32 | Opening, ms | Peer's time over ours | Welch's peak, MiB |\n|---|---|---|---|"
    )
    for path, theirs in recordings(folder, 8 * 10**9):
        seconds = best_time(partial(td.open, path))
        peak = peak_mebibytes(f"import tensordesk as td; td.welch(td.open({str(path)!r}))")
        print(f"| {path.suffix} | {1000 * seconds:.2f} | {best_time(theirs) / seconds:.1f} | {peak:.0f} |")
        path.unlink()


def stream_chain(path: Path) -> None:
    print("\n| Calibrate, band-pass, envelope, resample, Welch | Seconds | Peak, MiB |\n|---|---|---|")
    noise = np.random.default_rng(3).standard_normal(10**7, np.float32)
    code = (
        f"import tensordesk as td; x = td.with_unit(td.open({str(path)!r}, fs=48000), 'g', scale=2.5); "
        "td.welch(td.resample(td.envelope(td.filter(x, 2000, 5000)), fs=6000))"
    )
    for repeats in (20, 200):
        with path.open("wb") as file:
            for _ in range(repeats):
                noise.tofile(file)
        os.sync()
        start = time.perf_counter()
        peak = peak_mebibytes(code)
        print(f"| {path.stat().st_size / 1e9:g} GB | {time.perf_counter() - start:.1f} | {peak:.0f} |")
    path.unlink()


def chunkings() -> Iterator[tuple[str, np.ndarray, tuple[int, ...] | bool]]:
    noise = np.random.default_rng(2).standard_normal((64, 2**18), np.float32)
    for kind, samples in [("float32", noise), ("int16", (100 * noise).astype(np.int16))]:
        for name, chunks in [
            ("one channel each", (1, 2**14)),
            ("whole channels", (1, 2**18)),
            ("whole rows", (64, 256)),
        ]:
            yield f"{kind}, {name}, time last", samples, chunks
            yield f"{kind}, {name}, time first", samples.T, chunks[::-1]
        yield f"{kind}, automatic, time last", samples, True
        yield f"{kind}, automatic, time first", samples.T, True
        yield f"{kind}, one signal, automatic", samples.ravel(), True
        yield f"{kind}, one signal, chunks of 2²²", samples.ravel(), (2**22,)


def compare_compressed(path: Path) -> None:
    def read_once() -> object:
        with h5py.File(path) as file:
            return file["x"][()]

    def welch(axis: int) -> object:
        return td.welch(td.open(path), axis=axis)

    print("\n| Welch's time over h5py's for one read, 2²⁴ samples | gzip | With shuffle |\n|---|---|---|")
    for name, samples, chunks in chunkings():
        ratios = []
        for shuffle in (False, True):
            with h5py.File(path, "w") as file:
                file.create_dataset("x", data=samples, chunks=chunks, compression=1, shuffle=shuffle)
            ours = best_time(partial(welch, int(np.argmax(samples.shape))), 3)
            ratios.append(f"{ours / best_time(read_once, 3):.2f}")
        print(f"| {name} | {' | '.join(ratios)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        compare_tables(Path(temporary) / "table.csv")
        compare_recordings(Path(temporary))
        stream_chain(Path(temporary) / "long.f32")
        compare_compressed(Path(temporary) / "compressed.h5")
