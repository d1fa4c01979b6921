import json
import math
import os
import warnings

import numpy as np
import pytest

import tensordesk as td

CLEAN = "time (s),left (V),right (V)\n0,1.5,-2\n0.25,1250.5,3e-3\n0.5,,7\n"
NAN = math.nan


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return td.open(tmp_path / "table.csv", **options)

    return read


SPELLINGS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "no last line end": CLEAN.rstrip(),
    "pipes": CLEAN.replace(",", " | "),
    "aligned": "time (s)  left (V)  right (V)\n 0  1.5  -2\n 0.25  1250.5  3D-3\n 0.5  NA  7\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped, german": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "grouped, english": CLEAN.replace("1250.5", '"1,250.5"'),
    "quoted": '"time (s)","left\n(V)","right (V)"\n"0","1,5","−2"\n"0,25","1250,5","0,003"\n"0,5","","7"\n',
    "title and settings": "Run 7,,\n2024-01-05\nRate,4\nGain,2\n\n" + CLEAN,
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "comments": "# made by hand\n" + CLEAN.replace("-2\n", "-2\n# paused\n"),
    "header as a comment": "# " + CLEAN,
    "units row": CLEAN.replace("time (s),left (V),right (V)", "time,left,right\ns,V,V"),
    "units in the cells": "time,left,right\n0 s,1.5 V,-2 V\n0.25 s,1250.5 V,3e-3 V\n0.5 s,#DIV/0!,7 V\n",
    "full-width": CLEAN.replace("(s)", "\uff08s\uff09").replace("7", "\uff17"),
    "capital unit": CLEAN.replace("(s)", "(S)"),
    "remarks": CLEAN.replace("-2\n", "-2  # first\n"),
    "accountants' minus": CLEAN.replace("-2", "(2)"),
    "trailing minus": CLEAN.replace("-2", "2-"),
    "repeated header": CLEAN.replace("-2\n", "-2\ntime (s),left (V),right (V)\n"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_as_the_clean_one(read, spelling):
    table = read(SPELLINGS[spelling])
    np.testing.assert_array_equal(table, [[1.5, -2], [1250.5, 0.003], [NAN, 7]])
    rows, columns = table.axes
    assert (rows.name, rows.unit, rows.start, rows.step) == ("time", "s", 0, 0.25)
    assert (columns.labels, table.unit) == (["left", "right"], "V")


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("1.5,2.25\n", [[1.5, 2.25]]),
        ("0,125;2,5\n", [[0.125, 2.5]]),
        ("#DIV/0!,2.5\n1,3\n", [[NAN, 2.5], [1, 3]]),
        ("a,b\n-,-\n1,2.5\n", [[1, 2.5]]),
        ("t,a\n0,\n1,2.5\n", [[NAN], [2.5]]),
        ("1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("10 200\n30 400\n", [[10, 200], [30, 400]]),
        ("a,b\n5,1\n5,2\n", [[5, 1], [5, 2]]),
        ("level\n1.5\nNaN\n-inf\n", [[1.5], [NAN], [-np.inf]]),
        ('level\n1.5\n""\n2\n', [[1.5], [NAN], [2]]),
        ("a,b\n1,2\n,\n1,4\n", [[1, 2], [1, 4]]),
        ("level\n0,05\n1,5\n", [[0.05], [1.5]]),
        ("0.5-100 -1.0+120\n", [[0.5e-100, -1e120]]),
        ("1+2i,(3e-1-4e+1j)\n5,-6j\n", [[1 + 2j, 0.3 - 40j], [5, -6j]]),
    ],
    ids=str,
)
def test_small_tables(read, content, values):
    np.testing.assert_array_equal(read(content), values)


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-01-12", "2024-01-13T12:00:00Z"),
        ("12.01.2024", "13.01.2024 12:00"),
        ("12/01/2024", "13/01/2024 13:00+01:00"),
        ("1/12/24 12:00 AM", "1/13/24 12:00 PM"),
        ("12-Jan-2024", '"January 13, 2024 12:00"'),
    ],
)
def test_dates_become_seconds(read, dates):
    table = read(f"date,value\n{dates[0]},1.5\n{dates[1]},2.5\n")
    assert (table.axes[0].coords.tolist(), table.axes[0].unit) == ([0, 129600], "s")
    assert table.attrs["start_time"] == np.datetime64("2024-01-12", "s").astype(int)


def test_a_clock_passes_midnight(read):
    assert read("23:59:59.5,1.5\n00:00:01,2\n").axes[0].coords.tolist() == [0, 1.5]


def test_minutes_and_seconds(read):
    assert read("t,a\n59:58.5,1\n59:59.0,2\n").axes[0].coords.tolist() == [0, 0.5]


@pytest.mark.parametrize("separator", ", ")
def test_a_date_and_a_clock_in_two_columns_are_one_axis(read, separator):
    table = read("2024-01-01,23:59:59,1.5\n2024-01-02,00:00:01,2\n".replace(",", separator))
    assert (table.axes["time"].coords.tolist(), np.asarray(table).tolist()) == ([0, 2], [[1.5], [2]])


