"""Time in a table becomes its axis, wherever it stands and however it is spelled."""

import datetime

import numpy as np
import pytest

import tensordesk as td

VALUES = np.random.default_rng(0).standard_normal((12, 2)).round(3)
START = datetime.datetime(2024, 1, 20, 23, 30, tzinfo=datetime.UTC)


@pytest.fixture
def read(tmp_path):
    def read(header, row, **options):
        """Each row is formatted with its values a and b, its number i, and a moment every ten minutes."""
        lines = [header] if header else []
        for i, (a, b) in enumerate(VALUES):
            moment = START + datetime.timedelta(minutes=10 * i)
            unix = int(moment.timestamp())
            cells = {
                "a": a,
                "b": b,
                "i": i,
                "ms": 2 * i,
                "at": moment,
                "unix": unix,
                "days": unix / 86400 + 25569,
            }
            lines.append(row[i].format(**cells) if isinstance(row, list) else row.format(**cells))
        (tmp_path / "log.csv").write_text("\n".join(lines) + "\n")
        return td.open(tmp_path / "log.csv", **options)

    return read


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("a,Time (ms),b", "{a},{ms},{b}"),
        ("a,b,time_ms", "{a},{b},{ms}"),
        ("a,b,Elapsed time/ms", "{a},{b},{ms}"),
        ("#,Time(ms),a,b", "{i},{ms},{a},{b}"),
        ("Reading,t [ms],a,b", "{i},{ms},{a},{b}"),
        ("Time (ms),Record,a,b", "{ms},93{i:02},{a},{b}"),
        ("Time (ms),a,b,Run time (us)", "{ms},{a},{b},{ms}000"),
        ("ms,a,b", "{ms},{a},{b}"),
        ('"time (ms)","a","b"', '"1{i:02}",{ms},{a},{b}'),
    ],
)
def test_time_in_any_column_and_no_counter(read, header, row):
    table = read(header, row)
    np.testing.assert_array_equal(table, VALUES)
    assert (table.axes[0].step, table.axes[0].unit, table.axes[1].labels) == (2, "ms", ["a", "b"])


@pytest.mark.parametrize(
    ("header", "row", "hours_east"),
    [
        ("No.,When,a,b", "{i},{at:%F %T},{a},{b}", 0),
        ("", "{i},{at:%Y.%m.%d %H:%M},{a},{b}", 0),
        ("a,b,Date,Time", "{a},{b},{at:%F},{at:%T}", 0),
        ("Time,Date,a,b", "{at:%T},{at:%d.%m.%Y},{a},{b}", 0),
        ("Year,Month,Day,Hour,Minute,a,b", "{at:%Y,%m,%d,%H,%M},{a},{b}", 0),
        ("a,b,timestamp", "{a},{b},{unix}", 0),
        ("time,a,b", "{unix}000,{a},{b}", 0),
        ("Date,a,b", "{days:.5f},{a},{b}", 0),
        ("Time,a,b", "{days:.8f},{a},{b}", 0),
        ("TIMESTAMP_START,a,b", "{at:%Y%m%d%H%M},{a},{b}", 0),
        ("time,a,b", "{at:%y.%m.%d %T},{a},{b}", 0),
        ("time,a,b", "{at:%a %b %d %T} CET {at:%Y},{a},{b}", 1),
        ("time,a,b", "{at:%F_%T}.0000000000000,{a},{b}", 0),
        ('"#","Date Time, GMT-05:30",a,b', "{i},{at:%m/%d/%y %I:%M:%S %p},{a},{b}", -5.5),
        ("Date-Time (PST),a,b", "{at:%F %T},{a},{b}", -8),
        ("Date,Time (UTC+2),a,b", "{at:%F,%T},{a},{b}", 2),
        ("Time zone: UTC+02:00\ntime,a,b", "{at:%F %T},{a},{b}", 2),
        ("time (PST),a,b", "{at:%FT%T}+01:00,{a},{b}", 1),
    ],
)
def test_dates_in_any_spelling(read, header, row, hours_east):
    table = read(header, row)
    np.testing.assert_array_equal(table, VALUES)
    assert (table.axes[0].start, table.axes[0].step, table.axes[0].unit) == (0, 600, "s")
    assert table.attrs["start_time"] == START.timestamp() - 3600 * hours_east


@pytest.mark.parametrize("stamp", ["", "NaN", "NaT"])
@pytest.mark.parametrize("missing", [0, 5, 11])
def test_a_missing_stamp_is_estimated(read, stamp, missing):
    rows = ["{ms},{a},{b}"] * 12
    rows[missing] = stamp + ",{a},{b}"
    with pytest.warns(UserWarning, match=f"no time in 1 row, first in row {missing + 1}"):
        table = read("Time (ms),a,b", rows)
    np.testing.assert_array_equal(table, VALUES)
    assert (table.axes[0].start, table.axes[0].step) == (0, 2)


