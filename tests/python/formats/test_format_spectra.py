"""Formats that only look like tables: JCAMP-DX, Touchstone and EMSA."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tensordesk as td

JCAMP = """##TITLE=a
##JCAMP-DX=4.24
##DATA TYPE=INFRARED SPECTRUM
##XUNITS=1/CM
##YUNITS=ABSORBANCE
##YFACTOR=0.5
##FIRSTX=418
##LASTX=400
##NPOINTS=10
##XYDATA=(X++(Y..Y))
{}
##END=
"""
PACKED = {
    "plain": "418 1 2 3 3 2 $$ a remark\n408 1 0 -1 -2 -13",
    "signs as separators": "418+1+2+3+3+2\n408+1+0-1-2-13",
    "squeezed": "418ABCCB\n408A@aba3",
    "differences": "418AJJ%j\n410Bjjjjj1\n400a3",
    "differences and repeats": "418AJT%j\n410BjVj1\n400a3",
}


@pytest.fixture
def read(tmp_path):
    def read(name, text, **options):
        (tmp_path / name).write_text(text)
        return td.open(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("name", ["a.jdx", "a.txt"])
@pytest.mark.parametrize("packing", PACKED)
def test_every_compression_of_jcamp(read, name, packing):
    spectrum = read(name, JCAMP.format(PACKED[packing]))
    assert_array_equal(spectrum, np.array([1, 2, 3, 3, 2, 1, 0, -1, -2, -13]) / 2)
    axis = spectrum.axes[0]
    assert (axis.name, axis.unit, axis.start, axis.step) == ("wavenumber", "1/cm", 418, -2)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (JCAMP.format("418AJJ%j\n410Cjjjjj1"), "does not begin with the value"),
        (JCAMP.format("418 1 2 3"), "3 values and states 10"),
        (JCAMP.format("418AJs9999999999"), "repeats more values"),
        (JCAMP.format("418 1 2 3").removesuffix("##END=\n"), "cut off"),
    ],
)
def test_damaged_jcamp(read, text, reason):
    with pytest.raises(td.FileError, match=reason):
        read("a.jdx", text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.s2p", "# MHz S RI R 50\n2 1 0 0 10 -100 0 0 -1\n"),
        ("a.S2P", "! a remark\n# ma r 50 khz\n2000 1 0 10 90 100 180 1 -90\n"),
        ("a.s2p", "# GHz S DB R 50\n0.002 0 0 20 90 40 180 0 -90\n"),
        (
            "a.ts",
            "[Version] 2.0\n# Hz S RI R 50\n[Number of Ports] 2\n[Two-Port Data Order] 12_21\n"
            "[Number of Frequencies] 1\n[Network Data]\n2e6 1 0 -100 0 0 10 0 -1\n[End]\n",
        ),
    ],
)
def test_a_network_is_frequency_by_output_by_input(read, name, text):
    network = read(name, text)
    assert_allclose(network, [[[1, -100], [10j, -1j]]], rtol=1e-15)
    assert [axis.name for axis in network.axes] == ["frequency", "output", "input"]
    assert (network.axes[0].coords.tolist(), network.axes[0].unit) == ([2e6], "Hz")


def test_impedances_are_in_ohms(read):
    impedance = read("a.s1p", "# Hz Z RI R 75\n1 2 0\n2 0 1\n")
    assert (np.ravel(impedance).tolist(), impedance.unit) == ([150, 75j], "Ω")


@pytest.mark.parametrize(("layout", "rows"), [("Y", "5, 6,\n7,"), ("XY", "100, 5\n110, 6\n120, 7")])
def test_emsa(read, layout, rows):
    stated = {"FORMAT": "EMSA/MAS Spectral Data File", "VERSION": "1.0", "NPOINTS": 3, "XUNITS": "eV"}
    stated |= {"YUNITS": "counts", "DATATYPE": layout, "XPERCHAN": 10, "OFFSET": 100, "SPECTRUM": "Data"}
    header = "".join(f"#{key:12}: {value}\n" for key, value in stated.items())
    spectrum = read("a.msa", f"{header}{rows}\n#ENDOFDATA   :\n")
    axis = spectrum.axes[0]
    assert (np.asarray(spectrum).tolist(), spectrum.unit) == ([5, 6, 7], "counts")
    assert (axis.name, axis.unit, axis.start, axis.step) == ("energy", "eV", 100, 10)
