"""PCA, NMF, ICA and DMD against planted factors, and against scikit-learn or plain NumPy."""

import numpy as np
import pytest
from sklearn import decomposition

import tensordesk as td
from helpers import wait_for

GENERATOR = np.random.default_rng(1)
ENERGY = np.arange(60.0)
SPECTRA = np.exp(-(((ENERGY - np.array([[12], [30], [45]])) / 4) ** 2))
SHARES = np.maximum(GENERATOR.uniform(-0.5, 1, (12, 14, 3)), 0) * [9, 5, 3]
AXES = [td.Axis("y", 0, 2, "nm"), td.Axis("x", 0, 2, "nm"), td.Axis("energy", 400, 0.5, "eV")]
CUBE = td.tensor(SHARES @ SPECTRA + 0.01 * GENERATOR.standard_normal((12, 14, 60)), AXES, "counts")
ROWS = np.asarray(CUBE).reshape(-1, 60)


def likeness(found, truth):
    """The least, over the true rows, of the cosine with the most alike of those found."""
    found, truth = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (np.asarray(found), truth))
    return abs(found @ truth.conj().T).max(0).min()


def with_gaps(values, share=0.25):
    return np.where(np.random.default_rng(2).random(values.shape) < share, np.nan, values)


@pytest.mark.parametrize("name", ["pca", "nmf", "ica"])
def test_pixels_give_maps_and_spectra(name):
    cube = td.transpose(CUBE, ["y", "energy", "x"])
    model = getattr(td, name)(cube, 3, axis=("y", "x"))
    assert (list(model.scores.axes)[:2], model.scores.unit) == (list(CUBE.axes)[:2], "counts")
    assert (model.components.axes[1], model.components.unit) == (CUBE.axes[2], "")
    np.testing.assert_allclose(np.linalg.norm(model.components, axis=1), 1)
    rebuilt = td.reconstruct(model)
    assert (rebuilt.axes, rebuilt.unit) == (CUBE.axes, "counts")
    np.testing.assert_allclose(rebuilt, SHARES @ SPECTRA, atol=0.03)
    total = np.sum((ROWS - (name != "nmf") * ROWS.mean(0)) ** 2)
    assert np.sum(model.explained) == pytest.approx(1 - np.sum(np.asarray(rebuilt - CUBE) ** 2) / total)
    np.testing.assert_allclose(td.project(model, cube), model.scores, atol=2e-3)
    np.testing.assert_allclose(td.project(model, CUBE[3, 4]), model.scores[3, 4], atol=2e-3)


@pytest.mark.parametrize("scale", [None, "unit"])
def test_pca_agrees_with_scikit_learn(scale):
    deviations = ROWS.std(0, ddof=1) if scale else np.ones(60)
    theirs = decomposition.PCA(3, svd_solver="full").fit(ROWS / deviations)
    model = td.pca(CUBE, 3, ("y", "x"), scale=scale)
    assert likeness(model.components, theirs.components_) == pytest.approx(1, abs=1e-12)
    np.testing.assert_allclose(model.variance, theirs.explained_variance_)
    np.testing.assert_allclose(model.explained, theirs.explained_variance_ratio_)
    np.testing.assert_allclose(model.scale, deviations)
    expected = theirs.inverse_transform(theirs.transform(ROWS / deviations)) * deviations
    np.testing.assert_allclose(np.reshape(td.reconstruct(model), (-1, 60)), expected, atol=1e-10)
    assert (model.scores.unit, td.reconstruct(model).unit) == ("" if scale else "counts", "counts")


def test_poisson_scaling_weights_rows_and_columns():
    counts = GENERATOR.poisson(30 * np.maximum(ROWS, 0) * (ENERGY > 2))
    weights = np.sqrt(np.outer(counts.mean(1), counts.mean(0))).clip(1e-9)
    u, s, vh = np.linalg.svd(counts / weights, full_matrices=False)
    model = td.pca(counts, 3, center=False, scale="poisson")
    np.testing.assert_allclose(td.reconstruct(model), u[:, :3] * s[:3] @ vh[:3] * weights, atol=1e-8)


