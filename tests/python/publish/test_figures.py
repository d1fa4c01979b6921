import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import assert_equal_to_rounding, output_of, rendered

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = "<b>a</b> & \"b\" </text><script>alert('c')</script> %1 \x01"


def texts_in(path):
    return [node.text for node in ElementTree.parse(path).iter(SVG + "text")]


def line_points(path, colour="#0072b2"):
    groups = [group for group in ElementTree.parse(path).iter(SVG + "g") if group.get("stroke") == colour]
    points = " ".join(line.get("points") for group in groups for line in group.iter(SVG + "polyline"))
    return np.array(points.replace(",", " ").split(), float).reshape(-1, 2)


def volts(values, step=0.001):
    return td.tensor(
        values, [td.Axis("time", step=step, unit="s"), *["channel"] * (np.ndim(values) - 1)], "V"
    )


def test_size_and_text_do_not_depend_on_the_screen(program, tmp_path):
    (tmp_path / "s.py").write_text(
        "import sys\n"
        "view = td.plot(np.arange(9), title='Ramp')\n"
        "for end in ('pdf', 'svg'): view.save(f'{sys.argv[1]}.{end}', (120, 80))"
    )
    for scale in ["1", "1.25"]:
        result = program(
            "run", "s.py", scale, QT_SCALE_FACTOR=scale, QT_FONT_DPI=str(round(96 * float(scale)))
        )
        assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "1.svg").read_bytes() == (tmp_path / "1.25.svg").read_bytes()
    root = ElementTree.parse(tmp_path / "1.svg").getroot()
    assert (root.get("width"), root.get("height")) == ("120mm", "80mm")
    places = [
        re.findall("<(?:page|word) .*", output_of("pdftotext", "-bbox", tmp_path / f"{name}.pdf", "-"))
        for name in ("1", "1.25")
    ]
    assert places[0] == places[1]
    assert any("Ramp" in word for word in places[0])
    points = [float(side) for side in re.findall(r'"([\d.]+)"', places[0][0])]
    np.testing.assert_allclose(
        points, np.array([120, 80]) / 25.4 * 72, atol=0.5
    )  # A PDF's page is in whole points.


def test_a_long_line_is_a_small_vector_file_with_its_spikes(tmp_path):
    values = np.random.default_rng(1).random(10_000_000, np.float32) / 10
    values[[5_000_001, 7_000_003]] = 1, -1
    view = td.plot(values, y_range=(-2, 2), show_title=False)
    for name in ("a.svg", "a.pdf"):
        view.save(tmp_path / name)
        assert (tmp_path / name).stat().st_size < 200_000
    assert len(output_of("pdfimages", "-list", tmp_path / "a.pdf").splitlines()) == 2  # Its header alone.
    x, y = line_points(tmp_path / "a.svg").T
    along = (x - x.min()) / np.ptp(x)
    np.testing.assert_allclose([along[y.argmin()], along[y.argmax()]], [0.5, 0.7], atol=0.002)
    # From the top of the band of noise, at 0.1, the spikes reach 0.9 up and 1.1 down.
    band = np.quantile(y, 0.25)
    assert (band - y.min()) / (y.max() - band) == pytest.approx(0.9 / 1.1, abs=0.01)
    page = rendered(tmp_path / "a.pdf")
    inked = np.flatnonzero((page[..., 2] > page[..., 0] + 40).any(axis=1))
    assert 0.42 < np.ptp(inked) / len(page) < 0.5
    assert page[0, 0].tolist() == [255, 255, 255]


def test_a_line_is_cut_at_the_axes_even_in_an_svg(tmp_path):
    td.plot([0, 1, 1000, 1, -1000, 0], x_range=(0.5, 4.5), y_range=(-2, 2)).save(tmp_path / "a.svg")
    td.plot([-2, 2], x_range=(0, 1), y_range=(-2, 2)).save(tmp_path / "corners.svg")
    points, corners = line_points(tmp_path / "a.svg"), line_points(tmp_path / "corners.svg")
    np.testing.assert_allclose([points[:, 1].min(), points[:, 1].max()], sorted(corners[:, 1]), atol=0.01)
    assert points[:, 0].min() >= corners[0, 0] - 0.01


