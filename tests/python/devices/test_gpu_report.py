"""The checks that the GPU bundle runs, tried on the CPU."""

import dataclasses
import functools
import importlib
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import tensordesk as td

STAGE = """
import os, sys
for number in range(int(sys.argv[-1]), 6):
    print("case", number, f"name {number}", flush=True)
    if number == 2:
        os.kill(os.getpid(), 9)
    if number == 3:
        print("  FAILED name 3: wrong")
print("  2 of 3 cases passed")
"""


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "installer/gpu")
    return importlib.import_module


def test_a_crash_costs_only_its_own_case(load):
    outcome = load("report").follow([sys.executable, "-c", STAGE], time.monotonic() + 1000)
    assert outcome.cases == 5
    assert outcome.failures == ["name 2: the process ended with status -9", "name 3: wrong"]


def test_a_stage_that_hangs_ends_at_its_deadline(load):
    outcome = load("report").follow([sys.executable, "-c", "import signal; signal.pause()"], time.monotonic())
    assert outcome.failures == ["starting: no answer in time"]


@pytest.mark.parametrize("operation", ["rfft", "qr", "welch"])
def test_the_benchmark_notices_an_answer_that_differs(load, operation, capsys):
    benchmark, peers = load("benchmark"), load("peers")
    workload = benchmark.Workload(operation, (2, 8192), np.float64)
    own, peer = peers.tensordesk_on("cpu"), peers.on_host()
    benchmark.compare(own, [peer], workload, goals=False)
    assert capsys.readouterr().out.startswith(f"| {operation} 2×8192, float64 |")
    with pytest.raises(load("cases").MismatchError):
        benchmark.compare(own, [dataclasses.replace(peer, fetch=lambda x: x * 1.001)], workload, goals=False)


@pytest.mark.filterwarnings("ignore")
def test_each_operation_has_inputs_that_it_takes(load):
    operations = load("operations")
    inputs = {False: operations.matrices().real, True: operations.signals().real}
    for name in td.operations():
        x = inputs[name in operations.ON_SIGNALS]
        assert operations.applied(name, functools.partial(td.infer, name), x, "cpu") is not None