@pytest.mark.parametrize("scale", [None, "unit", "poisson"])
@pytest.mark.parametrize("center", [True, False])
def test_pca_fills_what_is_missing(scale, center):
    truth = (SHARES + 1).reshape(-1, 3) @ (SPECTRA + 0.2) + center * np.sin(ENERGY) ** 2
    seen = with_gaps(truth)
    seen[5] = np.nan
    model = td.pca(seen, 3, center=center, scale=scale)
    rebuilt = np.asarray(td.reconstruct(model))
    assert np.isnan(rebuilt[5]).all()
    np.testing.assert_allclose(np.delete(rebuilt, 5, 0), np.delete(truth, 5, 0), atol=1e-8)
    np.testing.assert_allclose(td.project(model, seen), model.scores, atol=1e-7)
    assert model.converged
    with pytest.raises(td.InputError, match="give the rank"):
        td.pca(seen)


def test_pca_with_gaps_agrees_with_filling_them_again_and_again():
    seen = with_gaps(ROWS + 3)
    filled = np.where(np.isnan(seen), np.nanmean(seen, 0), seen)
    for _ in range(200):
        u, s, vh = np.linalg.svd(filled - filled.mean(0), full_matrices=False)
        filled = np.where(np.isnan(seen), filled.mean(0) + u[:, :3] * s[:3] @ vh[:3], seen)
    model = td.pca(seen, 3)
    assert likeness(model.components, vh[:3]) == pytest.approx(1, abs=1e-8)
    np.testing.assert_allclose(model.mean, filled.mean(0), atol=1e-3)


@pytest.mark.parametrize("axis", [(0, 2), 1])
@pytest.mark.parametrize(
    ("dtype", "scale"), [(np.float64, "poisson"), (np.complex128, "unit"), (np.uint8, None)]
)
def test_pca_of_a_lazy_array_reads_it_in_blocks(axis, dtype, scale):
    class Watched:
        shape, dtype, largest = (300, 40, 400), None, 0

        def __getitem__(self, index):
            self.largest = max(self.largest, values[index].size)
            return values[index]

    generator = np.random.default_rng(3)
    values = np.einsum("irk,rj->ijk", generator.random((300, 2, 400)), generator.random((2, 40))) * 50
    values = (values * np.exp(1j * np.arange(40))[:, None] if dtype is np.complex128 else values).astype(
        dtype
    )
    source = Watched()
    source.dtype = values.dtype
    model = td.pca(td.tensor(source, lazy=True), 2, axis, scale=scale)
    expected = td.pca(values, 2, axis, scale=scale)
    assert source.largest < values.size / 2
    for part in ("scores", "components", "mean", "variance", "explained", "scale"):
        wanted = np.asarray(getattr(expected, part))
        np.testing.assert_allclose(getattr(model, part), wanted, atol=1e-9 * abs(wanted).max())


@pytest.mark.parametrize("share", [0, 0.3])
def test_nmf_finds_the_planted_spectra(share):
    model = td.nmf(with_gaps(ROWS, share), 3, n_starts=3)
    assert likeness(model.components, SPECTRA) > 0.9999
    assert likeness(model.scores.T, SHARES.reshape(-1, 3).T) > 0.9999
    assert min(np.min(model.scores), np.min(model.components)) == 0
    assert np.all(np.diff(model.errors) <= 1e-14)


def test_nmf_fits_as_well_as_scikit_learn():
    rows = np.maximum(ROWS, 0)
    theirs = decomposition.NMF(3, init="nndsvda", tol=1e-9, max_iter=5000).fit(rows)
    model = td.nmf(rows, 3)
    assert float(model.errors[-1]) <= theirs.reconstruction_err_ / np.linalg.norm(rows) * (1 + 1e-5)
    assert likeness(model.components, theirs.components_) > 0.9999


def test_ica_parts_the_sources_as_scikit_learn_does():
    time = np.arange(4000) / 500
    sources = np.array([np.sign(np.sin(9 * time)), time * 1.7 % 1 - 0.5, GENERATOR.laplace(size=4000)])
    mixed = sources.T @ GENERATOR.standard_normal((3, 5)) + 7
    model = td.ica(mixed, 3, n_starts=3)
    assert likeness(model.scores.T, sources - sources.mean(1, keepdims=True)) > 0.998
    theirs = decomposition.FastICA(3, whiten="unit-variance", tol=1e-10, random_state=0).fit(mixed)
    assert likeness(model.components, theirs.mixing_.T) == pytest.approx(1, abs=1e-7)
    with pytest.raises(td.InputError, match="hold 3 components, not 4"):
        td.ica(mixed, 4)


