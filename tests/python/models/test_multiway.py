import numpy as np
import pytest

import tensordesk as td
from helpers import assert_equal_to_rounding, random_array, wait_for
from on_devices import DOUBLE_DEVICES, brought_back


def low_rank(shape, rank, seed=1):
    factors = [np.random.default_rng([seed, size]).uniform(0, 1, (size, rank)) ** 3 for size in shape]
    return np.einsum(
        *[each for axis, factor in enumerate(factors) for each in (factor, [axis, 9])], range(len(shape))
    )


def assert_never_rises(errors):
    assert np.all(np.diff(np.asarray(errors)) <= 1e-14)


@pytest.mark.parametrize("device", DOUBLE_DEVICES)
@pytest.mark.parametrize("non_negative", [False, True])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_cp_recovers_a_low_rank_tensor(non_negative, missing, device):
    truth = low_rank((9, 10, 11), 3)
    seen = np.where(np.random.default_rng(2).random(truth.shape) < missing, np.nan, truth)
    x = td.tensor(seen, ["a", td.Axis("b", 5, 2, "nm"), "c"], "V").to(device)
    model = td.cp(x, 3, non_negative, n_starts=2)
    np.testing.assert_allclose(brought_back(td.reconstruct(model), device), truth, atol=1e-8)
    assert brought_back(model.converged, device)
    assert brought_back(model.core_consistency, device) == pytest.approx(100)
    assert_never_rises(brought_back(model.errors, device))
    assert np.all(np.diff(brought_back(model.weights, device)) < 0)
    assert (model.factors["b"].axes[0].step, model.weights.unit) == (2, "V")
    for factor in (brought_back(each, device) for each in model.factors):
        np.testing.assert_allclose(np.linalg.norm(factor, axis=0), 1)
        assert factor.min() >= (0 if non_negative else -1e-6)


@pytest.mark.parametrize("non_negative", [False, True])
@pytest.mark.parametrize("noise", [0.003, 0.03])
@pytest.mark.parametrize("second_order", [False, True])
def test_cp_finds_spectra_beside_a_missing_corner(non_negative, noise, second_order):
    emission, excitation = np.arange(250.0, 560, 6)[:, None], np.arange(240.0, 450, 6)
    spectra = np.exp(-(((emission - [315, 360, 420, 480]) / 35) ** 2))
    absorbed = np.exp(-(((excitation[:, None] - [270, 285, 325, 365]) / 28) ** 2))
    generator = np.random.default_rng(8)
    x = np.einsum("ir,jr,kr->ijk", generator.uniform(0.1, 1, (24, 4)), spectra, absorbed)
    x += noise * generator.standard_normal(x.shape)
    x[:, (emission < excitation + 15) | (second_order & (emission > 2 * excitation - 15))] = np.nan
    model = td.cp(x, 4, non_negative)
    for axis, truth in enumerate((spectra, absorbed), 1):
        found = np.asarray(model.factors[axis])
        assert abs(found.T @ (truth / np.linalg.norm(truth, axis=0))).max(0).min() > 0.98
    misfit = np.asarray(td.reconstruct(model)) - x
    assert float(model.errors[-1]) ** 2 == pytest.approx(np.nansum(misfit**2) / np.nansum(x**2))


@pytest.mark.parametrize("missing", [0.5, 0.9])
def test_cp_does_not_shrink_what_is_well_observed(missing):
    generator = np.random.default_rng(9)
    truth = low_rank((48, 50, 52), 2)
    x = truth + 0.2 * np.sqrt(np.mean(truth**2)) * generator.standard_normal(truth.shape)
    x[generator.random(x.shape) < missing] = np.nan
    model = np.asarray(td.reconstruct(td.cp(x, 2)))
    assert np.vdot(model, truth) / np.vdot(truth, truth) == pytest.approx(1, abs=0.02)


def test_cp_explains_the_amino_acids(data):
    amino = np.load(data / "multiway/aminoacids.npy")
    model = td.cp(amino, 3)
    assert 100 * float(model.explained) == pytest.approx(99.937, abs=5e-4)
    shares = np.asarray(model.weights) ** (1 / 3)
    inverses = [np.linalg.pinv(np.asarray(factor) * shares) for factor in model.factors]
    core = (
        np.einsum("ijk,ai,bj,ck->abc", amino, *inverses, optimize=True)
        - np.eye(3)[:, None] * np.eye(3)[:, :, None]
    )
    assert float(model.core_consistency) == pytest.approx(100 * (1 - np.sum(core**2) / 3))


