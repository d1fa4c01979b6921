"""What instruments state above and beside their tables."""

import numpy as np
import pytest

import tensordesk as td

VALUES = np.random.default_rng(0).standard_normal((12, 2)).round(3)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.txt").write_text(text)
        return td.open(tmp_path / "a.txt", **options)

    return read


def rows(pattern, first=0):
    return "".join(pattern.format(i=i, t=i / 250, a=a, b=b) + "\n" for i, (a, b) in enumerate(VALUES, first))


def segment(start):
    return (
        "Channels\t2\t\t\nY_Unit_Label\tN\tm/s^2\t\nX_Dimension\tTime\tTime\t\n"
        f"X0\t{start}\t{start}\t\nDelta_X\t4.0E-3\t4.0E-3\t\n***End_of_Header***\t\t\t\n"
    )


@pytest.mark.parametrize(
    "setting",
    [
        "%Sample Rate = 250.0 Hz",
        "# Sampling Rate (Hz):= 250.00",
        '# {"device": {"channels": [1], "sampling rate": 250, "mode": 0}}',
        "Sample rate 0.25 kS/s",
        "SampleRate,250",
        "sample_rate_hz: 250",
        "Sample Interval,CH1:0.004",
        "Sample Interval,4,ms",
        "Interval: 00:00:00.004",
        "dt = 4000us",
        "Gain,Rate (Hz),Mode\n2,250,AC\nData",
    ],
)
@pytest.mark.parametrize(("header", "row"), [("a,b\n", "{a},{b}"), ("Sample Index,a,b\n", "{i},{a},{b}")])
def test_a_stated_rate(read, setting, header, row):
    table = read(f"{setting}\n{header}{rows(row)}")
    np.testing.assert_array_equal(table, VALUES)
    assert (table.axes[0].name, table.axes[0].unit, table.axes[0].step) == ("time", "s", pytest.approx(0.004))


@pytest.mark.parametrize(
    "setting", ["Rate: 4", "Scan rate: 600 nm/min", "Sampling Interval: 2 nm", "Baud rate: 9600"]
)
def test_what_is_no_rate(read, setting):
    assert read(f"{setting}\na,b\n" + rows("{a},{b}")).axes[0].unit == ""


def test_grouped_thousands_in_a_rate(read):
    assert read("Sample rate: 1,000 Hz\na,b\n" + rows("{a},{b}")).axes[0].step == 0.001


def test_rates_that_differ_are_not_used(read):
    with pytest.warns(UserWarning, match="several rates"):
        assert read("Sample rate,100,200\nData\na,b\n" + rows("{a},{b}")).axes[0].unit == ""


def test_a_spectrum_keeps_its_axis_whatever_the_rate_was(read):
    assert read("Sample rate: 48 kHz\nf (Hz),a,b\n" + rows("{i}0,{a},{b}")).axes[0].unit == "Hz"


@pytest.mark.parametrize("first", [0, 22])
def test_a_start_and_an_increment_beside_the_names(read, first):
    table = read("X,CH1,Start,Increment,\nSequence,Volt,-3.0e-03,5.0e-06\n" + rows("{i},{a},", first))
    np.testing.assert_array_equal(table, VALUES[:, :1])
    assert (table.axes[0].start, table.axes[0].step) == (pytest.approx(-3e-3 + first * 5e-6), 5e-6)
    assert (table.unit, table.axes[1].labels) == ("Volt", ["CH1"])


def test_settings_beside_the_table_give_its_units(read):
    settings = ["Record Length,12", "Sample Interval,4e-3", ",", "Source,CH1", "Vertical Units,V"] + [","] * 7
    lines = rows("{t},{a},").splitlines(keepends=True)
    with pytest.warns(UserWarning, match="beside the table"):
        table = read("".join(f"{left},,{right}" for left, right in zip(settings, lines, strict=True)))
    np.testing.assert_array_equal(table, VALUES[:, :1])
    assert (table.axes[0].step, table.axes[0].unit, table.unit, table.axes[1].labels) == (
        0.004,
        "s",
        "V",
        ["CH1"],
    )


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("Horizontal Units,s\nVertical Units,V,V\nLabel,,\nTIME,CH1,CH2", "V"),
        ("Sample Interval,CH1:0.004\nVertical Units,CH1:V,CH2:V\nHorizontal Units,us\nSecond,CH1,CH2", "V"),
        (
            "Scope,1234,Waveform\nSegments,1,SegmentSize,12\n"
            "Segment,TrigTime\n#1,24-Feb-2016 16:34:36\nTime,A,B",
            "",
        ),
        ("Time,A,B\n(s),(mV),(mV)\n", "mV"),
        ("x-axis,1,2\nsecond,Volt,Volt", "Volt"),
    ],
)
def test_oscilloscopes(read, header, unit):
    table = read(header + "\n" + rows("{t},{a},{b}"))
    np.testing.assert_array_equal(table, VALUES)
    assert (table.axes[0].step, table.axes[0].unit.lower()[:1], table.unit) == (0.004, "s", unit)


