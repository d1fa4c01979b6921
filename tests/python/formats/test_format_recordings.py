"""TDMS, UFF, MDF, EDF and Parquet: channels with their rates, names, units and events."""

import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tensordesk as td

VALUES = np.random.default_rng(0).standard_normal((200, 2))
START = datetime.datetime(2024, 3, 1, 10, 30, tzinfo=datetime.UTC)


def sampling(tensor):
    axis = tensor.axes[0]
    return axis.name, axis.unit, pytest.approx(axis.start), pytest.approx(axis.step)


def keys(path):
    return [entry.key for entry in td.contents(path)]


def test_tdms_channels_at_one_rate_share_a_key(tmp_path, library):
    nptdms = library("nptdms")

    def channel(name, values, step):
        stated = {"wf_increment": step, "wf_start_offset": 2.0, "unit_string": "N"}
        stated["wf_start_time"] = np.datetime64(START.replace(tzinfo=None))
        return nptdms.ChannelObject("Rig", name, values.copy(), stated)

    path = tmp_path / "a.tdms"
    with nptdms.TdmsWriter(str(path)) as file:
        for part in VALUES[:120], VALUES[120:]:
            slow = channel("slow", part[::10, 0], 0.01)
            file.write_segment(
                [channel("left", part[:, 0], 0.001), channel("right", part[:, 1], 0.001), slow]
            )
    assert keys(path) == ["Rig/left", "Rig/slow"]
    fast = td.open(path, "Rig/left")
    assert_array_equal(fast, VALUES)
    assert (sampling(fast), fast.unit, fast.axes[1].labels) == (
        ("time", "s", 2, 0.001),
        "N",
        ["left", "right"],
    )
    assert fast.attrs["start_time"] == START.timestamp()
    assert sampling(td.open(path, "Rig/slow")) == ("time", "s", 2, 0.01)


def test_a_large_recording_stays_in_its_file(tmp_path, library):
    nptdms = library("nptdms")
    values = np.random.default_rng(1).standard_normal(2_200_000)
    with nptdms.TdmsWriter(str(tmp_path / "a.tdms")) as file:
        for part in np.split(values, 22):
            file.write_segment([nptdms.ChannelObject("Rig", "a", part, {"wf_increment": 0.5})])
    recording = td.open(tmp_path / "a.tdms")
    assert_array_equal(recording[99_990:300_000:7], values[99_990:300_000:7])
    (tmp_path / "a.tdms").write_bytes(b"TDSm")
    with pytest.raises(td.FileError, match="changed"):
        np.asarray(recording)


@pytest.mark.parametrize("binary", [0, 1])
def test_frequency_responses_in_a_universal_file(tmp_path, library, binary):
    pyuff = library("pyuff")
    responses = VALUES + 1j * VALUES[::-1]
    common = {
        "type": 58,
        "binary": binary,
        "func_type": 4,
        "x": 10 + np.arange(200) / 2,
        "abscissa_spacing": 1,
    }
    common |= {"ref_node": 1, "ref_dir": -3, "rsp_dir": 3, "ref_ent_name": "NONE", "rsp_ent_name": "NONE"}
    common |= {"abscissa_spec_data_type": 18, "ordinate_spec_data_type": 12, "orddenom_spec_data_type": 13}
    common |= {"ordinate_axis_units_lab": "m/s^2", "orddenom_axis_units_lab": "N"}
    sets = [common | {"rsp_node": 7 + index, "data": responses[:, index].copy()} for index in (0, 1)]
    pyuff.UFF(str(tmp_path / "a.uff")).write_sets(sets, mode="add")
    found = td.open(tmp_path / "a.uff")
    assert_allclose(found, responses, rtol=0 if binary else 1e-10)
    assert (sampling(found), found.unit) == (("frequency", "Hz", 10, 0.5), "(m/s^2)/N")
    assert found.axes[1].labels == ["7:+Z/1:-Z", "8:+Z/1:-Z"]