def test_a_repeated_stamp_stays_as_written(read):
    with pytest.warns(UserWarning, match="stands still or goes back in 1 row"):
        table = read("Time (ms),a,b", ["{ms},{a},{b}"] * 11 + ["20,{a},{b}"])
    np.testing.assert_array_equal(table, VALUES)
    assert table.axes[0].coords.tolist() == [*range(0, 22, 2), 20]


@pytest.mark.parametrize(
    ("change", "hours", "minutes"),
    [
        ("2024-03-31 02:00", 1, 10),
        ("2024-10-27 03:00", -1, 10),
        ("2024-11-03 02:00", -1, 60),
        ("2024-03-10 02:00", 1, 60),
    ],
)
def test_daylight_saving(read, change, hours, minutes):
    offsets = [datetime.timedelta(minutes=minutes * i, hours=hours * (i >= 0)) for i in range(-6, 6)]
    rows = [f"{datetime.datetime.fromisoformat(change) + offset},{{a}},{{b}}" for offset in offsets]
    with pytest.warns(UserWarning, match="an hour in row 7.*daylight saving"):
        table = read("time,a,b", rows)
    np.testing.assert_array_equal(table, VALUES)
    assert table.axes[0].step == 60 * minutes


@pytest.mark.parametrize(("header", "day"), [("time", "2024-03-30"), ("time (UTC)", "2024-03-31")])
def test_an_hour_that_is_only_missing_stays_a_gap(read, header, day):
    hours = [0, 1, *range(3, 13)]
    table = read(header + ",a,b", [f"{day} {hour:02}:00,{{a}},{{b}}" for hour in hours])
    assert table.axes[0].coords.tolist() == [3600 * hour for hour in hours]


def test_the_flow_of_a_log_tells_the_order_of_its_dates(read):
    rows = [
        f"{day} {hour}:00,{{a}},{{b}}"
        for day, hours in [("01/02/24", range(18, 24)), ("01/03/24", range(6))]
        for hour in hours
    ]
    table = read("time,a,b", rows)
    assert (table.axes[0].step, table.attrs["start_time"]) == (
        3600,
        np.datetime64("2024-01-02T18", "s").astype(int),
    )
    with pytest.warns(UserWarning, match="start time is not known.*dayfirst="):
        table = read("time,a,b", "01/02/24 {i}:00,{a},{b}")
    assert (table.axes[0].step, table.attrs) == (3600, {})


def test_the_month_may_be_said_to_come_first_among_dots(read):
    table = read("Date,Time,a,b", "04.08.21,{i}:30:00 odp.,{a},{b}", dayfirst=False)
    assert table.attrs["start_time"] == np.datetime64("2021-04-08T12:30", "s").astype(int)


@pytest.mark.parametrize(
    ("header", "row", "axis", "labels"),
    [
        ("f (Hz),Delay (ns),b", "1{ms:02},{ms},{b}", "f", ["Delay (ns)", "b"]),
        ("a,Reaction time (s)", "{a},{b}", "row", ["a", "Reaction time (s)"]),
        ("a,T", "{a},{ms}", "row", ["a", "T"]),
        ("time,a,steps", "{ms},{a},{i}", "time", ["a", "steps"]),
        ("Sample,a,b", "{i},{a},{b}", "Sample", ["a", "b"]),
    ],
)
def test_what_only_looks_like_time_or_a_counter_stays(read, header, row, axis, labels):
    table = read(header, row)
    assert (table.axes[0].name, table.axes[1].labels) == (axis, labels)


def test_seconds_of_the_day_are_no_serial_dates(read):
    assert read("time,a,b", "45000.{i:02},{a},{b}").axes[0].start == 45000


def test_a_table_as_it_stands(read):
    header, row = "Sample Rate = 10 Hz\nNo,a,time (ms)", "{i},{a},{ms}"
    plain = read(header, row, interpret=False)
    assert (plain.axes[0].name, plain.axes[0].unit, plain.axes[1].labels) == ("No", "", ["a", "time (ms)"])
    assert read(header, row, index=False).axes[1].labels == ["No", "a", "time (ms)"]


@pytest.mark.parametrize("labels", [["a", "time"], ["Record", "Mass/g"], ["Volt", "Temp, °C"], ["∞", "x"]])
@pytest.mark.parametrize(
    "rows",
    [td.Axis("row"), td.Axis("time", 0.5, 2, "s"), td.Axis("time", 1.7e9, 1, "s"), td.Axis("Date", 45000, 1)],
)
@pytest.mark.filterwarnings("ignore:line 1 holds numbers")
def test_a_saved_table_is_not_interpreted(tmp_path, labels, rows):
    saved = td.tensor(np.arange(24.0).reshape(2, 12).T, [rows, td.Axis("column", labels=labels)])
    td.save(tmp_path / "a.csv", saved)
    back = td.open(tmp_path / "a.csv")
    np.testing.assert_array_equal(back, saved)
    assert (back.axes, back.unit) == (saved.axes, saved.unit)