@pytest.mark.parametrize(
    "content",
    [
        't,a,,Gain,2\n0,1.5,,"Mode, x",AC\n1,2.5,,Rate,100\n2,3.5,,,\n3,4.5\n',
        "t,a,Gain,2\n0,1.5,Mode,AC\n1,2.5,Rate,100\n2,3.5,,\n3,4.5,,\n",
        'Who,"Lee, B",,t,a\nGain,2,,0,1.5\n,,,1,2.5\nMode,AC,,2,3.5\n,,,3,4.5\n',
        "Run 7,t,a\nby Lee,0,1.5\n,1,2.5\n,2,3.5\n,3,4.5\n",
    ],
)
def test_settings_beside_the_numbers(read, content):
    with pytest.warns(UserWarning, match="beside the table"):
        table = read(content)
    assert (np.asarray(table).tolist(), table.axes["t"].step) == ([[1.5], [2.5], [3.5], [4.5]], 1)


def test_a_long_table_and_its_first_rows(read, tmp_path):
    values = np.random.default_rng(3).standard_normal((30_000, 3))
    values[::7, 1] = NAN
    text = "".join(f'{a!r},{b!r},"{c!r}"\n'.replace("nan", "") for a, b, c in values.tolist())
    np.testing.assert_array_equal(read(text), values)
    np.testing.assert_array_equal(read(text, skiprows=20_000, max_rows=9), values[20_000:20_009])
    os.truncate(tmp_path / "table.csv", 10**10)
    np.testing.assert_array_equal(td.open(tmp_path / "table.csv", max_rows=9), values[:9])


def test_seeded_tables_in_any_dialect(read):
    generator = np.random.default_rng(4)
    for _ in range(200):
        values = generator.normal(0, 50, generator.integers(2, 6, 2)).round(2)
        separator, mark = generator.choice([",.", ";,", ";.", "\t,", "\t.", " ,", " ."])
        names = [f"c{index}" for index in range(values.shape[1])]
        rows = [names, *([f"{value:.2f}".replace(".", mark) for value in row] for row in values)]
        quote, ending = generator.choice(["", '"']), generator.choice(["", separator])
        lines = [separator.join(f"{quote}{cell}{quote}" for cell in row) + ending for row in rows]
        lines.insert(generator.integers(len(lines)), generator.choice(["", "# remark"]))
        text = generator.choice(["\n", "\r\n", "\r"]).join([generator.choice(["", "Run 7"]), *lines])
        table = read(text.encode(generator.choice(["utf-8", "utf-8-sig", "utf-16"])), index=False)
        assert (np.asarray(table).tolist(), table.axes[1].labels) == (values.tolist(), names), text


