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


def replayed(ws):
    names = {}
    exec(ws.script(), names)
    return names["ws"]


def test_views_keep_their_meaning_and_replay_after_their_steps_change():
    ws = td.Workspace()
    first, second = ws.add(channels("a", "b")), ws.add(channels("1", "2"), name="second")
    view = ws.plot(first, show=1, overlay=[second], right=["second", "a"])
    second.set(name="other")
    assert list(replayed(ws).views[0].options["right"]) == ["other", "a"]
    view.set(source=second, overlay=[])
    assert list(replayed(ws).views[0].options["show"]) == ["2"]

    cube = ws.add(td.tensor(VALUES, ["slice", "y", "x"]))
    one, two = (td.region(cube, [(0, 0), (side, side)]) for side in (3, 5))
    traces = ws.plot(one, overlay=[two])
    one.set(gives="mask")
    assert traces.data.shape == replayed(ws).views[1].data.shape == (12, 16)
    ws.undo()
    ws.remove(one)
    np.testing.assert_allclose(traces.data, VALUES[:, :5, :5].mean((1, 2)))


def test_a_position_outlasts_another_that_is_gone():
    ws = td.Workspace()
    mean = td.mean(ws.add(td.tensor(VALUES[:, :, :, None], ["a", "b", "c", "d"])), axis="d")
    view = ws.plot(mean, x="c", at={"a": 2, "b": 1})
    mean.set(axis=("b", "d"))
    np.testing.assert_allclose(view.data, VALUES[2].mean(0))


def test_an_annotation_waits_while_its_side_has_another_unit():
    view = td.plot(td.with_unit(td.calibrate(np.arange(1.0, 9), fs=1), "V"))
    view.annotate("line", y=1.5, text="limit").annotate("line", x="2 s", text="start")
    assert [text in view.set(y_scale="db")._repr_svg_() for text in (">limit<", ">start<")] == [False, True]
    assert ">limit<" in view.set(y_scale=None)._repr_svg_()