def test_mdf_groups_conversions_and_invalid_samples(tmp_path, library):
    asammdf = library("asammdf")
    counts, times = np.arange(200, dtype=np.int16), np.arange(200) / 100
    speed = asammdf.Signal(
        counts, times, "km/h", "speed", {"a": 0.5, "b": 3.0}, invalidation_bits=counts == 5
    )
    file = asammdf.MDF(version="4.10")
    file.append([speed, asammdf.Signal(VALUES[:, 0], times, "Nm", "torque")], acq_name="fast")
    file.append([asammdf.Signal(VALUES[:20, 1], times[::10], "degC", "oil")], acq_name="slow")
    path = file.save(tmp_path / "a.mf4", compression=2)
    fast = td.open(path, "fast")
    assert_array_equal(fast, np.c_[np.where(counts == 5, np.nan, counts / 2 + 3), VALUES[:, 0]])
    assert (sampling(fast), fast.axes[1].labels) == (("time", "s", 0, 0.01), ["speed (km/h)", "torque (Nm)"])
    assert td.open(path, "fast/torque").unit == "Nm"
    slow = td.open(path, "slow")
    assert (sampling(slow), slow.unit) == (("time", "s", 0, 0.1), "degC")


def test_an_mdf_formula_is_arithmetic_and_never_code(tmp_path, library):
    asammdf = library("asammdf")
    for name, formula in ("good", "X * 2 + 1"), ("bad", "X.__class__"):
        file = asammdf.MDF(version="4.10")
        file.append([asammdf.Signal(np.arange(3), np.arange(3.0), "V", "a", {"formula": formula})])
        file.save(tmp_path / f"{name}.mf4")
    assert_array_equal(td.open(tmp_path / "good.mf4"), [1, 3, 5])
    with pytest.raises(td.FileError, match="more than arithmetic"):
        td.open(tmp_path / "bad.mf4")


@pytest.mark.parametrize(("kind", "levels"), [("Edf", 2**16), ("Bdf", 2**24)])
def test_edf_rates_and_events(tmp_path, library, kind, levels):
    edfio = library("edfio")

    def channel(name, values, rate, unit):
        signal = getattr(edfio, f"{kind}Signal")
        return signal(values, rate, label=name, physical_dimension=unit, physical_range=(-5, 5))

    signals = [channel("C3", VALUES[:, 0], 50, "uV"), channel("C4", VALUES[:, 1], 50, "uV")]
    path = tmp_path / f"a.{kind}"
    getattr(edfio, kind)(
        [*signals, channel("Temp", VALUES[:8, 0], 2, "degC")],
        recording=edfio.Recording(startdate=START.date()),
        starttime=START.time(),
        annotations=[edfio.EdfAnnotation(1.5, 0.25, "blink")],
    ).write(path)
    assert keys(path) == ["50 Hz", "Temp"]
    brain = td.open(path, "50 Hz")
    assert_allclose(brain, VALUES, rtol=0, atol=10 / levels)
    assert (sampling(brain), brain.unit, brain.axes[1].labels) == (("time", "s", 0, 0.02), "uV", ["C3", "C4"])
    assert list(brain.attrs["annotations"]) == [{"label": "blink", "start": 1.5, "stop": 1.75}]
    assert brain.attrs["start_time"] == START.timestamp()
    assert sampling(td.open(path, "Temp")) == ("time", "s", 0, 0.5)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(td.FileError, match="cut off after 3 of 4 records"):
        td.open(path, "Temp")


def test_parquet_time_in_any_column_with_gaps_and_text(tmp_path, library):
    arrow = library("pyarrow")
    times = [START + datetime.timedelta(seconds=row / 4) for row in range(200)]
    columns = {"a (V)": VALUES[:, 0], "when": times, "b [V]": [None, *range(199)], "note": ["x"] * 200}
    library("pyarrow.parquet").write_table(arrow.table(columns), tmp_path / "a.parquet", row_group_size=64)
    with pytest.warns(UserWarning, match="no numbers: note"):
        table = td.open(tmp_path / "a.parquet")
    assert_array_equal(table, np.c_[VALUES[:, 0], [np.nan, *range(199)]])
    assert (sampling(table), table.unit, table.axes[1].labels) == (("when", "s", 0, 0.25), "V", ["a", "b"])
    assert table.attrs["start_time"] == START.timestamp()