@pytest.mark.parametrize(
    ("names", "row"),
    [
        ("X_Value\tForce (tip)\tShake", "\t{a}\t{b}"),
        ("X_Value\tForce (tip)\tShake", "{t}\t{a}\t{b}"),
        ("X_Value\tForce (tip)\tX_Value\tShake", "{t}\t{a}\t{t}\t{b}"),
    ],
)
def test_labview(read, names, row):
    table = read(f"LabVIEW Measurement\t\n{segment(1)}{names}\tComment\n{rows(row, 250)}")
    np.testing.assert_array_equal(table, VALUES)
    assert (table.axes[0].start, table.axes[0].step, table.axes[0].unit) == (1, pytest.approx(0.004), "s")
    assert table.axes[1].labels == ["Force (tip) (N)", "Shake (m/s^2)"]


def test_segments_under_repeated_headings_are_joined(read):
    parts = [segment(first / 250) + "X_Value\ta\tb\n" + rows("{t}\t{a}\t{b}", first) for first in (0, 12)]
    with pytest.warns(UserWarning, match="heading is repeated"):
        table = read("\n".join(parts))
    np.testing.assert_array_equal(table, np.tile(VALUES, (2, 1)))
    assert table.axes[0].step == 0.004


def test_stamps_of_packets_only_confirm_the_rate(read):
    lines = [
        f"{i % 8},{a},{b},12:00:00.{i // 3 * 12:03},{1557936000000 + i // 3 * 12}\n"
        for i, (a, b) in enumerate(VALUES)
    ]
    table = read("%Sample Rate = 250 Hz\n" + "".join(lines))
    np.testing.assert_array_equal(table, VALUES)
    assert table.axes[0].step == 0.004


def test_a_counter_that_skips_is_named(read):
    with pytest.warns(UserWarning, match="skips 1 time"):
        read("%Sample Rate = 250 Hz\n" + rows("{i},{a},{b}") + "20,1.5,2.5\n")


@pytest.mark.parametrize(
    ("units", "labels"),
    [
        ('"Deg C","g/m^3"', ["Air (Deg C)", "Wet (g/m^3)"]),
        ('"",""', ["Air", "Wet"]),
        ('"ticks","flag"', ["Air (ticks)", "Wet (flag)"]),
    ],
)
def test_rows_of_names_units_and_processing(read, units, labels):
    header = f'"TOA5","Site","CR1000","1"\n"TIMESTAMP","RECORD","Air","Wet"\n"TS","RN",{units}\n'
    header += '"","","Avg","Smp"\n'
    table = read(header + rows('"2024-03-01 10:{i:02}:00",{i},{a},{b}', 7))
    np.testing.assert_array_equal(table, VALUES)
    assert (table.axes[0].step, table.axes[1].labels) == (60, labels)


def test_a_row_of_units_that_is_nearly_empty(read):
    header = "TOA5,Site\nTIMESTAMP,RECORD,P,T,Dir\nTS,RN,,,\n,,Smp,Smp,WVc\n"
    table = read(header + rows("2024-03-01 10:{i:02}:00,{i},{a},{b},{a}"))
    assert table.axes[1].labels == ["P", "T", "Dir"]


def test_statistics_may_be_names(read):
    assert read("Run,by,Lee\nt,min,max\n" + rows("{t},{a},{b}")).axes[1].labels == ["min", "max"]


@pytest.mark.parametrize(("header", "row"), [('"a" "b"', '"{i}" {a} {b}'), ("a\tb", "{i}\t{a}\t{b}")])
def test_a_header_one_name_short(read, header, row):
    table = read(header + "\n" + rows(row, 1))
    np.testing.assert_array_equal(table, VALUES)
    assert (table.axes[0].start, table.axes[1].labels) == (1, ["a", "b"])


