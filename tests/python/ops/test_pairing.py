"""Whatever sets two axes against each other aligns them, or refuses."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from scipy import io

import tensordesk as td
from helpers import assert_equal_to_rounding

VALUES = np.random.default_rng(1).standard_normal(300)
SIGNAL = td.calibrate(VALUES, fs=100)


def along(start: float, name: str = "wavelength") -> td.Tensor:
    return td.tensor(np.ones(5), [td.Axis(name, start=start, unit="nm")])


def test_a_column_and_a_signal_never_make_a_square(tmp_path: Path) -> None:
    io.savemat(tmp_path / "column.mat", {"x": VALUES[:, None]})
    np.savetxt(tmp_path / "column.csv", VALUES, header="force", comments="")
    bare = td.open(tmp_path / "column.mat")
    timed, table = td.open(tmp_path / "column.mat", fs=100), td.open(tmp_path / "column.csv")
    renamed = td.calibrate(SIGNAL, new_name="t")
    for column, line in [
        (timed, SIGNAL),
        (timed, renamed),
        (timed, VALUES),
        (bare, SIGNAL),
        (table, SIGNAL),
        (table, VALUES),
    ]:
        assert_equal_to_rounding(column + line, 2 * VALUES[:, None])
        assert_equal_to_rounding(line + column, 2 * VALUES[:, None])
    for column in (bare, td.detrend(bare) * 2, bare > 0):
        with pytest.raises(td.InputError, match="would make 300×300"):
            column - VALUES
    io.savemat(tmp_path / "row.mat", {"x": VALUES[None]})
    row = td.open(tmp_path / "row.mat")
    with pytest.raises(td.InputError, match="would make 300×300"):
        timed - row
    assert_equal_to_rounding(timed + td.transpose(row), 2 * VALUES[:, None])
    assert (bare - VALUES[None, :]).shape == (300, 300)


def test_bare_arrays_give_all_pairs_as_in_numpy() -> None:
    assert_equal_to_rounding(td.subtract(VALUES[:, None], VALUES), VALUES[:, None] - VALUES)


def test_the_order_of_a_result_can_be_given() -> None:
    values = VALUES[:24].reshape(2, 3, 4)
    x, weights = td.tensor(values, ["a", "b", "c"]), td.tensor(VALUES[:3], ["b"])
    for result, expected in [
        (td.subtract(weights, x, order=["b", "c", "a"]), VALUES[:3, None] - values),
        (td.where(weights > 0, x, 0.0, order=["b", "c", "a"]), np.where(VALUES[:3, None] > 0, values, 0)),
    ]:
        assert [axis.name for axis in result.axes] == ["b", "c", "a"]
        assert_equal_to_rounding(result, expected.transpose(1, 2, 0))
    for order in (["b", "c"], ["b", "b", "a"]):
        with pytest.raises(td.InputError):
            td.add(weights, x, order=order)


def test_time_is_time_under_any_name() -> None:
    assert_equal_to_rounding(SIGNAL * td.calibrate(SIGNAL, new_name="t"), VALUES**2)


def test_a_shared_name_pairs_although_other_axes_have_none() -> None:
    x = td.tensor(VALUES[:9].reshape(3, 3), ["run", None])
    assert_equal_to_rounding(x - td.tensor([1, 2, 3], ["run"]), np.asarray(x) - [[1], [2], [3]])


@pytest.mark.parametrize(
    "call",
    [
        lambda: along(400) @ along(700),
        lambda: along(400, "") + along(700, ""),
        lambda: td.tensordot(along(400), along(700), 1),
        lambda: td.stack([along(400), along(700)]),
        lambda: td.lstsq(along(400)[:, None], along(700)),
        lambda: td.dynamic_update_slice(along(400), along(700)),
    ],
)
def test_different_coordinates_are_refused(call: Callable[[], Any]) -> None:
    with pytest.raises(td.InputError, match=r"different coordinates.*400.*700"):
        call()


@pytest.mark.parametrize("name", ["csd", "coherence", "transfer_function"])
def test_two_signals_must_cover_the_same_times_and_frequencies(name: str) -> None:
    estimate = getattr(td, name)
    with pytest.raises(td.InputError, match="different ranges"):
        estimate(SIGNAL[:256], SIGNAL[3:259])
    in_milliseconds = td.calibrate(VALUES[3:259], start=30, step=10, unit="ms")
    assert_equal_to_rounding(
        estimate(SIGNAL[3:259], in_milliseconds), np.asarray(estimate(SIGNAL[3:259], VALUES[3:259]))
    )
    with pytest.raises(td.InputError, match="carriers differ"):
        estimate(*(td.tensor(SIGNAL * 1j, attrs={"carrier": carrier}) for carrier in (1e6, 2e6)))


@pytest.mark.parametrize("name", ["trace", "det", "diagonal", "eigvals", "eigh", "cholesky"])
def test_rows_and_columns_in_different_orders_have_no_diagonal(name: str) -> None:
    axes = [td.Axis("to", labels=["p", "q"]), td.Axis("from", labels=["q", "p"])]
    with pytest.raises(td.InputError, match="different orders"):
        getattr(td, name)(td.tensor([[2.0, 1], [1, 2]], axes))


def test_parts_in_different_units_are_not_joined() -> None:
    with pytest.raises(td.InputError, match="in s in one input and in ms"):
        td.concatenate([SIGNAL, td.calibrate(VALUES, fs=100, unit="ms")])


def test_the_spectrum_of_a_kernel_without_a_rate_fits_any() -> None:
    kernel = np.array([0.5, 0.25])
    result = td.irfft(td.rfft(kernel, 300) * td.rfft(SIGNAL))
    assert_equal_to_rounding(result, 0.5 * VALUES + 0.25 * np.roll(VALUES, 1))
    assert result.axes == SIGNAL.axes


def test_the_order_of_axes_survives() -> None:
    x = td.tensor(VALUES[:12].reshape(3, 4), ["mixture", "emission"])
    emission = td.coords(x, "emission")
    for result in [
        td.where(emission > 1, x, 0),
        td.where(td.transpose(x) > 0, x, 0),
        emission * x,
        td.tril(x, axes=(1, 0)),
    ]:
        assert result.axes == x.axes
    assert_equal_to_rounding(td.tril(x, axes=(1, 0)), np.triu(np.asarray(x)))


def test_gather_keeps_labels_and_coordinates_also_as_a_step() -> None:
    x = td.tensor(np.ones((3, 300)), [td.Axis("mixture", labels=["p", "q", "r"]), SIGNAL.axes[0]])
    ws = td.Workspace()
    for source, positions in [(x, [2, 0]), (ws.add(x), [2, 0]), (ws.add(x), ws.add(np.array([-1, 0])))]:
        assert (2 * td.gather(source, positions, "mixture")).axes[0].labels == ["r", "p"]
        assert td.gather(source, [7, 1, 2], "time").axes[1].coords.tolist() == [0.07, 0.01, 0.02]