@pytest.mark.filterwarnings("ignore:.*rank 4")
def test_a_sweep_shows_the_right_rank():
    noisy = low_rank((8, 9, 10), 2) + 1e-3 * np.random.default_rng(3).standard_normal((8, 9, 10))
    sweep = td.cp_sweep(noisy, [1, 2, 4], max_iter=300)
    explained, consistency = np.asarray(sweep.explained), np.asarray(sweep.core_consistency)
    assert explained[0] < 0.99 < explained[1] < explained[2]
    assert consistency[1] > 99 > 60 > consistency[2]


@pytest.mark.filterwarnings("ignore:.*of rank 4 are degenerate")
def test_cp_on_awkward_input():
    for x in (np.ones((2, 3, 4)), np.zeros((2, 3, 4))):
        model = td.cp(x, 2)
        assert all(np.isfinite(np.asarray(factor)).all() for factor in model.factors)
        assert float(model.errors[-1]) < 1e-10
    holed = np.einsum("i,j,k", [1.0, 2], [1, 3], [1, 5])
    holed[1, 1, 1] = np.nan
    model = td.cp(holed, 1)
    assert float(td.reconstruct(model)[1, 1, 1]) == pytest.approx(30)
    assert_never_rises(model.errors)
    assert td.cp(low_rank((512, 3, 3, 512), 4), 4, init="random", max_iter=3, tol=0).errors.shape == (3,)


def test_cp_warns_of_degeneracy_and_repeats_with_its_seed():
    border = np.zeros((2, 2, 2))
    border[0, 0, 1] = border[0, 1, 0] = border[1, 0, 0] = 1  # Of rank 3, and as near as one likes to rank 2.
    with pytest.warns(UserWarning, match="degenerate"):
        models = [td.cp(border, 2, init="random", seed=seed, tol=0, max_iter=2000) for seed in (1, 1, 2)]
    assert np.array_equal(models[0].weights, models[1].weights)
    assert not np.array_equal(models[0].weights, models[2].weights)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_tucker_and_tensor_train(dtype):
    x = random_array(np.random.default_rng(4), (5, 6, 7, 4), dtype)
    leading = [
        np.linalg.svd(np.moveaxis(x, axis, 0).reshape(size, -1))[0][:, :3]
        for axis, size in enumerate(x.shape)
    ]
    hosvd = np.sum(
        abs(np.einsum("ijkl,ia,jb,kc,ld", x, *map(np.conj, leading), optimize=True)) ** 2
    ) / np.sum(abs(x) ** 2)
    assert float(td.tucker(x, 3, max_iter=0).explained) == pytest.approx(hosvd)
    improved = td.tucker(x, 3, max_iter=2000)
    assert float(improved.explained) > hosvd
    assert_never_rises(improved.errors)
    trains = [td.tensor_train(x, rank=4), td.tensor_train(x, tol=0.5)]
    assert [core.shape for core in trains[0].cores] == [(1, 5, 4), (4, 6, 4), (4, 7, 4), (4, 4, 1)]
    assert float(trains[1].errors[-1]) <= 0.5
    assert trains[1].cores[1].shape[2] < 28
    for model in (improved, *trains):
        error = np.linalg.norm(np.asarray(td.reconstruct(model)) - x) / np.linalg.norm(x)
        assert (float(model.explained), bool(model.converged)) == (pytest.approx(1 - error**2), True)
    for exact in (td.tucker(x, x.shape), td.tensor_train(x)):
        assert_equal_to_rounding(td.reconstruct(exact), x, 100)


def test_a_fit_streams_its_errors_and_its_factors_feed_other_steps():
    ws = td.Workspace()
    x = ws.add(td.tensor(np.random.default_rng(5).random((20, 21, 22)), ["a", "b", "c"]))
    model = td.cp(x, 4, tol=0, max_iter=10**9)
    loading = model.factors["b"][:, 0]
    ws.plot(model)
    wait_for(lambda: model.partial is not None and model.partial.errors.shape[0] > 3)
    model.set(max_iter=5)
    rebuilt = td.reconstruct(model)
    assert (loading.value.shape, model.errors.shape, rebuilt.value.axes) == ((21,), (5,), x.axes)
    names = {}
    exec(ws.script(), names)
    np.testing.assert_array_equal(np.asarray(names["model"]), np.asarray(rebuilt))
    with pytest.raises(td.InputError, match="for an input with 3 axes"):
        model.set(x=np.ones((3, 3)))
