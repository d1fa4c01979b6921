"""Long tables are read in pieces, within the memory that their numbers need."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tensordesk as td

sanitized = pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="the sanitizer owns the heap")

PRELUDE = """
import resource, sys
import tensordesk as td

def status(field):
    return 1024 * next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field))

td.open(sys.argv[1], max_rows=50_000)
"""


def output_of(script, path):
    command = [sys.executable, "-c", PRELUDE + script, path]
    on_two_cores = {"preexec_fn": lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])}
    return subprocess.run(command, capture_output=True, text=True, check=True, **on_two_cores).stdout


@sanitized
@pytest.mark.parametrize("row", ["7\n", "0.12345678901234567,-1.2345678901234567,,3.5\n"])
def test_the_peak_is_within_twice_the_result(tmp_path, row):
    width = row.count(",") + 1
    (tmp_path / "a.csv").write_text(row * (4_000_000 // width))
    script = """
before = status("VmRSS")
table = td.open(sys.argv[1])
print((status("VmHWM") - before) / (8 * table.shape[0] * table.shape[1]))
"""
    assert float(output_of(script, tmp_path / "a.csv")) < 2


@sanitized
def test_memory_that_the_system_refuses_is_an_error(tmp_path):
    (tmp_path / "a.csv").write_text("1,2,3,4\n" * 5_000_000)
    script = """
resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + 30_000_000, -1))
try:
    td.open(sys.argv[1])
except td.InputError as error:
    print(error)
"""
    assert "the system refused" in output_of(script, tmp_path / "a.csv")


def test_what_cannot_fit_is_refused_before_it_is_read(tmp_path):
    (tmp_path / "a.csv").write_text("1,2,3,4\n" * 100_000)
    os.truncate(tmp_path / "a.csv", 10**13)
    with pytest.raises(td.InputError, match=r"needs about .* max_rows="):
        td.open(tmp_path / "a.csv")
    assert td.open(tmp_path / "a.csv", max_rows=9).shape == (9, 4)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_pieces_join_up(tmp_path, ending, encoding):
    count = 30_000
    lines = ["name,a,b", *(f'"\u0a0a{ending}\u0d0a {row}",{row}.5,{row % 7 or ""}' for row in range(count))]
    lines.insert(20_000, "# paused")
    (tmp_path / "a.csv").write_bytes(ending.join(lines).encode(encoding))
    table = td.open(tmp_path / "a.csv")
    np.testing.assert_array_equal(table, [[row + 0.5, row % 7 or np.nan] for row in range(count)])
    assert table.axes[0].labels == [f"\u0a0a \u0d0a {row}" for row in range(count)]


def test_what_comes_late_in_a_long_table_counts(tmp_path):
    (tmp_path / "a.csv").write_text("a;b\n" + "1;2\n" * 200_000 + "1,5;2\n" * 1000)
    assert np.asarray(td.open(tmp_path / "a.csv"))[-1].tolist() == [1.5, 2]
    (tmp_path / "a.csv").write_text("a,b\n" + "1,2\n" * 200_000 + "1,2x\n1,2\n")
    with pytest.raises(td.FileError, match="line 200002, column 2"):
        td.open(tmp_path / "a.csv")


def test_lines_longer_than_a_piece(tmp_path):
    values = np.random.default_rng(0).standard_normal((3, 20_000))
    np.savetxt(tmp_path / "a.csv", values, delimiter=",")
    np.testing.assert_array_equal(td.open(tmp_path / "a.csv"), values)
