"""A fluorescence study from its blank to its export."""

import csv

import numpy as np
import pytest
from scipy import optimize
from sklearn import isotonic

import tensordesk as td

EXCITATION, EMISSION = np.arange(240.0, 400, 5), np.arange(280.0, 560, 4)
NAMES = [f"s{number}" for number in range(24)]
AXES = [
    td.Axis("sample", labels=NAMES),
    td.Axis("excitation", 240, 5, "nm"),
    td.Axis("emission", 280, 4, "nm"),
]
GENERATOR = np.random.default_rng(1)
TRUTH = [
    GENERATOR.uniform(0, 9, (24, 3)),
    np.exp(-(((EXCITATION[:, None] - [265, 290, 330]) / 22) ** 2)),
    np.exp(-(((EMISSION[:, None] - [335, 390, 460]) / 35) ** 2)),
]
VALUES = np.einsum("ir,jr,kr->ijk", *TRUTH) + 0.03 * GENERATOR.standard_normal((24, 32, 70))
EEM = td.tensor(VALUES, AXES, "a.u.")


def congruence(found, truth):
    return abs(np.asarray(found).T @ (truth / np.linalg.norm(truth, axis=0))).max(0).min()


def hat(factor):
    return np.diag(np.asarray(factor) @ np.linalg.pinv(factor))


def test_scatter_is_masked_along_its_lines():
    ones = td.tensor(
        np.ones((5001, 1), int), [td.Axis("Em", 0.3, 1e-4, "µm"), td.Axis("Ex", 350, 1, "nm")], "V"
    )

    def masked(**options):
        result = td.mask_scatter(ones, **options)
        assert (result.axes, result.unit) == (ones.axes, "V")
        return (300 + np.flatnonzero(np.isnan(np.asarray(result))) / 10).round(1).tolist()

    assert masked(width="0.05 nm") == [350, 397.3, 700, 794.6]
    assert masked(width=0.05, orders=1, shift="3600 1/cm") == [350, 400.5]
    assert masked(raman_width=0, orders=1)[::300] == [335, 365]
    assert masked(width=0, below=True)[::499] == [300, 349.9]
    with pytest.raises(td.InputError, match="excitation and emission"):
        td.mask_scatter(VALUES)


@pytest.mark.parametrize(
    "constraints", [{}, {"non_negative": True}, {"non_negative": ["sample"], "unimodal": [1, 2]}]
)
def test_the_fluorophores_are_found_behind_a_blank_and_scatter(constraints):
    blank = td.tensor(GENERATOR.random((70, 32)), AXES[:0:-1], "a.u.")
    scatter = 50 * GENERATOR.random((24, 1, 1)) * (abs(EMISSION - EXCITATION[:, None]) < 10)
    model = td.cp(td.mask_scatter(EEM + scatter + blank - blank), 3, **constraints)
    assert min(map(congruence, model.factors, TRUTH)) > 0.9995
    assert model.errors.shape[0] < 150
    for axis in constraints.get("unimodal", []):
        for loading in np.asarray(model.factors[axis]).T:
            top = loading.argmax()
            assert np.diff(loading[: top + 1]).min() >= 0 >= np.diff(loading[top:]).max()
            assert loading.min() >= 0


def test_a_unimodal_loading_is_the_best_one():
    bumpy = np.sin(np.arange(40) / 13) + 0.3 * GENERATOR.standard_normal(40)

    def peaked(turn):
        rising = isotonic.isotonic_regression(bumpy[:turn], y_min=0)
        return np.r_[rising, isotonic.isotonic_regression(bumpy[turn:][::-1], y_min=0)[::-1]]

    best = min(map(peaked, range(1, 40)), key=lambda each: np.linalg.norm(each - bumpy))
    model = td.cp(np.outer(bumpy, [1, 2]), 1, unimodal=[0])
    np.testing.assert_allclose(td.reconstruct(model), np.outer(best, [1, 2]), atol=1e-9)


def test_a_constraint_holds_for_its_own_axes_alone():
    signed = np.einsum("ir,jr,kr->ijk", TRUTH[0] - 5, *TRUTH[1:])
    model = td.cp(td.tensor(signed, AXES), 3, non_negative=["excitation", "emission"])
    assert np.min(model.factors["sample"]) < 0 <= min(np.min(model.factors[1]), np.min(model.factors[2]))
    np.testing.assert_allclose(td.reconstruct(model), signed, atol=1e-8)
    with pytest.raises(td.InputError, match='non_negative: no axis "time"'):
        td.infer("cp", EEM, non_negative=["time"])


