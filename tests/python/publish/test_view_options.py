"""Options that name elements, layers and annotations, and how they last."""

import numpy as np
import pytest

import tensordesk as td

VALUES = np.random.default_rng(1).normal(size=(4, 12, 16))


def channels(*labels):
    return td.tensor(VALUES[0, :, :2], ["time", td.Axis("channel", labels=list(labels))])


def test_a_number_never_picks_a_channel_with_another_number():
    for options in ({"show": 1}, {"at": {"channel": 1}}):
        with pytest.raises(td.InputError, match='give "1" or "2"') as refusal:
            td.plot(channels("1", "2"), **options)
        assert refusal.value.code == "ambiguous"
    for labels, given, column in [(("1", "2"), "1", 0), (("1", "2"), 2, 1), (("7", "9"), 7, 0), ("ab", 1, 1)]:
        np.testing.assert_array_equal(
            np.ravel(td.plot(channels(*labels), show=given).data), VALUES[0, :, column]
        )


def test_a_view_follows_its_step_to_other_axes_and_back_by_undo():
    ws = td.Workspace()
    mean = td.mean(ws.add(td.tensor(VALUES, ["a", "b", "c"])), axis=("a", "b"))
    view = ws.plot(mean, x="c", x_range=(13, 15), title="Kept")
    mean.set(axis=("a", "c"))
    np.testing.assert_allclose(view.data, VALUES.mean((0, 2)))
    assert view.options["title"] == "Kept"
    ws.undo()
    np.testing.assert_allclose(view.data, VALUES.mean((0, 1))[13:])


def test_the_data_of_a_montage_or_of_colours_has_each_map():
    cube = td.tensor(VALUES, ["slice", "y", "x"], unit="V")
    tiles = td.plot(cube, kind="montage").data
    np.testing.assert_array_equal(tiles, VALUES)
    assert tiles.unit == "V"
    np.testing.assert_array_equal(td.plot(cube, z="slice", show=[3, 1]).data, VALUES[[3, 1]])
    with pytest.raises(td.InputError, match="same coordinates"):
        td.plot(cube[0], overlay=[cube[1, :10]])
    with pytest.raises(td.InputError, match="for 3 maps"):
        td.plot(cube[0], overlay=[cube[1], cube[2], cube[3]])


@pytest.mark.parametrize("kind", ["stacked", "bar", "contour", "line"])
def test_a_figure_with_annotations_is_all_vectors(kind, tmp_path):
    view = td.plot(td.calibrate(VALUES[0, :4], 1, fs=1000), kind=kind, letter="(c)")
    view.annotate("band", x=("2 ms", "5 ms"), text="burst").annotate("arrow", (0.01, 0.012), (0, 1), "here")
    view.save(tmp_path / "figure.svg")
    figure = (tmp_path / "figure.svg").read_text()
    assert figure.count("<image") == (kind == "contour")  # Its colour bar.
    assert all(f">{text}</text>" in figure for text in ("burst", "here", "(c)"))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"annotations": [{"kind": "arrow", "x": 1, "y": 2}]}, r"x and y as \(from, to\)"),
        ({"annotations": [{"kind": "line", "x": 1, "y": 2}]}, "either x or y"),
        ({"annotations": [{"kind": "star"}]}, "choose"),
        ({"right": "c"}, "no line or step"),
        ({"size": (1, 0)}, "from 0.01"),
        ({"kind": "montage"}, "three axes"),
    ],
)
def test_wrong_options_are_explained(options, reason):
    with pytest.raises(td.InputError, match=reason):
        td.plot(channels("a", "b"), **options)