@pytest.mark.parametrize(
    ("names", "labels", "unit"),
    [
        ('"Air, °C (LGR S/N: 1001, SEN S/N: 1001)","Soil, °C (LGR S/N: 1001)"', ["Air", "Soil"], "°C"),
        ("Temp (°C) (20024370),Temp (°C) #20024371", ["Temp 20024370", "Temp #20024371"], "°C"),
        ("Air (A1234567),Soil (A1234567)", ["Air (A1234567)", "Soil (A1234567)"], ""),
        ('"RH, % (LGR S/N: 1001)","Soil, %"', ["RH", "Soil"], "%"),
        ("Mass/mg,Loss in mg", ["Mass", "Loss"], "mg"),
        ("Dev0/ai0,Dev0/ai1", ["Dev0/ai0", "Dev0/ai1"], ""),
    ],
)
def test_units_and_serial_numbers_in_names(read, names, labels, unit):
    table = read(f"t,{names}\n" + rows("{t},{a},{b}"))
    assert (table.axes[1].labels, table.unit) == (labels, unit)


@pytest.mark.parametrize(
    ("sign", "value"),
    [
        ("∞", np.inf),
        ("-∞", -np.inf),
        ("+OVER", np.inf),
        ("-1.#INF", -np.inf),
        ("+9.9E+37", np.inf),
        ("9.91e37", np.nan),
        ("-1.#IND", np.nan),
    ],
)
def test_over_range(read, sign, value):
    np.testing.assert_array_equal(read(f"t,a\n0,{sign}\n1,2.5\n2,{sign}\n"), [[value], [2.5], [value]])


EMISSION = np.array([300, 310.5, 320, 330.5, 340, 350.5])
EXCITATION = np.arange(240, 290, 10)
LIGHT = np.random.default_rng(1).random((6, 5)).round(3)


def line(*cells, separator="\t"):
    return separator.join(map(str, cells)) + "\n"


def matrix(edge=EMISSION, values=LIGHT):
    return "".join(line(first, *row) for first, row in zip(edge, values, strict=True))


def scans(kind, titles, edge, values):
    text = "".join(f"s1_{kind}_{title:.2f},," for title in titles) + "\n"
    text += "Wavelength (nm),Intensity (a.u.)," * len(titles) + "\n"
    for first, row in zip(edge, values, strict=True):
        text += "".join(f"{first},{value}," for value in row) + "\n"
    return text + "\ns1_EX_240.00,\nData interval (nm)   2.0\n[Excitation (nm)] , 240.0\n"


FLUORESCENCE = {
    "a pair of columns for each scan": scans("EX", EXCITATION, EMISSION, LIGHT),
    "scans of excitation": scans("EM", EMISSION, EXCITATION, LIGHT.T),
    "a name in the corner": line("F1", *EXCITATION) + matrix(),
    "excitation down the rows": line("Wavelength", *EMISSION) + matrix(EXCITATION, LIGHT.T),
    "remarks under the header": line("Sample - Blank", *EXCITATION)
    + line("nm", *[""] * 5)
    + line("Normalized by 7.5", *[""] * 5)
    + matrix(),
    "numbers under names": line("Wavelength", *["S1"] * 5)
    + line("nm", *["CPS"] * 5)
    + line("", *EXCITATION)
    + matrix(),
    "settings above": "Data mode:\tFluorescence\nEX Sampling Interval:\t10.0 nm\n\nData Points\n"
    + line("", *EXCITATION)
    + matrix(),
}


@pytest.mark.filterwarnings("ignore:it was taken for e", "ignore:the table ends before")
@pytest.mark.parametrize("layout", FLUORESCENCE)
def test_excitation_and_emission(read, layout):
    table = read(FLUORESCENCE[layout])
    order = -1 if "excitation" in layout else 1
    np.testing.assert_array_equal(table, LIGHT.transpose((0, 1)[::order]))
    assert [(axis.name, axis.unit, axis.coords.tolist()) for axis in table.axes][::order] == [
        ("emission", "nm", EMISSION.tolist()),
        ("excitation", "nm", EXCITATION.tolist()),
    ]


def test_wavelengths_that_are_not_stated_are_a_named_guess(read):
    with pytest.warns(UserWarning, match="taken for emission × excitation.*interpret=False"):
        read(line("F1", *EXCITATION) + matrix())
    assert read(line("time (s)", *EXCITATION) + matrix()).axes[0].name == "time"


def test_a_spectrum_without_a_header(read):
    table = read("Spectrometer: A1\n>>>>>Begin<<<<<\n" + rows("4{i:02}.5\t{a}"))
    np.testing.assert_array_equal(table, VALUES[:, :1])
    assert (table.axes[0].name, table.axes[0].unit, table.axes[0].start) == ("wavelength", "nm", 400.5)
