"""Time and memory, as every benchmark here takes them."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Each child reports its own high-water mark; ru_maxrss would inherit the parent's.
PEAK = "print(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"


def best_time(work: Callable[[], object], runs: int = 5, seconds: float = 0) -> float:
    """The shortest of at least `runs` calls, which go on for at least `seconds`."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < runs or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def resident_bytes(field: str) -> int:
    """VmRSS is what this process holds now, and VmHWM the most that it has held."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def forget_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def peak_mebibytes(code: str) -> float:
    """Of a fresh Python process that runs `code`, and finds the modules that this one does."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return int(subprocess.check_output([sys.executable, "-c", f"{code}\n{PEAK}"], env=environment)) / 1024
