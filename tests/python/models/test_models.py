"""Models describe themselves, so one set of tests holds for all of them."""

import csv

import numpy as np
import pytest

import tensordesk as td

GENERATOR = np.random.default_rng(17)
SQUARE = GENERATOR.standard_normal((6, 6))
CUBE = np.einsum("ir,jr,kr->ijk", *(GENERATOR.standard_normal((size, 2)) for size in (5, 6, 7)))
EXACT = {
    "svd": (GENERATOR.standard_normal((3, 7, 4)), {}),
    "qr": (GENERATOR.standard_normal((7, 4)), {}),
    "lu": (SQUARE, {}),
    "lu_factor": (SQUARE, {}),
    "full_piv_lu": (SQUARE, {}),
    "eig": (SQUARE, {}),
    "eigh": (SQUARE + SQUARE.T, {}),
    "cholesky": (SQUARE @ SQUARE.T + np.eye(6), {}),
    "pca": (GENERATOR.standard_normal((9, 4)) + 5, {"rank": 4}),
    "nmf": (np.array([[1.0, 0], [0, 2], [3, 1]]) @ [[1, 0, 2], [0, 1, 1]], {"rank": 2}),
    "ica": (GENERATOR.uniform(size=(200, 3)) + 5, {"rank": 3}),
    "dmd": (np.cos(np.arange(9)[:, None] / 2 + [0, 1, 2]), {"rank": 2}),
    "cp": (CUBE, {"rank": 2, "tol": 1e-15, "max_iter": 2000}),
    "tucker": (CUBE, {"rank": 2}),
    "tensor_train": (CUBE, {"rank": 2}),
}


def test_every_model_is_among_those_tried():
    assert {
        each.name for each in td._native.operations() if each.model and each.menu != "Compute/Python"
    } == set(EXACT)


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("as_step", [False, True])
def test_a_model_gives_its_data_back_and_says_how_well(name, as_step):
    data, options = EXACT[name]
    source = td.Workspace().add(td.tensor(data, unit="V")) if as_step else td.tensor(data, unit="V")
    model = getattr(td, name)(source, **options)
    rebuilt = td.reconstruct(model)
    np.testing.assert_allclose(np.asarray(rebuilt), data, atol=1e-6)
    assert rebuilt.unit == "V"
    assert float(td.evidence(source, model).residual) < 1e-6
    # Of eig it is A·V - V·Λ, which needs no inverse.
    missed = data @ np.asarray(model.eigenvectors) if name == "eig" else data
    expected = np.linalg.norm(missed) / np.linalg.norm(2 * data)
    assert float(td.evidence(2 * source, model).residual) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("as_step", [False, True])
def test_a_model_scores_a_blend_of_its_samples_as_that_blend(name, as_step):
    data, options = EXACT[name]
    data = data[0] if name == "svd" else data
    ws = td.Workspace()
    source = ws.add(td.tensor(data, unit="V")) if as_step else td.tensor(data, unit="V")
    model = getattr(td, name)(source, **options)
    own = np.asarray(td.project(model, source))
    blend = td.tensor(1000 * (0.3 * data[0] + 0.7 * data[1]), unit="mV")
    np.testing.assert_allclose(td.project(model, blend), 0.3 * own[0] + 0.7 * own[1], atol=1e-6)
    leverage, residual = td.diagnose(model, source)
    np.testing.assert_allclose(leverage, np.diag(own @ np.linalg.pinv(own)).real, atol=1e-6)
    np.testing.assert_allclose(residual, 0, atol=1e-10)
    exec(ws.script(), {})


def test_a_truncated_svd_keeps_the_axes_and_misses_what_its_other_values_hold():
    axes = [td.Axis("time", step=0.1, unit="s"), td.Axis("channel", labels=list("abcdef"))]
    data = td.tensor(SQUARE, axes, "Pa")
    model = td.svd(data, rank=2)
    u, s, vh = np.linalg.svd(SQUARE)
    rebuilt = td.reconstruct(model)
    np.testing.assert_allclose(rebuilt, u[:, :2] * s[:2] @ vh[:2], atol=1e-10)
    assert (rebuilt.axes[0].step, rebuilt.axes[0].unit, rebuilt.axes[1].labels[5]) == (0.1, "s", "f")
    assert float(td.evidence(data, model).residual) == pytest.approx(
        np.linalg.norm(s[2:]) / np.linalg.norm(s)
    )


def test_a_lone_factor_does_not_pass_for_one_along_other_axes():
    data = td.tensor(np.stack([[[2.0, 1], [1, 3]]] * 2, -1), ["p", "q", "r"])
    factor = td.cholesky(data, axes=("p", "q"))
    with pytest.raises(td.InputError, match="give the axes="):
        td.evidence(data, factor)
    assert float(td.evidence(data, factor, axes=("p", "q")).residual) < 1e-14


@pytest.mark.parametrize("extension", ["npz", "h5"])
def test_a_model_is_saved_part_by_part(tmp_path, extension):
    model = td.cp(td.tensor(CUBE, ["a", "b", "c"], "V"), rank=2)
    path = tmp_path / f"model.{extension}"
    td.save(path, model)
    np.testing.assert_array_equal(td.open(path, "weights"), model.weights)
    assert td.open(path, "weights").unit == "V"
    factor = td.open(path, "factors/1")
    np.testing.assert_array_equal(factor, model.factors["b"])
    assert factor.axes[0].name == "b"
    with pytest.raises(td.InputError, match="npz"):
        td.save(tmp_path / "model.wav", model)


def test_a_model_is_plotted_as_it_declares(tmp_path):
    view = td.plot(td.svd(SQUARE))
    assert view.options["y_scale"] == "log"
    np.testing.assert_allclose(view.data, np.linalg.svd(SQUARE)[1])
    view.save(tmp_path / "svd.svg")
    assert all(f">{title}<" in (tmp_path / "svd.svg").read_text() for title in ("S", "U", "Vh"))


def test_a_python_operation_is_a_model_with_plots_and_a_report(tmp_path):
    @td.operation(outputs=["level", "rest", "passes"], plots={"rest": {"kind": "image"}}, report=["level"])
    def levelled(x):
        return td.mean(x), x - td.mean(x), 12345

    @levelled.rebuild
    def level_and_rest(level, rest):
        return rest + level

    np.testing.assert_allclose(td.reconstruct(levelled(SQUARE)), SQUARE, atol=1e-14)
    assert float(td.evidence(2 * SQUARE, levelled(SQUARE)).residual) == pytest.approx(0.5)
    assert float(td.evidence(SQUARE[0], levelled(SQUARE[0])).residual) < 1e-14
    assert td.plot(levelled(SQUARE)).options["kind"] == "image"

    np.save(tmp_path / "one.npy", SQUARE)
    ws = td.Workspace()
    levelled(ws.open(tmp_path / "one.npy"), name="fit")
    assert "# Define" not in ws.script()
    ws.batch("one", [tmp_path / "one.npy"], tmp_path / "results", format="html", jobs=1)
    (row,) = csv.DictReader((tmp_path / "results/summary.csv").read_text().splitlines())
    assert [name for name in row if name.startswith("fit")] == ["fit.level"]
    assert float(row["fit.level"]) == pytest.approx(SQUARE.mean())