def test_wording_colours_and_font_size_are_drawn_and_saved(tmp_path):
    ws = td.Workspace()
    options = {
        "title": "Two",
        "x_label": "Delay",
        "y_label": "Output [volts]",
        "labels": ["left", "right"],
        "colors": ["#123456", "black"],
        "font_size": 18,
    }
    ws.plot(volts(np.arange(200.0).reshape(100, 2) / 1e4, step=1e-5), **options)
    ws.save(tmp_path / "w.tdesk")
    (view,) = td.Workspace.load(tmp_path / "w.tdesk").views
    view.save(tmp_path / "a.svg")
    assert {"Two", "Delay (µs)", "Output [volts]", "left", "right", "0.01"} <= set(
        texts_in(tmp_path / "a.svg")
    )
    assert len(line_points(tmp_path / "a.svg", "#123456")) > 99
    heights = []
    for size in (18, 9):
        view.set(font_size=size, legend="none").save(tmp_path / "a.pdf")
        words = output_of("pdftotext", "-bbox", tmp_path / "a.pdf", "-")
        assert "left" not in words
        top, bottom = re.search(r'yMin="(\S+)" \S+ yMax="(\S+)">Delay', words).groups()
        heights.append(float(bottom) - float(top))
    assert heights[0] == pytest.approx(2 * heights[1], rel=0.01)
    assert 9 <= heights[1] < 12  # A line of type is a little higher than its size.


def test_text_stays_text(tmp_path):
    data = td.tensor(np.ones((9, 2)), [HOSTILE[:20], td.Axis("c", labels=["<i>", "&amp;"])])
    td.plot(data, title=HOSTILE, x=0).save(tmp_path / "a.svg", size_mm=(300, 100))
    assert {HOSTILE[:-2], HOSTILE[:20], "<i>", "&amp;"} <= {
        text.strip() for text in texts_in(tmp_path / "a.svg")
    }


def test_an_image_has_its_map_and_a_cell_for_each_dot(tmp_path):
    values = np.zeros((3000, 3000), np.float32)
    values[1234, 2001] = 1
    view = td.plot(values, color_map="gray")
    view.save(tmp_path / "a.pdf", dpi=100)
    assert "jpeg" not in output_of("pdfimages", "-list", tmp_path / "a.pdf")
    page = rendered(tmp_path / "a.pdf", dpi=500)  # At which Poppler no longer blends cells.
    middle = page[len(page) // 5 : -len(page) // 5, page.shape[1] // 5 : -page.shape[1] // 5]
    assert (np.median(middle), middle.max()) == (0, 255)


def test_every_kind_and_a_grid(tmp_path):
    ws = td.Workspace()
    step = ws.add(np.arange(600.0).reshape(2, 30, 10), name="block")
    for kind in ("line", "image", "scatter", "histogram", "table"):
        ws.plot(step, kind=kind, at={0: 1})
    ws.save_figure(tmp_path / "grid.svg", size_mm=(200, 180))
    texts = texts_in(tmp_path / "grid.svg")
    assert texts.count("block, 1") == 5
    assert "301" in texts
    assert any(text.startswith("The first") for text in texts)


def test_the_data_behind_a_view(tmp_path):
    samples = np.random.default_rng(2).standard_normal((4096, 3))
    ws = td.Workspace()
    psd = td.welch(ws.add(volts(samples)), nperseg=100, name="psd")
    view = ws.plot(psd, y_scale="db", x_range=(100, 200), show=[2, 0])
    view.save(tmp_path / "a.csv")
    frequencies, power = signal.welch(samples, 1000, nperseg=100, axis=0)
    table = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1)
    assert_equal_to_rounding(table, np.c_[frequencies, 10 * np.log10(power[:, [2, 0]])][10:21])
    assert (tmp_path / "a.csv").read_text().startswith("frequency (Hz),channel 2 (dB")

    coarse = td.welch(ws.add(volts(samples[:, 0])), nperseg=40, name="coarse")
    both = view.set(overlay=[coarse], y_scale=None, show=[1], x_range=(0, 50)).data
    assert (both.axes[1].labels, both.unit) == (["psd, channel 1", "coarse"], "V²/Hz")
    assert both.axes[0].coords.tolist() == [0, 10, 20, 25, 30, 40, 50]
    assert np.isnan(both).T.tolist() == [[0, 0, 0, 1, 0, 0, 0], [0, 1, 1, 0, 1, 1, 0]]
    assert_equal_to_rounding(np.asarray(both)[[0, 3, 6], 1], np.asarray(coarse)[:3])


