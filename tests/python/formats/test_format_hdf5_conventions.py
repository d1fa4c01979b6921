"""What netCDF, CF and NeXus say about values and axes."""

from datetime import UTC, datetime

import h5py
import numpy as np
import pytest

import tensordesk as td

NAN = np.nan


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.nc"


def put(group, name, values, **attributes):
    dataset = group.create_dataset(name, data=values)
    dataset.attrs.update(attributes)
    return dataset


def netcdf(path):
    file = h5py.File(path, "w")
    file.attrs["_NCProperties"] = np.bytes_("version=2")
    return file


def with_scale(path, size, coordinates, **attributes):
    with netcdf(path) as file:
        put(file, "time", coordinates, **attributes).make_scale()
        file.create_dataset("v", (size,), "f4").dims[0].attach_scale(file["time"])
    return path


def seconds(*date):
    return datetime(*date, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("code", "stored", "attributes", "expected"),
    [
        ("i2", [1, -2, -32767], {"_Unsigned": "true"}, np.uint16([1, 65534, 32769])),
        (
            "i2",
            [2, -2, -1],
            {"_Unsigned": "True", "_FillValue": np.int16(-1), "scale_factor": 0.5},
            [1, 32767, NAN],
        ),
        ("i1", [0, -6, -5], {"_Unsigned": "true", "valid_range": np.int8([1, -6])}, [NAN, 250, NAN]),
        ("i1", [1, -1], {"valid_range": np.int16([0, 255])}, np.uint8([1, 255])),
        ("f4", [1, 9.969209968386869e36], {}, np.float32([1, NAN])),
        ("i4", [1, -2147483647], {}, [1, NAN]),
        ("i2", [-32767, 7], {"_FillValue": np.int16(7)}, [-32767, NAN]),
        ("u1", [1, 255], {}, np.uint8([1, 255])),
        ("i2", [1, 2], {"_FillValue": np.int16(7)}, np.int16([1, 2])),
        ("i8", [2**62 + 1], {"_FillValue": -1}, [2**62 + 1]),
        ("i2", [1, 2, 3], {"missing_value": [1, 3]}, [NAN, 2, NAN]),
        ("f4", [0.1, 0.2], {"valid_max": 0.1}, np.float32([0.1, NAN])),
        ("f8", [-1, 0, 1], {"VALID_MIN": 0.0}, [NAN, 0, 1]),
        ("i2", [4, 5], {"valid_max": np.int16(4), "scale_factor": 2.0}, [8, NAN]),
        (
            "i2",
            [-1, 0, 4, 5],
            {"valid_range": [100.0, 102], "Scale_Factor": 0.5, "add_offset": 100},
            [NAN, 100, 102, NAN],
        ),
        ("i2", [-1, 1], {"valid_min": 0.0, "scale_factor": -2.0}, [2, NAN]),
    ],
)
def test_stored_numbers_become_values(path, code, stored, attributes, expected):
    with netcdf(path) as file:
        put(file, "v", np.array(stored, code), UNITS="K", **attributes)
    np.testing.assert_array_equal(td.open(path), np.array(expected), strict=True)
    np.testing.assert_array_equal(td.open(path, unpack=False), np.array(stored, code), strict=True)
    assert td.open(path).unit == "K"


def test_the_default_fill_is_netcdfs_alone(path):
    with h5py.File(path, "w") as file:
        file["plain"] = np.uint16([1, 65535])
        file.create_dataset("old", (2,), "i2", fillvalue=-32767)[0] = 1
    assert np.asarray(td.open(path, "plain")).tolist() == [1, 65535]
    np.testing.assert_array_equal(td.open(path, "old"), [1, NAN])


def test_gaps_among_many_whole_numbers(path):
    stamps = 2**60 + np.arange(2**20 + 1)
    with netcdf(path) as file:
        file.create_dataset("counts", (2**24,), "i2", chunks=(4096,), fillvalue=-32767)[1:3] = 5
        file["stamps"] = stamps
        put(file, "some", [2**60 + 1, -1], _FillValue=-1)
    np.testing.assert_array_equal(td.open(path, "counts")[:4], [NAN, 5, 5, NAN])
    np.testing.assert_array_equal(td.open(path, "stamps"), stamps, strict=True)
    with pytest.warns(UserWarning, match="unpack=False keeps their digits"):
        td.open(path, "some")


@pytest.mark.parametrize(
    ("units", "calendar", "start"),
    [
        ("days since 2000-01-01", "", seconds(2000, 1, 3)),
        ("hours since 1992-10-8 15:15:42.5 -6:00", "gregorian", seconds(1992, 10, 8, 23, 15, 42, 500_000)),
        ("seconds since 2024-02-29T12:00:00Z", "standard", seconds(2024, 2, 29, 12, 0, 2)),
        ("minutes Since 1970-1-1 0:00 +0130", "", seconds(1969, 12, 31, 22, 32)),
        ("days since 1-1-1 00:00:0.0", "", seconds(1, 1, 1)),  # The Julian calendar began two days earlier.
        ("days since 1-1-1", "proleptic_gregorian", seconds(1, 1, 3)),
    ],
)
def test_an_axis_of_dates_counts_from_its_first(path, units, calendar, start):
    x = td.open(with_scale(path, 3, [2, 3, 5], units=units, calendar=calendar))
    assert (x.axes["time"].coords.tolist(), x.axes[0].unit) == ([0, 1, 3], units.split()[0])
    assert dict(x.attrs) == {"start_time": start}
    stored = td.open(path, dates=False)
    assert (stored.axes[0].coords.tolist(), dict(stored.attrs)) == ([2, 3, 5], {})