@pytest.mark.filterwarnings("ignore:.*converge")
@pytest.mark.parametrize("name", ["cp", "tucker", "nmf", "pca"])
def test_a_sample_that_was_never_observed_is_nan_and_spoils_nothing_else(name):
    truth = np.einsum("ir,jr,kr->ijk", *TRUTH)
    seen = truth.copy()
    seen[3] = seen[:, :, 5] = np.nan
    model = getattr(td, name)(td.tensor(seen, AXES), 3)
    rebuilt = seen.copy()
    if name in ("cp", "tucker"):
        rebuilt[np.arange(len(seen)) != 3, :, 5] = 0
    np.testing.assert_allclose(td.reconstruct(model), rebuilt, atol=0.01 * truth.max())
    for measure in td.diagnose(model, seen):
        np.testing.assert_array_equal(np.isnan(measure), np.arange(len(seen)) == 3)
    scores = np.asarray(td.project(model, truth))
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(scores[:3], td.project(model, seen[:3]), atol=1e-9)


def test_cp_and_tucker_agree_with_tensorly(library):
    decomposition = library("tensorly.decomposition")
    theirs, errors = decomposition.parafac(VALUES, 3, 2000, tol=1e-13, return_errors=True)
    model = td.cp(EEM, 3)
    assert min(map(congruence, model.factors, theirs.factors)) == pytest.approx(1, abs=1e-8)
    assert float(model.errors[-1]) == pytest.approx(errors[-1], rel=1e-7)
    assert model.errors.shape[0] < len(errors) / 2

    present = GENERATOR.random(VALUES.shape) > 0.3
    theirs = decomposition.tucker(VALUES * present, (3, 3, 3), n_iter_max=60, tol=0, mask=present)
    rebuilt = td.reconstruct(td.tucker(td.mask(EEM, ~present), 3, tol=1e-12))
    np.testing.assert_allclose(rebuilt, theirs.to_tensor(), atol=1e-5)
    np.testing.assert_allclose(rebuilt, np.einsum("ir,jr,kr->ijk", *TRUTH), atol=0.05)


def test_the_amino_acids_have_three_components(data, library):
    acids = np.load(data / "multiway/aminoacids.npy").astype(float)
    explained, consistency, _ = sweep = td.cp_sweep(acids, range(1, 5))
    np.testing.assert_allclose(100 * np.asarray(explained[:3]), [64.390, 86.773, 99.937], atol=5e-4)
    assert float(consistency[2]) == pytest.approx(99.9, abs=0.1)
    assert np.isnan(np.asarray(sweep.congruence)).all()

    # At rank 4 it is below 0 all through a long swamp, where plain alternation stops, and 58 at the minimum.
    assert float(td.cp(acids, 4, max_iter=40, tol=0).core_consistency) < 0
    weights, factors = library("tensorly.decomposition").parafac(acids, 4, 5000, tol=1e-12, linesearch=True)
    lengths = [np.linalg.norm(each, axis=0) for each in factors]
    shares = np.cbrt(weights * np.prod(lengths, 0))
    inverses = [np.linalg.pinv(each / length * shares) for each, length in zip(factors, lengths, strict=True)]
    core = np.einsum("ijk,ai,bj,ck->abc", acids, *inverses, optimize=True)
    core[np.diag_indices(4, 3)] -= 1
    assert float(consistency[3]) == pytest.approx(100 * (1 - np.sum(core**2) / 4), abs=0.1)


@pytest.mark.filterwarnings("ignore:.*rank 4")
def test_halves_agree_at_the_true_rank_and_a_sweep_shows_it_all():
    masked = td.transpose(td.mask_scatter(EEM), [1, 0, 2])
    halves = td.split_half(masked, 3, "sample", non_negative=True)
    assert np.min(halves.congruence) > 0.999
    assert halves.congruences.axes[1].labels == ["excitation", "emission"]
    np.testing.assert_array_equal(halves.congruence, np.min(halves.congruences, (0, 1)))
    sweep = td.cp_sweep(masked, [3, 4], non_negative=True)
    assert float(sweep.congruence[0]) == pytest.approx(np.min(halves.congruence))
    assert float(sweep.congruence[1]) < 0.95
    diagnosis = td.diagnose(td.cp(masked, 3, non_negative=True), masked)
    np.testing.assert_allclose(sweep.leverage[0], diagnosis.leverage)
    np.testing.assert_allclose(sweep.residual[0], diagnosis.residual)
    np.testing.assert_allclose(sweep.residual_map[0], np.sum(np.asarray(diagnosis.residuals) ** 2, 1))
    assert (sweep.residual.axes[1].labels, sweep.residual.unit) == (list(NAMES), diagnosis.residual.unit)
    with pytest.warns(UserWarning, match="5 samples are too few"):
        td.split_half(EEM[:5], 1)