def test_the_data_behind_a_transform_and_an_image():
    values = np.arange(8.0) ** 2
    phase = td.plot(td.fft(volts(values, step=1 / 8)), part="phase", x_range=(-2, 1)).data
    assert phase.axes[0].coords.tolist() == [-2, -1, 0, 1]
    assert_equal_to_rounding(phase, np.angle(np.fft.fft(values))[[-2, -1, 0, 1]])
    block = np.arange(2 * 20 * 30).reshape(2, 20, 30)
    plane = td.plot(block, kind="image", x=1, y=2, at={0: 1}, x_range=(3, 5), y_range=(10, 11)).data
    np.testing.assert_array_equal(plane, block[1, 3:6, 10:12].T)
    assert plane.axes[1].coords.tolist() == [3, 4, 5]


def test_another_qt_in_the_process_does_no_harm(tmp_path):
    script = (
        "import os, threading, tensordesk as td\n"
        "os.environ.update(QT_QPA_PLATFORM='absent', QT_QPA_PLATFORM_PLUGIN_PATH='/nowhere')\n"
        "thread = threading.Thread(target=td.plot([1, 2]).save, args=['a.svg'])\n"
        "thread.start(); thread.join()\n"
        "same = td.plot([1, 2])._repr_svg_() == open('a.svg').read()\n"
        "print('libQt' in open('/proc/self/maps').read(), same)"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert (result.stdout, result.stderr) == ("False True\n", "")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.gif", {}, r"\.pdf, \.svg or \.png"),
        ("a.png", {"size_mm": (5, 80)}, "size_mm"),
        ("a.png", {"dpi": 1e6}, "16384 pixels"),
        ("absent/a.png", {}, "No such file"),
    ],
)
def test_a_figure_that_cannot_be_written(tmp_path, name, options, message):
    with pytest.raises(td.Error, match=message):
        td.plot([1, 2]).save(tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []


def test_bad_looks_are_refused():
    for options, message in [
        ({"colors": ["puce"]}, "#rrggbb"),
        ({"font_size": 1}, "4 to 72"),
        ({"legend": "up"}, "top left"),
    ]:
        with pytest.raises(td.InputError, match=message):
            td.plot([1, 2], **options)


@pytest.mark.parametrize(
    ("start", "span", "expected"),
    [(0, 1.7, "0"), (-500, 1000, "0"), (4e8, 1.3e9, "(s)"), (1126259446, 32, "1126259400")],
)
def test_nothing_overlaps_or_leaves_a_small_page(tmp_path, start, span, expected):
    data = td.tensor(np.exp(0.1j * np.arange(100)), [td.Axis("time", start, span / 100, "s")], "V")
    label = "Acceleration of the drive end housing"
    for options in ({"x_label": label, "y_label": label}, {"kind": "table"}):
        td.plot(data, **options).save(tmp_path / "a.pdf", size_mm=(55, 60))
        page = output_of("pdftotext", "-bbox", tmp_path / "a.pdf", "-")
        words = re.findall(r'xMin="(.*)" yMin="(.*)" xMax="(.*)" yMax="(.*)">(.*)<', page)
        boxes = np.array([word[:4] for word in words], float)
        assert (boxes[:, :2] >= 0).all()
        assert (boxes[:, 2:] <= np.array([55, 60]) / 25.4 * 72).all()
        shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
        assert (shared > 0.5).all(axis=2).sum() == len(boxes)
        assert ({"1+0j"} if "kind" in options else {expected, "(V)", "housing"}) <= {
            word[4] for word in words
        }
