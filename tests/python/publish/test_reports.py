import base64
import hashlib
import re
import runpy
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.io import wavfile

import tensordesk as td
from conftest import ROOT
from helpers import output_of

HOSTILE = '<img src="figure:0"> <script>x</script> & "%2" <!--toolkit--> \'\'\')\nimport os #'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.rows, self.text, self.cell = [], [], [], "", False
        self.feed(path.read_text())
        self.headings = re.findall("<h2>(.*?)</h2>", path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self.text += "\n" * (tag in ("br", "p", "td", "th", "pre", "h2"))
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.cell = True

    def handle_endtag(self, tag):
        self.cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self.cell:
            self.rows[-1][-1] += data


def write_tone(path, frequency):
    wavfile.write(path, 1000, np.sin(2 * np.pi * frequency * np.arange(8000) / 1000).astype("f4"))


@pytest.fixture
def ws(tmp_path):
    write_tone(tmp_path / "tone.wav", 125)
    ws = td.Workspace()
    psd = td.welch(ws.open(tmp_path / "tone.wav", unit="V"), nperseg=200, name="psd")
    ws.plot(td.find_peaks(psd, count=1, name="top"), caption="The one line.")
    return ws


def test_a_report_shows_its_method(ws, tmp_path):
    matrix = ws.add(np.array([[3.0, 0], [4, 5]]), name="matrix")
    td.evidence(matrix, td.svd(matrix), name="check")
    td.coherence(ws["tone"], ws["tone"], nperseg=8000)
    with pytest.raises(td.InputError, match="sections"):
        ws.report(tmp_path / "r.html", sections=["appendix"])
    for name in ("r.html", "r.pdf"):
        ws.report(tmp_path / name, notes="On the bench.")
    page = Page(tmp_path / "r.html")
    assert page.headings == ["Notes", "Inputs", "Figures", "Key results", "Steps", "Software", "Script"]
    assert [link[:26] for link in page.links] == ["data:image/svg+xml;base64,"]
    ElementTree.fromstring(base64.b64decode(page.links[0][26:]))
    assert ["0", "6.708204"] in page.rows
    assert (
        page.rows[page.rows.index(["position (Hz)", "height (V²/Hz)", "prominence (V²/Hz)"]) + 1][0] == "125"
    )
    assert ["condition", "3"] in page.rows
    for text in (page.text, output_of("pdftotext", tmp_path / "r.pdf", "-")):
        for expected in [
            "Analysis of tone.wav",
            "On the bench.",
            hashlib.sha256((tmp_path / "tone.wav").read_bytes()).hexdigest(),
            hashlib.sha256(np.asarray(matrix).tobytes()).hexdigest(),
            "Shape: 8000 float32\nUnit: V",
            "Figure 1. The one line.",
            "nperseg = 200",
            "detrend = auto",
            "Detrending: constant",
            "Computed on cpu",
            "Warning: ",
            "OpenBLAS",
            "Qt 6.",
            'psd = td.welch(tone, nperseg=200, name="psd")',
        ]:
            assert expected in text
    assert "(A4)" in output_of("pdfinfo", tmp_path / "r.pdf")
    assert len(output_of("pdfimages", "-list", tmp_path / "r.pdf").splitlines()) == 2


def test_a_large_file_is_hashed_whole_and_a_changed_one_is_not_passed_off(tmp_path):
    values = np.random.default_rng(1).random(3_000_000)
    np.save(tmp_path / "large.npy", values)
    np.save(tmp_path / "small.npy", values[:200])
    ws = td.Workspace()
    ws.open(tmp_path / "large.npy")
    ws.open(tmp_path / "small.npy")
    np.save(tmp_path / "small.npy", values[:100])
    ws.report(tmp_path / "r.html")
    digests = re.findall("[0-9a-f]{64}", Page(tmp_path / "r.html").text)
    assert digests == [
        hashlib.sha256(each).hexdigest() for each in ((tmp_path / "large.npy").read_bytes(), values[:200])
    ]


def test_its_options_are_edits_that_are_saved_and_scripted(ws, tmp_path):
    ws.set_report(title="Mine", sections=["script", "figures"], paper="Letter")
    ws.set_report(title="Another")
    ws.undo()
    ws.plot(ws["psd"], in_report=False)
    ws.save(tmp_path / "w.tdesk")
    (tmp_path / "s.py").write_text(ws.script())
    for again in (td.Workspace.load(tmp_path / "w.tdesk"), runpy.run_path(tmp_path / "s.py")["ws"]):
        again.report(tmp_path / "r.html")
        page = Page(tmp_path / "r.html")
        assert (page.headings, len(page.links)) == (["Script", "Figures"], 1)
        again.report(tmp_path / "r.pdf")
        assert re.search(r"Title: +Mine\n.*\(letter\)", output_of("pdfinfo", tmp_path / "r.pdf"), re.S)
    ws.clear()
    assert ws.report_options["title"] is None


def test_names_and_notes_stay_text(tmp_path):
    ws = td.Workspace()
    step = ws.add(
        td.tensor(np.arange(3.0), [td.Axis(HOSTILE, labels=[HOSTILE, "b", "c"])], HOSTILE), name=HOSTILE
    )
    ws.plot(td.cumsum(step, axis=0, name=HOSTILE + "2"), title=HOSTILE, caption=HOSTILE)
    ws.plot(step, kind="table")
    ws.set_report(title=HOSTILE, notes=HOSTILE)
    for name in ("r.html", "r.pdf"):
        ws.report(tmp_path / name)
    page = Page(tmp_path / "r.html")
    assert ("script" not in page.tags, page.tags.count("img"), page.text.count("QCustomPlot")) == (True, 1, 1)
    assert page.text.count(HOSTILE) > 8
    assert output_of("pdftotext", tmp_path / "r.pdf", "-").count("<script>x</script>") > 3
    (tmp_path / "s.py").write_text(page.text[page.text.index("import numpy") :])
    replayed = runpy.run_path(tmp_path / "s.py")
    assert "os" not in replayed
    assert replayed["ws"][HOSTILE + "2"].unit == step.unit
    assert replayed["ws"].report_options == ws.report_options


def test_pages_keep_rows_and_captions_whole(tmp_path):
    ws = td.Workspace()
    noise = ws.add(np.random.default_rng(1).random(1000))
    for number in range(14):
        ws.plot(td.welch(noise, name=f"psd{number}"), title=f"Top{number}.", caption=f"End{number}.")
    ws.report(tmp_path / "r.pdf", sections=["figures", "steps"])
    pages = output_of("pdftotext", tmp_path / "r.pdf", "-").split("\f")[:-1]
    assert len(pages) > 6
    for number, page in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in page
        assert sorted(re.findall(r"Top(\d+)", page)) == sorted(re.findall(r"End(\d+)", page))
        assert page.count("Welch spectrum, from") == page.count("average = mean") == page.count("Computed on")
    assert "".join(pages).count("Computed on") == 14


@pytest.mark.parametrize("count", [1, 3, 6, 7, 8, 13, 14, 15, 29])
def test_pages_lose_and_repeat_nothing(ws, tmp_path, count):
    for number in range(count):
        td.rms(td.welch(ws["tone"], nperseg=100 + number), name=f"level{number}")
    ws.set_report(notes="\n".join(f"note{number}" for number in range(7 * count)))
    for name in ("r.html", "r.pdf"):
        ws.report(tmp_path / name)
    text = output_of("pdftotext", tmp_path / "r.pdf", "-")
    # A note counts where it is a line of its own, and not inside the script's string.
    marks = r"\b(?:note\d+(?=\n)|level\d+|psd\d+|nperseg|Software|Script|Steps|Table \d+|import)\b"
    assert Counter(re.findall(marks, text)) == Counter(re.findall(marks, Page(tmp_path / "r.html").text))
    bodies = [
        re.sub(r"Analysis of tone.wav|Page \d+ of \d+|Step|Parameters|Result, .*", "", page)
        for page in text.split("\f")[:-1]
    ]
    assert all(body.strip() for body in bodies)


def test_a_failed_step_is_stated(ws, tmp_path):
    ws.plot(td.cholesky(ws.add(-np.eye(3)), name="bad"))
    with pytest.warns(UserWarning, match="bad has no result"):
        ws.report(tmp_path / "r.html")
    assert re.search(
        "Incomplete.*Figure 1.*left out.*No result: cholesky", Page(tmp_path / "r.html").text, re.S
    )


def test_the_report_command(ws, program, tmp_path):
    ws.save(tmp_path / "w.tdesk")
    write_tone(tmp_path / "other.wav", 250)
    assert program("report", "w.tdesk", "-o", "own.html").returncode == 0
    (tmp_path / "tone.wav").unlink()
    result = program("report", "w.tdesk", "-o", "other.html", "--input", "tone=other.wav")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    for name, line in [("own.html", "125"), ("other.html", "250")]:
        assert line in [row[0] for row in Page(tmp_path / name).rows]
    assert "Shape: 8000 float32\nUnit: V" in Page(tmp_path / "other.html").text

    np.save(tmp_path / "one.npy", 1.0)
    for arguments, status, message in [
        (["-o", "r.pdf"], 1, "tone.wav: No such file"),
        (["-o", "r.pdf", "--input", "psd=other.wav"], 1, 'no input "psd"; choose tone'),
        (["-o", "r.pdf", "--input", "tone=one.npy"], 1, "step psd: "),
        (["-o", "r.pdf", "--input", "other.wav"], 2, "expected the name of a step"),
        (["-o", "r.doc"], 2, ".pdf or an .html"),
        ([], 2, "required"),
    ]:
        result = program("report", "w.tdesk", *arguments)
        assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (
            status,
            True,
            False,
        ), result.stderr
    assert not (tmp_path / "r.pdf").exists()


@pytest.mark.parametrize(
    ("name", "finding", "figures"),
    [
        ("bearing", "The fault line is at 108.0 Hz", 4),
        ("fluorophores", "There are 3 fluorophores", 4),
        ("burst", "The bursts are 375 kHz apart", 3),
        ("scan", "The image is right to [67] decimals", 3),
        ("trust", r"The condition number is 1.526e\+10\nThe replay gives the same numbers: True", 2),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_examples_end_in_reports(program, tmp_path, name, finding, figures):
    result = program("run", ROOT / f"resources/examples/{name}.py")
    assert (result.returncode, result.stderr) == (0, "")
    assert re.match(finding, result.stdout)
    assert len(Page(tmp_path / f"{name}.html").links) == figures
    text = output_of("pdftotext", tmp_path / f"{name}.pdf", "-")
    assert (f"Figure {figures}." in text, "Table 1." in text, "Incomplete" in text) == (True, True, False)
    assert "ws.set_report(" in text
