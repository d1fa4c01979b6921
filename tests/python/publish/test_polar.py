import numpy as np
import pytest
from PIL import Image

import tensordesk as td

ANGLES = np.linspace(0, 2 * np.pi, 361)
OFFSET_CIRCLE = 1 + np.exp(1j * ANGLES)


def red_box(path, source, **options):
    """The left, right, bottom and top of the red line, in pixels from the middle of the figure."""
    td.plot(source, kind="polar", colors=["#ff0000"], show_title=False, **options).save(path, (120, 80), 127)
    red, green, _ = np.asarray(Image.open(path).convert("RGB"), int).T
    across, down = np.nonzero((red > 200) & (green < 90))
    return np.array([across.min() - 300, across.max() - 300, 200 - down.max(), 200 - down.min()])


@pytest.mark.parametrize(
    "source",
    [
        OFFSET_CIRCLE,
        np.column_stack([OFFSET_CIRCLE.real, OFFSET_CIRCLE.imag]),
        td.tensor(
            2 * np.cos(np.radians(np.arange(-90, 91))), [td.Axis("angle", start=-90, step=1, unit="deg")]
        ),
    ],
    ids=["complex", "orbit", "pattern"],
)
def test_a_circle_through_the_origin_is_round_and_touches_the_outer_ring(tmp_path, source):
    left, right, bottom, top = red_box(tmp_path / "polar.png", source)
    assert 150 < right < 196
    np.testing.assert_allclose([left, bottom, top], [0, -right / 2, right / 2], atol=5)


def test_rings_carry_the_unit_and_levels_start_from_the_lowest(tmp_path):
    pattern = td.tensor(-20 + 20 * np.cos(ANGLES), [td.Axis("angle", coords=ANGLES, unit="rad")], "dB")
    td.plot(pattern, kind="polar").save(tmp_path / "polar.svg")
    page = (tmp_path / "polar.svg").read_text()
    assert all(f">{text}<" in page for text in ("0 dB", "\N{MINUS SIGN}20", "90°", "330°"))


def test_its_data_are_the_points_and_other_data_are_refused():
    np.testing.assert_array_equal(td.plot(OFFSET_CIRCLE, kind="polar").data, OFFSET_CIRCLE)
    with pytest.raises(td.InputError, match="complex values, two columns, or an axis in degrees"):
        td.plot(ANGLES, kind="polar")
