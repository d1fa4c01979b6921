"""Checks and times Tensordesk on this machine's GPUs, and writes one report. Exits with 1 if a case fails."""

import argparse
import os
import platform
import queue
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import tensordesk as td

SECONDS = 450
SECONDS_PER_CASE = 90
HERE = Path(__file__).parent
STAGES = {
    "selftest": ("Self-test", [str(Path(td.__file__).parents[2] / "bin/tensordesk-selftest")]),
    "operations": ("Operations against the CPU", [sys.executable, "-B", str(HERE / "operations.py")]),
    "benchmark": ("Benchmark", [sys.executable, "-B", str(HERE / "benchmark.py")]),
}


@dataclass
class Outcome:
    cases: int = 0
    failures: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)


def lines_of(process: subprocess.Popen[str], deadline: float) -> Iterator[str]:
    """Kills the process and raises TimeoutError if it falls silent, or at the deadline."""
    lines: queue.Queue[str | None] = queue.Queue()

    def read() -> None:
        for line in process.stdout or ():
            lines.put(line.rstrip())
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            line = lines.get(timeout=max(min(SECONDS_PER_CASE, deadline - time.monotonic()), 0))
            if line is None:
                return
            yield line
    except queue.Empty:
        process.kill()
        raise TimeoutError from None


def follow(command: Sequence[str], deadline: float) -> Outcome:
    """Runs a stage, and starts it again after each case that ends its process."""
    outcome = Outcome()
    while True:
        present, finished, first = "starting", False, outcome.cases + 1
        with subprocess.Popen(
            [*command, "--from", str(first)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            try:
                for line in lines_of(process, deadline):
                    if started := re.fullmatch(r"case (\d+) (.*)", line):
                        outcome.cases, present = int(started[1]), started[2]
                    elif line.startswith("  FAILED "):
                        outcome.failures.append(line.removeprefix("  FAILED "))
                    elif re.fullmatch(r"  \d+ of \d+ cases passed", line):
                        finished, present = True, "ending"
                    elif not finished and line not in outcome.text:
                        outcome.text.append(line)
                status = process.wait()
                if not finished or status not in (0, 1):
                    outcome.failures.append(f"{present}: the process ended with status {status}")
            except TimeoutError:
                outcome.failures.append(f"{present}: no answer in time")
        if finished or outcome.cases < first:
            return outcome
        if time.monotonic() >= deadline:
            outcome.failures.append(f"the cases after number {outcome.cases} were not run, for lack of time")
            return outcome


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def surroundings() -> Iterator[str]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    yield f"- Tensordesk {td.__version__}, Python {platform.python_version()}, NumPy {np.__version__}"
    yield f"- Processor: {processor[1] if processor else 'unknown'}, {len(os.sched_getaffinity(0))} cores"
    if shutil.which("nvidia-smi"):
        query = "--query-gpu=name,driver_version,compute_cap"
        for card in output_of("nvidia-smi", query, "--format=csv,noheader").splitlines():
            yield f"- NVIDIA card, driver and compute capability: {card}"


def report(devices: Sequence[str], stages: Sequence[str], path: Path) -> int:
    """Writes the file as it goes, and returns the number of failures."""
    deadline = time.monotonic() + SECONDS
    failures = 0
    with path.open("w", encoding="utf-8") as file:

        def say(*lines: str) -> None:
            for stream in (file, sys.stdout):
                print(*lines, "", sep="\n", file=stream, flush=True)

        say("# Tensordesk on this machine's devices", "", *surroundings())
        work = [(device, stage) for stage in stages for device in devices]
        for done, (device, stage) in enumerate(work):
            title, command = STAGES[stage]
            start = time.monotonic()
            # A slow stage may take twice its share, and so leaves time for the others.
            share = min(2 / (len(work) - done + 1), 1)
            outcome = follow([*command, "--device", device], start + share * (deadline - start))
            failures += len(outcome.failures)
            counts = f"{outcome.cases} cases, {len(outcome.failures)} failures"
            say(f"## {title} on {device}: {counts}, {time.monotonic() - start:.0f} s")
            for lines in (outcome.text, [f"- FAILED {each}" for each in outcome.failures]):
                if lines:
                    say(*lines)
        say(f"Failures: {failures}")
    return failures


def main() -> int | str:
    parser = argparse.ArgumentParser("run", description=__doc__)
    parser.add_argument("--device", metavar="D", help="the one device to check, and not cuda and webgpu")
    parser.add_argument("--only", choices=STAGES, action="append", help="run this stage, and not all")
    parser.add_argument("-o", "--output", type=Path, default=Path("tensordesk-gpu-report.md"), metavar="FILE")
    options = parser.parse_args()
    # In a process of its own, since a driver may crash as it starts.
    listing = "import tensordesk; print(*tensordesk.devices()[1:])"
    devices = [options.device] if options.device else output_of(sys.executable, "-c", listing).split()
    # With none usable, the report gives the reason for each.
    failures = report(devices or ["cuda", "webgpu"], options.only or list(STAGES), options.output)
    print(f"The report is in {options.output}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
