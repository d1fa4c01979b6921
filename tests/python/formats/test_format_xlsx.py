import datetime
import json
import math
import zipfile

import numpy as np
import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

import tensordesk as td


@pytest.fixture
def saved(tmp_path):
    def saved(epoch=CALENDAR_WINDOWS_1900, number_format=None, **sheets):
        book = openpyxl.Workbook()
        book.epoch = epoch
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cell in sheet["A"] if number_format else []:
                cell.number_format = number_format
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return saved


@pytest.mark.filterwarnings("ignore:column .* holds text")
def test_the_public_workbook(data):
    sheets = json.loads((data / "text_expected.json").read_text())["readxl_datasets.xlsx"]["sheets"]
    path = data / "text/readxl_datasets.xlsx"
    assert [entry.key for entry in td.contents(path)] == list(sheets)
    for name, sheet in sheets.items():
        table = td.open(path, name, index=False)
        columns = [column for column in sheet["columns"] if "sum" in column]
        assert (table.shape[0], table.axes[1].labels) == (sheet["rows"], [each["name"] for each in columns])
        sums = [math.fsum(column) for column in np.asarray(table).T]
        assert sums == pytest.approx([each["sum"] for each in columns], rel=1e-12)


def test_a_sheet_as_people_lay_it_out(saved):
    rows = [
        ["Run 7"],
        [],
        [None, "time", 'left "a"\nside', "right", None, "Gain", 2],
        [None, "s", "V", "V", None, "Mode", "AC"],
        [None, 0, "1,5", -2, None, "Rate", 4],
        [None, 0.25, 1 / 3, "#DIV/0!"],
        [],
        [None, 0.5, " 7 "],
    ]
    with pytest.warns(UserWarning, match="beside the table"):
        table = td.open(saved(run=rows))
    np.testing.assert_array_equal(table, [[1.5, -2], [1 / 3, np.nan], [7, np.nan]])
    assert (table.axes["time"].step, table.axes[1].labels, table.unit) == (
        0.25,
        ['left "a" side', "right"],
        "V",
    )


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
@pytest.mark.parametrize("number_format", [None, "mm-dd-yy", "[$-409]d\\ mmm\\ yyyy;@"])
def test_dates_become_times(saved, epoch, number_format):
    start = datetime.datetime(2024, 2, 1, 12)
    rows = [["when", "level"], *([start + datetime.timedelta(seconds=1.5 * step), step] for step in range(3))]
    table = td.open(saved(epoch, number_format, log=rows))
    assert (table.axes[0].coords.tolist(), table.axes[0].unit) == ([0, 1.5, 3], "s")
    assert table.attrs["start_time"] == start.replace(tzinfo=datetime.UTC).timestamp()


@pytest.mark.parametrize(
    ("number_format", "coordinates"),
    [
        ("h:mm", [0, 43200]),
        ("[h]:mm:ss", [64800, 108000]),
        ('0.0 "days"', [0.75, 1.25]),
        ("0.0E+00", [0.75, 1.25]),
    ],
)
def test_clocks_durations_and_plain_numbers(saved, number_format, coordinates):
    table = td.open(saved(number_format=number_format, log=[["t", "a"], [0.75, 1], [1.25, 1]]))
    assert table.axes[0].coords.tolist() == coordinates


def test_numbers_typed_as_text_and_names_like_comments(saved):
    table = td.open(saved(one=[["who", "a", "b"], ["#1", "2,5", 1.125], ["#2", "1.200", "\uff17"]]))
    assert (np.asarray(table).tolist(), table.axes[0].labels) == ([[2.5, 1.125], [1200, 7]], ["#1", "#2"])


def test_each_sheet_is_a_key_with_its_own_warnings(saved):
    path = saved(notes=[["only words"]], one=[["a", "b"], [1, 2]], two=[["a", "note"], [1, "x"]])
    assert [entry.key for entry in td.contents(path)] == ["one", "two"]
    assert td.open(path, "one").shape == (1, 2)
    with pytest.warns(UserWarning, match='"note" holds text'):
        td.open(path, "two")
    with pytest.raises(td.FileError, match='"notes": it holds no table'):
        td.open(path, "notes")


def test_rows_are_chosen_and_named_by_their_numbers(saved):
    path = saved(log=[[], *([row, 1] for row in range(5000)), ["1x", 1], [1, 1]])
    assert np.asarray(td.open(path, skiprows=3, max_rows=2)).tolist() == [[2, 1], [3, 1]]
    with pytest.raises(td.FileError, match="line 5002, column 1"):
        td.open(path)


def test_a_formula_gives_its_saved_result(saved, tmp_path):
    path = saved(sums=[[1, "=A1+1"], [2, 3]])
    with pytest.warns(UserWarning, match="1 formula without a saved result"):
        td.open(path)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v></v>", b"<v>2</v>").replace(b"<v/>", b"<v>2</v>"))
    assert np.asarray(td.open(tmp_path / "b.xlsx")).tolist() == [[1, 2], [2, 3]]


def test_what_is_no_workbook(tmp_path):
    path = tmp_path / "a.xlsx"
    path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(100))
    with pytest.raises(td.FileError, match="password or is in the old XLS format"):
        td.open(path)
    for content, message in [('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "document type"), ("<a>" * 100, "nests")]:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("_rels/.rels", content)
        with pytest.raises(td.FileError, match=message):
            td.open(path)


@pytest.mark.parametrize("number_format", ["[h]:mm:ss", "h:mm"])
def test_negative_durations(saved, number_format):
    path = saved(CALENDAR_MAC_1904, number_format, log=[["lead", "a"], [0.75, 1], [-0.0625, 1], [0.5, 1]])
    assert np.asarray(td.open(path, index=False))[:, 0].tolist() == [64800, -5400, 43200]


@pytest.mark.parametrize(
    ("results", "values", "message"),
    [(b"00", [np.nan, np.nan], "2 formulas without a saved result"), (b"05", [0, 5], "1 formula saved as 0")],
)
def test_a_zero_in_place_of_a_result(saved, tmp_path, results, values, message):
    with (
        zipfile.ZipFile(saved(sums=[[0, "=A1"], [5, "=A2"]])) as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            part = old.read(name).replace(b"<v/>", b"<v></v>")
            for result in results:
                part = part.replace(b"<v></v>", b"<v>%c</v>" % result, 1)
            new.writestr(name, part)
    with pytest.warns(UserWarning, match=message):
        np.testing.assert_array_equal(np.asarray(td.open(tmp_path / "b.xlsx"))[:, 1], values)