def test_the_index_and_the_names(read):
    assert read(CLEAN, index=False).axes[1].labels == ["time (s)", "left (V)", "right (V)"]
    assert read(CLEAN, index="right").axes[0].coords.tolist() == [-2, 0.003, 7]
    assert read("sample,mass\nrun 1,20\nrun 2,30\n").axes["sample"].labels == ["run 1", "run 2"]
    for corner in ["", "nm"]:
        matrix = read(f"{corner},240,250,260,270\n300,1.5,2,0,0\n310,3,4,0,0\n")
        assert [axis.coords.tolist() for axis in matrix.axes] == [[300, 310], [240, 250, 260, 270]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,4x\n5,6\n", 'line 3, column 2: "4x" is not a number'),
        ("a,b\n1x,2\n3,4\n5,6\n", 'line 2, column 1: "1x"'),
        ("a,b\nabout 1,2\n3,4\n5,6\n", 'line 2, column 1: "about 1"'),
        ("a,b\n1 V,2\n3 mV,4\n", "line 3: .* in mV here, and in V above"),
        ("a;b\n1.200;2\n15;4\n", 'line 2: "1.200" .*decimal='),
        ("a,b\n1,2\n3,4\n5,6x\n", 'line 4, column 2: "6x"'),
        ("a\n1\n2\noops\n3\n", 'line 4, column 1: "oops"'),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "line 4 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 has 2 cells.* cut off"),
        ("1 2 3\n4 6\n7 8 9\n", "line 2 has 2 cells"),
        ("a,b\n1,2\n3,4\nc,d\n5,6\n7,8\n", "line 4: .*skiprows="),
        ("a\tb\n1,234\t5\n2,345\t6\n", 'line 2: "1,234" .*decimal='),
        ("day,b\n01/02/2024,5\n02/02/2024,6\n", 'line 2: "01/02/2024" .*dayfirst='),
        ("only,words\nin,here\n", "no table of numbers"),
        ("1\0002", "not text"),
    ],
    ids=str,
)
def test_what_is_damaged_or_ambiguous_is_named(read, content, message):
    with pytest.raises(td.FileError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    assert np.asarray(read("1,234\t5\n", decimal=".")).tolist() == [[1234, 5]]
    assert np.asarray(read("1,234\t5\n", decimal=",")).tolist() == [[1.234, 5]]
    assert read("01/02/2024,5\n02/02/2024,6\n", dayfirst=False).axes[0].step == 31 * 86400
    assert np.asarray(read("a,b\n1,2\nc,d\n5,6\n5,8\n9", skiprows=2, max_rows=3)).tolist() == [[5, 6], [5, 8]]
    assert read("µ,b\n1,2\n".encode("latin-1"), encoding="latin-1").axes[1].labels == ["µ", "b"]


@pytest.mark.parametrize(
    ("content", "message", "values"),
    [
        ("a,note,b\n1,fine,2\n", 'column "note" holds text', [[1, 2]]),
        ("a,b\n1,2\n1,4\nTotal,6\n", "ends before line 4", [[1, 2], [1, 4]]),
        ("who,b\nx,2.5\ny,4\nTotal,6.5\n", "ends before line 4", [[2.5], [4]]),
        ("a,b,c\n1,2\n1,4,5\n", "line 2 has 2 cells", [[1, 2, NAN], [1, 4, 5]]),
        ("µ,b\n1,2\n".encode("latin-1"), "encoding=", [[1, 2]]),
        ("who,a\n#1,1.5\nx,4\n", "line 2 looks like a row", [[4]]),
        (",9,2\n1,2.5,3\n", "line 1 .* header=False", [[1, 2.5, 3]]),
        ("1,2\n3,4\n", 'decimal=","', [[1, 2], [3, 4]]),
    ],
    ids=str,
)
def test_nothing_is_dropped_or_guessed_silently(read, content, message, values):
    with pytest.warns(UserWarning, match=message):
        np.testing.assert_array_equal(read(content), values)


def test_seeded_damage_gives_a_table_or_an_error(read):
    generator = np.random.default_rng(1)
    texts = [text for text in SPELLINGS.values() if isinstance(text, str)]
    outcomes = set()
    for _ in range(3000):
        text = list(texts[generator.integers(len(texts))])[: generator.integers(1, 120)]
        for position in generator.integers(len(text), size=4):
            text[position] = generator.choice([*',;"\n\t #.:-/()1ej', ""])
        with warnings.catch_warnings(action="ignore"):
            try:
                outcomes.add(read("".join(text)).ndim)
            except td.FileError:
                outcomes.add("error")
    assert outcomes == {2, "error"}


@pytest.mark.parametrize("extension", [".csv", ".tsv"])
@pytest.mark.parametrize("kind", [float, complex])
def test_a_table_survives_a_round_trip(tmp_path, extension, kind):
    values = np.random.default_rng(2).standard_normal((5, 4)).view(kind)
    labels = ['a "b", c', "#2", "x", "y"][: values.shape[1]]
    table = td.tensor(values, [td.Axis("time", 1, 0.1, "s"), td.Axis("column", labels=labels)], unit="V²/Hz")
    td.save(tmp_path / f"a{extension}", table)
    back = td.open(tmp_path / f"a{extension}")
    np.testing.assert_array_equal(back, values)
    assert (back.axes, back.unit) == (table.axes, table.unit)


def test_a_label_never_becomes_a_formula(tmp_path):
    axes = [td.Axis("@row", labels=["-x"]), td.Axis("column", labels=["=1+1", "+a"])]
    td.save(tmp_path / "a.csv", td.tensor([[-1, 2]], axes))
    assert (tmp_path / "a.csv").read_text() == "'@row,'=1+1,'+a\n'-x,-1,2\n"
    assert [axis.labels for axis in td.open(tmp_path / "a.csv").axes] == [["-x"], ["=1+1", "+a"]]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_public_tables(data):
    expectations = json.loads((data / "text_expected.json").read_text())
    names = [name for name in expectations if name != "_about" and not name.endswith(".xlsx")]
    assert len(names) > 10
    for name in names:
        table = np.asarray(td.open(data / "text" / name, index=False))
        assert len(table) == expectations[name]["rows"], name
        sums = [math.fsum(column[~np.isnan(column)]) for column in table.T]
        for column in expectations[name]["columns"]:
            if "sum" in column:
                assert pytest.approx(column["sum"], rel=1e-12) in sums, (name, column)


@pytest.mark.filterwarnings("ignore:line 1 holds numbers")
def test_a_header_of_quantities_is_an_axis_in_their_unit(tmp_path):
    (tmp_path / "t.csv").write_text("excitation (nm),280 nm,285 nm\n240,1,2\n245,3,4\n")
    table = td.open(tmp_path / "t.csv")
    assert (table.axes[1].coords.tolist(), table.axes[1].unit, table.unit) == ([280, 285], "nm", "")


def test_a_numeric_header_that_is_narrower_than_its_rows_is_an_error(tmp_path):
    (tmp_path / "t.csv").write_text(",240,250,260,271\nx0,1.5,250,260,271\nx1,1.5,2,3,2,3,y\n")
    with pytest.raises(td.FileError, match="unlike the other rows"):
        td.open(tmp_path / "t.csv")
