from pathlib import Path
from typing import Any

import numpy as np
import pytest
from scipy import signal

import tensordesk as td
from helpers import assert_equal_to_rounding

SECONDS, HERTZ = td.Axis("t", unit="s"), td.Axis("f", unit="Hz")


def noise(*shape: int) -> Any:
    return np.random.default_rng(shape).standard_normal(shape)


def labelled(count: int) -> td.Axis:
    return td.Axis("sensor", labels=[f"s{index}" for index in range(count)])


@pytest.mark.parametrize(
    ("shape", "axes", "expected"),
    [
        ((5000, 3), None, 0),
        ((3, 5000), None, 1),
        ((2, 40, 8), None, 1),
        ((500, 1), None, 0),
        ((300, 65), None, 1),
        ((20, 30), None, 1),
        ((4, 100), [SECONDS, "other"], 0),
        ((20, 100), [HERTZ, "other"], 0),
        ((20, 30), [SECONDS, HERTZ], 0),
        ((20, 100), ["row", "other"], 0),
        ((5, 100), ["other", "channel"], 0),
        ((5, 100), ["other", labelled(100)], 0),
        ((200, 30), [td.Axis("wavelength", unit="nm"), "mixture"], 0),
    ],
)
def test_operations_and_plots_take_the_same_axis(shape: tuple[int, ...], axes: Any, expected: int) -> None:
    x = td.tensor(noise(*shape), axes)
    assert_equal_to_rounding(td.detrend(x), signal.detrend(np.asarray(x), expected))
    assert td.coords(x).shape == (shape[expected],)
    assert td.plot(x, kind="line").data.shape[0] == shape[expected]


@pytest.mark.parametrize("shape", [(5000, 32), (100, 64), (5, 3)])
def test_an_axis_in_doubt_is_asked_for(shape: tuple[int, int], tmp_path: Path) -> None:
    both = f"axis 0, of length {shape[0]}, or axis 1, of length {shape[1]}"
    with pytest.raises(td.InputError, match=both + ".*give axis="):
        td.welch(noise(*shape))
    np.save(tmp_path / "a.npy", noise(*shape))
    with pytest.raises(td.InputError, match=both + ".*axes="):
        td.open(tmp_path / "a.npy", fs=10)
    assert td.open(tmp_path / "a.npy", fs=10, axes=["time", None]).axes[0].step == 0.1


@pytest.mark.parametrize(("shape", "across"), [((5000, 32), 5000), ((100, 64), 64)])
def test_an_image_is_drawn_as_written_unless_it_is_very_tall(shape: tuple[int, int], across: int) -> None:
    assert td.plot(noise(*shape)).data.shape[-1] == across


def test_labels_are_never_taken_for_a_signal() -> None:
    with pytest.raises(td.InputError, match="give axis="):
        td.rfft(td.tensor(noise(20, 30), [labelled(20), "channel"]))


@pytest.mark.parametrize("shape", [(600, 2), (20, 40)])
def test_a_table_runs_down_its_rows(shape: tuple[int, int], tmp_path: Path) -> None:
    values, path = noise(*shape), tmp_path / "table.csv"
    np.savetxt(
        path, values, delimiter=",", header=",".join(f"gauge{n}" for n in range(shape[1])), comments=""
    )
    table = td.open(path)
    assert_equal_to_rounding(td.welch(table, 50, nperseg=8), signal.welch(values, 50, nperseg=8, axis=0)[1])
    assert_equal_to_rounding(td.rfft(table), np.fft.rfft(values, axis=0))
    assert_equal_to_rounding(td.cumsum(table), values.cumsum(0))
    assert_equal_to_rounding(td.cumsum(table, flatten=True), values.cumsum())
    assert td.fftn(table).axes[1] == td.fftshift(table).axes[1] == table.axes[1]
    assert [axis.name for axis in td.open(path, fs=50).axes] == ["time", "column"]

    step = td.Workspace().open(path)
    clicked = td.rfft(step, axis="row")
    step.set(fs=50)
    assert clicked.value.axes[0].step == pytest.approx(50 / shape[0])


def test_the_plain_transforms_of_a_bare_array_take_its_last_axis() -> None:
    assert_equal_to_rounding(td.rfft(noise(100, 3)), np.fft.rfft(noise(100, 3)))


def test_the_colours_of_a_picture_are_not_transformed() -> None:
    picture = td.tensor(noise(6, 5, 3), ["y", "x", "sample"])
    assert_equal_to_rounding(td.fft2(picture), np.fft.fft2(np.asarray(picture), axes=(0, 1)))


@pytest.mark.parametrize("rows", [1, 3])
def test_a_few_rows_without_a_header_are_signals(rows: int, tmp_path: Path) -> None:
    np.savetxt(tmp_path / "rows.csv", values := noise(rows, 500), delimiter=",")
    assert_equal_to_rounding(td.detrend(td.open(tmp_path / "rows.csv")), signal.detrend(values))
    assert td.open(tmp_path / "rows.csv", fs=10).axes[1].step == 0.1


def test_a_table_without_a_header_can_be_an_image(tmp_path: Path) -> None:
    np.savetxt(tmp_path / "image.csv", values := noise(32, 30), delimiter=",")
    image = td.open(tmp_path / "image.csv")
    assert_equal_to_rounding(td.fftn(td.ifftshift(image)), np.fft.fftn(np.fft.ifftshift(values)))