@pytest.mark.parametrize("axis", range(3))
def test_leverage_and_residuals_follow_their_definitions(axis):
    soiled = td.mask_scatter(EEM + (np.arange(24) == 7)[:, None, None] * np.cos(EMISSION))
    model = td.cp(soiled, 3)
    leverage, residual = diagnosis = td.diagnose(model, soiled, AXES[axis].name)
    missed = np.asarray(soiled - td.reconstruct(model))
    np.testing.assert_allclose(leverage, hat(model.factors[axis]))
    np.testing.assert_allclose(residual, np.nansum(missed**2, tuple({0, 1, 2} - {axis})))
    np.testing.assert_allclose(diagnosis.residuals, missed, atol=1e-12)
    assert leverage.axes[0] == EEM.axes[axis]
    assert axis > 0 or np.argmax(residual) == 7
    with pytest.raises(td.InputError, match="the model has 24×32×70"):
        td.diagnose(model, soiled[1:])


def test_pca_is_diagnosed_along_its_samples_and_its_columns():
    model = td.pca(EEM, 3)
    np.testing.assert_allclose(td.diagnose(model, EEM).leverage, hat(model.scores))
    each = hat(np.reshape(model.components, (3, -1)).T).reshape(32, 70)
    np.testing.assert_allclose(td.diagnose(model, EEM, "emission").leverage, each.sum(0))


def test_new_samples_are_scored_under_the_models_constraint():
    model = td.cp(EEM[:16], 3, non_negative=True)
    new = td.with_unit(td.mask_scatter(EEM[16:] - 0.4), "a.u.")
    scores = td.project(model, td.transpose(new, [2, 0, 1]))
    basis = np.einsum("jr,kr->jkr", *model.factors[1:])
    seen = ~np.isnan(np.asarray(new[0]))
    expected = [optimize.nnls(basis[seen], each[seen])[0] for each in np.asarray(new)]
    np.testing.assert_allclose(scores, expected, atol=1e-8)
    assert (np.min(scores), scores.axes[0].labels, scores.unit) == (0, list(NAMES[16:]), "a.u.")
    np.testing.assert_allclose(td.project(model, EEM[:16]), model.factors[0] * model.weights, atol=1e-2)
    with pytest.raises(td.InputError, match="emission"):
        td.project(model, td.calibrate(new, "emission", start=300))


def test_a_model_is_exported_with_its_names_and_for_openfluor(tmp_path):
    named = td.tensor(VALUES, [td.Axis("sample", labels=['=1,"', *NAMES[1:]]), *AXES[1:]], "a.u.")
    model = td.cp(td.transpose(named, [2, 0, 1])[::-1], 3, non_negative=True)
    td.save(tmp_path / "model.csv", model)
    header, weights, *rows = csv.reader((tmp_path / "model.csv").open())
    assert header == ["part", "axis", "element", "component 0", "component 1", "component 2"]
    assert (weights[0], rows[0][1:3], rows[70][1:3]) == (
        "weights (a.u.)",
        ["emission (nm)", "556"],
        ["sample", "'=1,\""],
    )
    np.testing.assert_array_equal(np.array([row[3:] for row in rows], float), np.concatenate(model.factors))

    td.save(tmp_path / "model.txt", model)
    rows = [line.split("\t") for line in (tmp_path / "model.txt").read_text().splitlines() if line[0] != "#"]
    assert (rows[0], rows[8], rows[15][0]) == (["name", ""], ["nSample", "24"], "description")
    assert [row[0] for row in rows[16:]] == ["Ex"] * 32 + ["Em"] * 70
    numbers = np.array([row[1:] for row in rows[16:]], float)
    np.testing.assert_array_equal(numbers[:, 0], np.r_[EXCITATION, EMISSION])
    np.testing.assert_allclose(numbers[:, 1:], np.r_[model.factors[2], model.factors[0][::-1]], atol=1e-10)
    with pytest.raises(td.InputError, match="OpenFluor"):
        td.save(tmp_path / "model.txt", td.cp(VALUES, 1))