def test_a_date_that_is_no_moment_is_kept_as_text(path):
    x = td.open(with_scale(path, 2, [30, 60], units="days since 2000-02-30", calendar="360_day"))
    assert x.axes[0].coords.tolist() == [30, 60]
    assert (
        dict(x.attrs) == dict(td.open(path, "time").attrs) == {"since": "2000-02-30", "calendar": "360_day"}
    )


@pytest.mark.parametrize("size", [5, 2**22 + 5])
@pytest.mark.parametrize("units", ["nanoseconds since 1970-01-01", "ns"])
def test_nanoseconds_keep_their_digits(path, units, size):
    first = 1_700_000_000_000_000_001
    x = td.open(with_scale(path, size, first + 3 * np.arange(size), units=units))
    assert (x.axes[0].start, x.axes[0].step) == (0, 3)
    assert dict(x.attrs) == {"start_time": 1.7e9, "start_count": first}
    assert np.asarray(td.open(path, "time")[:2]).tolist() == [first, first + 3]


@pytest.mark.parametrize("size", [1, 4, 2**22 + 5])
def test_edges_are_bins(path, size):
    axis = td.open(with_scale(path, size, 2.0 * np.arange(size + 1), units="m")).axes[0]
    np.testing.assert_array_equal(axis.coords, 1 + 2.0 * np.arange(size))


def test_further_coordinates_and_bounds_serve_their_variable(path):
    with netcdf(path) as file:
        for name, size in [("obs", 3), ("bin", 5), ("edge", 6)]:
            put(file, name, np.zeros(size)).make_scale(
                "This is a netCDF dimension but not a netCDF variable."
            )
        put(file, "t", [10, 20, 40], units="s since 1970-01-02", bounds="t_bounds")
        put(file, "t_bounds", np.ones((3, 2)))
        put(file, "lat", [1, 2, 3])
        put(file, "edges", np.arange(6), units="µm")
        put(file, "crs", 0)
        put(file, "v", np.ones((3, 5)), coordinates="lat t edges", grid_mapping="crs")
        for name, dimensions in {
            "t": ["obs"],
            "lat": ["obs"],
            "edges": ["edge"],
            "v": ["obs", "bin"],
        }.items():
            for index, dimension in enumerate(dimensions):
                file[name].dims[index].attach_scale(file[dimension])
    x = td.open(path)
    assert [(axis.name, axis.unit, axis.coords.tolist()) for axis in x.axes] == [
        ("obs", "s", [0, 10, 30]),
        ("bin", "µm", [0.5, 1.5, 2.5, 3.5, 4.5]),
    ]
    assert x.attrs["start_time"] == 86410


@pytest.mark.parametrize("numbers", [("1", "2"), (2, 1), (0, 1)])
def test_the_older_signal_and_axis_attributes(path, numbers):
    with h5py.File(path, "w") as file:
        file["a_monitor"] = [1]
        data = file.create_group("entry/data")
        data.attrs["nx_class"] = "NXdata"
        put(data, "counts", np.ones((2, 5)), Signal="1", units="counts")
        put(data, "angle", [7, 8], axis=numbers[0], primary=2)
        put(data, "theta", [10, 20], Axis=numbers[0], primary=1, units="degree")
        put(data, "tof", np.arange(6), axis=numbers[1], units="us")
    x = td.open(path)
    assert [(axis.name, axis.unit, axis.start) for axis in x.axes] == [
        ("theta", "degree", 10),
        ("tof", "us", 0.5),
    ]
    assert x.unit == "counts"


@pytest.mark.parametrize("prefix", ["", "y_", "attribute"])
def test_nexus_adds_the_offset_and_then_scales(path, prefix):
    with h5py.File(path, "w") as file:
        file.attrs.update(NX_class="NXdata", signal="y", axes="x")
        file["y"], file["y_errors"], file["x"], file["x_scaling_factor"] = [1, 2], [1, 1], [1, 2], 0.25
        terms = {"scaling_factor": 0.5, "offset": [10]}
        if prefix == "attribute":
            file["y"].attrs.update(terms)
        else:
            file.update({prefix + name: value for name, value in terms.items()})
    assert np.asarray(td.open(path)).tolist() == [5.5, 6]
    assert np.asarray(td.open(path, unpack=False)).tolist() == [1, 2]
    errors = td.open(path, "y_errors")
    assert (np.asarray(errors).tolist(), errors.axes["x"].coords.tolist()) == ([1, 1], [0.25, 0.5])


def test_a_saved_axis_of_dates_is_not_moved(tmp_path):
    axis = td.Axis("time", coords=[2, 3, 5], unit="days since 2000-01-01")
    td.save(tmp_path / "a.h5", td.tensor(np.int16([1, -32767, 3]), [axis]))
    back = td.open(tmp_path / "a.h5")
    assert (back.axes[0].coords.tolist(), back.axes[0].unit, dict(back.attrs)) == ([2, 3, 5], axis.unit, {})
    np.testing.assert_array_equal(back, np.int16([1, -32767, 3]), strict=True)
