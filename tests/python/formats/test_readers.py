"""What all the readers in Python share: public files, missing libraries, damage, and their worker."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import tensordesk as td
from tensordesk._readers import libraries, remote

PUBLIC = [
    "asap2_demo.mf4",
    "eeg_subsecond.edf",
    "fmri_functional.nii",
    "jcamp_ir_plain.jdx",
    "labview_raw1.tdms",
    "m13.fits",
    "netcdf3_sea_temperature.nc",
    "touchstone_e5071b.s4p",
    "uff58_psd.uff",
    "uff58_time.uff",
    "weio_table.parquet",
]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_file_agrees_with_another_reader(data, name):
    expected = json.loads((data / "expected.json").read_text())[f"formats/{name}"]
    path = data / "formats" / name
    total = pytest.approx(complex(*np.atleast_1d(expected["nansum"])), rel=1e-6)
    arrays = [td.open(path, entry.key) for entry in td.contents(path)]
    found = next(
        each for each in arrays if list(each.shape) == expected["shape"] and np.nansum(each) == total
    )
    assert found.unit == expected.get("unit", found.unit)
    for axis, stated in zip(found.axes, expected.get("axes", []), strict=False):
        unit = stated.get("unit", axis.unit)
        assert axis.unit == {"1/CM": "1/cm", "days since 1978-01-01 00:00:00": "d"}.get(unit, unit)
        if "step" in stated:
            assert np.diff(axis.coords).mean() == pytest.approx(stated["step"], rel=1e-5)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_damaged_file_is_read_or_named(tmp_path, data, name):
    whole = np.fromfile(data / "formats" / name, np.uint8)[:300_000]
    generator = np.random.default_rng(0)
    refusals = []
    for number in range(4):
        damaged = whole[: len(whole) * number // 3].copy()
        if number == 3:
            damaged[generator.integers(0, 600, 8)] = generator.integers(0, 256, 8)
        damaged.tofile(path := tmp_path / f"{number}-{name}")
        try:
            td.contents(path)
        except td.FileError as error:
            refusals.append(path.name in str(error))
    assert refusals
    assert all(refusals)


def test_the_program_finds_the_libraries_by_itself(data, program):
    printed = program("info", data / "formats/labview_raw1.tdms").stdout
    assert "2000" in printed
    assert "Volts" in printed


def test_a_missing_library_is_named_with_its_command(tmp_path, data, monkeypatch):
    (tmp_path / "nptdms.py").write_text("raise ModuleNotFoundError(name='nptdms')")
    remote._end_workers()
    with monkeypatch.context() as patch:
        patch.setattr(remote, "search_path", lambda: [str(tmp_path), *libraries.search_path()])
        with pytest.raises(
            td.FileError, match=r"needs the Python library nptdms\. Install it with: .*pip install"
        ):
            td.open(data / "formats/labview_raw1.tdms")
    assert td.open(data / "formats/labview_raw1.tdms").shape == (2000, 7)
    assert libraries._REQUIREMENTS.is_file()


def test_a_worker_that_has_died_is_replaced(data):
    before = td.open(data / "formats/m13.fits")
    for worker in remote._idle:
        os.kill(worker.process.pid, signal.SIGKILL)
    np.testing.assert_array_equal(td.open(data / "formats/m13.fits"), before)


def test_the_object_of_a_chemometrician(data):
    cube = td.open(data / "multiway/aminoacids.mat")
    np.testing.assert_array_equal(cube, np.load(data / "multiway/aminoacids.npy"))


def test_a_confined_reader_keeps_a_lower_limit_of_the_users():
    script = """
import resource
from tensordesk import _native
resource.setrlimit(resource.RLIMIT_DATA, (1 << 50, resource.RLIM_INFINITY))
_native.confine(1 << 60)
print(resource.getrlimit(resource.RLIMIT_DATA)[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) == 1 << 50