@pytest.mark.filterwarnings("ignore:.*(did not converge|degenerate)")
@pytest.mark.parametrize("name", ["nmf", "ica", "cp"])
def test_a_fit_repeats_with_its_seed_and_says_when_it_is_in_doubt(name):
    fit, x = getattr(td, name), np.random.default_rng(4).standard_normal((200, 12, 12)[: 2 + (name == "cp")])
    with pytest.warns(UserWarning, match="starts of rank 9 disagree"):
        first, again, other = (fit(x, 9, n_starts=4, seed=seed, max_iter=3) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.errors, again.errors)
    if name == "ica":
        assert not np.array_equal(first.errors, other.errors)
    with pytest.warns(UserWarning, match="did not converge in 2 iterations"):
        assert not fit(x, 9, max_iter=2).converged


@pytest.mark.parametrize("name", ["pca", "nmf", "ica", "tucker"])
def test_a_fit_streams_and_can_be_cancelled(name):
    data = td.Workspace().add(ROWS if name == "ica" else with_gaps(ROWS))
    model = getattr(td, name)(data, 3, tol=0, max_iter=10**9)
    wait_for(lambda: model.partial is not None and model.partial.errors.shape[0] > 2)
    assert np.isfinite(np.asarray(td.reconstruct(model.partial))).all()
    model.cancel()
    assert model.state == "cancelled"


def test_dmd_finds_the_textbooks_two_modes():
    x, t = np.linspace(-10, 10, 400), np.linspace(0, 4 * np.pi, 200)[:, None]
    shapes = np.array([1 / np.cosh(x + 3), 2 * np.tanh(x) / np.cosh(x)])
    field = np.exp(1j * t * [2.3, 2.8]) @ shapes
    data = td.tensor(
        field.T, [td.Axis("x", coords=x, unit="m"), td.Axis("time", coords=1e3 * t[:, 0], unit="ms")], "Pa"
    )
    model = td.dmd(data, 2)
    np.testing.assert_allclose(2 * np.pi * np.asarray(model.frequencies), [2.8, 2.3])
    np.testing.assert_allclose(model.growth, 0, atol=1e-10)
    np.testing.assert_allclose(model.amplitudes, np.linalg.norm(shapes, axis=1)[::-1])
    assert likeness(model.modes, shapes) == pytest.approx(1)
    assert (model.frequencies.unit, model.growth.unit, model.amplitudes.unit) == ("Hz", "1/s", "Pa")
    assert model.modes.axes[1] == data.axes[0]
    np.testing.assert_allclose(td.reconstruct(model), field, atol=1e-9)


def test_dmd_agrees_with_the_eigenvalues_of_the_best_step():
    states = GENERATOR.standard_normal((30, 4))
    step = np.linalg.lstsq(states[:-1], states[1:], rcond=None)[0]
    with pytest.warns(UserWarning, match="explain only"):
        model = td.dmd(states, 4, fs=10)
    found = np.exp((np.asarray(model.growth) + 2j * np.pi * np.asarray(model.frequencies)) / 10)
    np.testing.assert_allclose(
        np.sort_complex(found.round(9)), np.sort_complex(np.linalg.eigvals(step)), atol=1e-8
    )


def test_delays_show_a_standing_wave_and_a_single_channel():
    time = np.arange(300) / 100
    ringing = 3 * np.cos(2 * np.pi * 7 * time + 1) * np.exp(-2 * time)
    for values in (ringing, np.outer(ringing, [0.6, 0.8])):
        model = td.dmd(values, 2, fs=100, delays=2)
        np.testing.assert_allclose(
            [model.frequencies, model.growth, model.amplitudes], [[7, -7], [-2, -2], [1.5, 1.5]]
        )
        rebuilt = td.reconstruct(model)
        assert rebuilt.dtype == float
        np.testing.assert_allclose(rebuilt, values, atol=1e-9)
    with pytest.raises(td.InputError, match="hold 1 component, not 2"):
        td.dmd(values, 2)
