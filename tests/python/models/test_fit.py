"""Curve fits against NIST's certified values, SciPy, and planted parameters."""

import re

import numpy as np
import pytest
from scipy import optimize, special

import tensordesk as td
from helpers import wait_for

X = np.linspace(400, 600, 201)
WAVELENGTH = td.Axis("wavelength", 400, 1, "nm")


def gaussian(x, height, center, fwhm):
    return height * np.exp(-4 * np.log(2) * ((x - center) / fwhm) ** 2)


def lorentzian(x, height, center, fwhm):
    return height / (1 + 4 * ((x - center) / fwhm) ** 2)


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def spectrum(values):
    return td.tensor(values, [WAVELENGTH], "V")


def found(fit):
    return dict(zip(fit.parameters.axes[0].labels, np.asarray(fit.parameters), strict=True))


def nist(path, start):
    """The least number of right digits among the parameters, and among their deviations."""
    text = path.read_text()
    formula = " ".join(re.search(r"^ *(?:y|log\[y\]) += (.*?)\+ +e\s", text, re.M | re.S)[1].split())
    rows = {name: [*map(float, rest.split())] for name, rest in re.findall(r"^ *(b\d) = (.*)", text, re.M)}
    y, *xs = np.loadtxt(path, skiprows=60).T
    variables = {"x1": xs[0], "x2": xs[1]} if len(xs) > 1 else None
    data = td.tensor(np.log(y) if variables else y, [td.Axis("x", coords=xs[0])])
    fit = td.fit(data, formula, {name: row[start] for name, row in rows.items()}, variables=variables)
    return [
        min(-np.log10(abs(float(values[name]) / row[column] - 1) + 1e-11) for name, row in rows.items())
        for values, column in ((fit.parameters, 2), (fit.uncertainties, 3))
    ]


@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_nists_problems_from_both_starts(data):
    paths = sorted((data / "nist_nonlinear").glob("*.dat"))
    far, near = (np.array([nist(path, start) for path in paths]) for start in (0, 1))
    assert len(paths) == 27
    assert near[:, 0].mean() > 8
    assert near[:, 0].min() > 6
    # The residuals of Lanczos1 are rounding.
    assert np.sort(near[:, 1])[1] > 6
    assert np.sum(far[:, 0] > 6) >= 25


def test_a_peak_agrees_with_scipy_and_has_units():
    values = gaussian(X, 3, 512, 20) + 0.5 + 0.05 * noise(201)
    fit = td.fit(spectrum(values), "gaussian + constant")
    best, covariance = optimize.curve_fit(
        lambda x, *p: gaussian(x, *p[:3]) + p[3], X, values, [3, 512, 20, 0], xtol=1e-14, ftol=1e-14
    )
    np.testing.assert_allclose(fit.parameters, best, rtol=1e-7)
    np.testing.assert_allclose(fit.uncertainties, np.sqrt(np.diag(covariance)), rtol=1e-5)
    assert [fit.parameters[name].unit for name in found(fit)] == ["V", "nm", "nm", "V"]
    assert (fit.uncertainties["fwhm"].unit, fit.curve.unit, fit.chi_squared.unit) == ("nm", "V", "V²")
    assert fit.curve.axes == fit.residuals.axes == spectrum(values).axes
    np.testing.assert_allclose(fit.curve + fit.residuals, values, atol=1e-14)
    assert float(fit.chi_squared) == pytest.approx(np.sum(np.asarray(fit.residuals) ** 2) / 197)


T = np.linspace(0, 2, 400)
PLANTED = {
    "Lorentzian+linear": (lorentzian(T, -2, 0.7, 0.1) + 1 + T, [-2, 0.7, 0.1, 1, 1]),
    "exponential": (5 * np.exp(-T / 0.3), [5, 0.3]),
    "exponential + constant": (2 * np.exp(T / 1.5) - 7, [2, -1.5, -7]),
    "exponential + exponential": (5 * np.exp(-T / 0.05) + 2 * np.exp(-T / 0.6), [5, 0.05, 2, 0.6]),
    "sine + constant": (2 * np.sin(2 * np.pi * 11.3 * T - 2) + 9, [2, 11.3, -2, 9]),
    "sine + sine": (np.sin(2 * np.pi * 7 * T + 1) + 3 * np.sin(2 * np.pi * 31 * T), [1, 7, 1, 3, 31, 0]),
    "damped_sine": (4 * np.sin(2 * np.pi * 20 * T + 3) * np.exp(-T / 0.2), [4, 20, 3, 0.2]),
    "polynomial(3)": (1 - 2 * T + 0.5 * T**3, [1, -2, 0, 0.5]),
    "gaussian + gaussian": (gaussian(T, 1, 0.8, 0.2) + gaussian(T, 2, 1, 0.2), [1, 0.8, 0.2, 2, 1, 0.2]),
    "exponential + gaussian + gaussian": (
        9 * np.exp(-T) + gaussian(T, 6, 0.6, 0.2) + gaussian(T, 5, 1.4, 0.3),
        [9, 1, 6, 0.6, 0.2, 5, 1.4, 0.3],
    ),
}


@pytest.mark.parametrize("model", PLANTED)
@pytest.mark.parametrize("level", [0, 0.02])
def test_shapes_find_their_own_starts(model, level):
    values, truth = PLANTED[model]
    fit = td.fit(td.tensor(values + level * noise(400), [td.Axis("time", coords=T, unit="s")]), model)
    assert np.all(abs(np.asarray(fit.parameters) - truth) <= 4 * np.asarray(fit.uncertainties) + 1e-9)
    assert np.all(np.asarray(fit.uncertainties) <= 3 * level + 1e-9)


def test_names_and_units_follow_the_model():
    def described(model, unit="s"):
        axis = td.infer("fit", td.tensor(T, [td.Axis("t", 0, 1, unit)], "V"), model).parameters.axes[0]
        return dict(zip(axis.labels, axis.units, strict=True))

    assert described("sine") == {"amplitude": "V", "frequency": "Hz", "phase": "rad"}
    assert described("b1*(1-exp(-b2*x))", "m") == {"b1": "V", "b2": "1/m"}
    assert described("y = a*x^2 + b*c*sqrt(x)", "m") == {"a": "V/m²", "b": "", "c": ""}
    assert list(described("exponential + voigt + gaussian")) == [
        *("height", "tau", "height1", "center1", "fwhm1", "shape1", "height2", "center2", "fwhm2")
    ]
    assert list(described("gaussian + exponential")) == ["height1", "center", "fwhm", "height2", "tau"]


@pytest.mark.parametrize(("sigma", "gamma"), [(1, 1), (1, 0.1), (0.1, 1)])
def test_a_voigt_profile_has_its_height_and_whole_width(sigma, gamma):
    x = np.linspace(-12, 12, 301)
    fit = found(td.fit(td.tensor(special.voigt_profile(x - 1, sigma, gamma), [td.Axis(coords=x)]), "voigt"))
    height = 0.2087092805 if sigma == gamma else special.voigt_profile(0, sigma, gamma)
    half = optimize.brentq(lambda place: special.voigt_profile(place, sigma, gamma) - height / 2, 0, 9)
    shape = gamma / (gamma + sigma * np.sqrt(2 * np.log(2)))
    assert fit == pytest.approx({"height": height, "center": 1, "fwhm": 2 * half, "shape": shape}, rel=1e-8)


@pytest.mark.parametrize(
    "name",
    [
        *("exp", "log", "log10", "sqrt", "abs", "sin", "cos", "tan"),
        *("arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "erf"),
    ],
)
def test_each_function_has_its_derivative(name):
    function, x = getattr(np, name, None) or special.erf, np.linspace(0.1, 0.9, 30)
    values = function(0.8 * x) + 0.001 * noise(30)
    fit = td.fit(td.tensor(values, [td.Axis(coords=x)]), f"{name}(a*x)")
    best, covariance = optimize.curve_fit(lambda x, a: function(a * x), x, values, [0.8], xtol=1e-14)
    assert float(fit.parameters[0]) == pytest.approx(best[0], rel=1e-7)
    assert float(fit.uncertainties[0]) == pytest.approx(covariance[0, 0] ** 0.5, rel=1e-5)


def fit_at(places, values, model):
    return np.asarray(td.fit(td.tensor(values, [td.Axis("x", coords=places)]), model).parameters)


WAVENUMBERS = np.linspace(4000, 400, 1801)


@pytest.mark.parametrize(("first", "second"), [(0.5, 1), (1, 0.5)])
def test_unlike_peaks_find_their_own(first, second):
    values = gaussian(WAVENUMBERS, first, 1650, 60) + lorentzian(WAVENUMBERS, second, 2690, 40)
    found = fit_at(WAVENUMBERS, values, "gaussian + lorentzian")
    np.testing.assert_allclose(found, [first, 1650, 60, second, 2690, 40], rtol=1e-8)


def test_a_peak_is_found_on_a_curved_background():
    values = gaussian(WAVENUMBERS, 1, 1715, 30) + (WAVENUMBERS / 2000) ** 3 + 0.005 * noise(1801)
    found = fit_at(WAVENUMBERS, values, "gaussian + polynomial(3)")
    np.testing.assert_allclose(found[:3], [1, 1715, 30], rtol=0.02)


@pytest.mark.parametrize("taus", [(1, 5), (3, 30), (5, 20), (10, 50)])
def test_two_decays_find_their_starts(taus):
    def decays(time, first, fast, second, slow, offset):
        return first * np.exp(-time / fast) + second * np.exp(-time / slow) + offset

    time, truth = np.linspace(0, 100, 501), [3, taus[0], 1, taus[1], 0.5]
    values = decays(time, *truth) + 0.01 * np.random.default_rng(1).normal(size=(5, 501))
    for line in values:
        best, _ = optimize.curve_fit(decays, time, line, truth, xtol=1e-14, ftol=1e-14)
        np.testing.assert_allclose(
            fit_at(time, line, "exponential + exponential + constant"), best, rtol=1e-5
        )


@pytest.mark.parametrize(
    ("start", "span", "degree"),
    [(1549, 2, 2), (1600, 100, 4), (1600, 100, 5), (1.7e9, 100, 1), (1.7e9, 9e5, 2)],
)
def test_a_polynomial_far_from_zero(start, span, degree):
    places = np.linspace(start, start + span, 501)
    values = np.linspace(-1, 1, 501) ** degree + 0.01 * noise(501)
    best = np.polynomial.Polynomial.fit(places, values, degree).convert().coef
    np.testing.assert_allclose(fit_at(places, values, f"polynomial({degree})"), best, rtol=1e-4)


def test_a_voigt_fits_a_lorentzian_line():
    for line in lorentzian(WAVENUMBERS, 1, 1715, 30) + np.random.default_rng(1).normal(
        0.1, 0.005, (12, 1801)
    ):
        found = fit_at(WAVENUMBERS, line, "voigt + constant")
        np.testing.assert_allclose(found[:3], [1, 1715, 30], rtol=0.02)
        assert found[3] > 0.75


def test_bounds_choose_a_peak_beside_a_taller_one():
    values = gaussian(X, 9, 440, 15) + gaussian(X, 4, 504, 15)
    fit = td.fit(spectrum(values), bounds={"center": slice(480, 520)})
    assert float(fit.parameters[1]) == pytest.approx(504, abs=0.01)


def test_weights_bounds_and_fixed_parameters():
    sigma = np.linspace(0.01, 0.3, 201)
    values = gaussian(X, 3, 512, 20) + sigma * noise(201)
    for absolute in (True, False):
        fit = td.fit(spectrum(values), "gaussian", None, None, spectrum(2 * sigma), absolute_sigma=absolute)
        best, covariance = optimize.curve_fit(gaussian, X, values, [3, 512, 20], 2 * sigma, absolute)
        np.testing.assert_allclose(fit.parameters, best, rtol=1e-6)
        np.testing.assert_allclose(fit.uncertainties, np.sqrt(np.diag(covariance)), rtol=1e-4)
    in_volts, in_millivolts = (td.fit(spectrum(values), "gaussian", sigma=each) for each in (0.1, "100 mV"))
    np.testing.assert_allclose(in_volts.uncertainties, in_millivolts.uncertainties)

    bounded = td.fit(spectrum(values), "gaussian", bounds={"fwhm": (None, "0.015 µm")})
    best = optimize.curve_fit(lambda x, *p: gaussian(x, *p, 15), X, values, [3, 512], xtol=1e-14)[0]
    np.testing.assert_allclose(bounded.parameters, [*best, 15], rtol=1e-6)
    held = td.fit(spectrum(values), "gaussian", {"fwhm": 15}, fixed="fwhm")
    np.testing.assert_allclose(held.parameters, [*best, 15], rtol=1e-6)
    assert float(held.uncertainties["fwhm"]) == 0


def test_a_cube_gives_maps_and_a_failure_stops_no_other():
    centres = 480 + 40 * np.random.default_rng(1).random((30, 40))
    cube = gaussian(X[:, None, None], 2, centres, 15) + 0.02 * noise((201, 30, 40))
    cube[:, 0, 0], cube[:, 0, 1], cube[7, 0, 2], cube[::3, 0, 3] = 0, np.nan, np.inf, np.nan
    pixels = [td.Axis("y", 0, 2, "µm"), td.Axis("x", 0, 2, "µm")]
    with pytest.warns(UserWarning, match="3 of 1200 fits did not converge"):
        fit = td.fit(
            td.tensor(cube[::-1], [td.Axis("wavelength", 600, -1, "nm"), *pixels]), "gaussian", axis=0
        )
    converged, centre = np.asarray(fit.converged), fit.parameters["center"]
    assert np.flatnonzero(~converged).tolist() == [0, 1, 2]
    assert np.isnan(np.asarray(fit.parameters)[:, ~converged]).all()
    assert np.isnan(np.asarray(fit.curve)[:, ~converged]).all()
    assert ([axis.name for axis in centre.axes], centre.axes[0].step, centre.unit) == (["y", "x"], 2, "nm")
    deviations = (np.asarray(centre) - centres) / np.asarray(fit.uncertainties["center"])
    assert np.nanstd(deviations) == pytest.approx(1, abs=0.08)


def test_a_formula_runs_along_several_axes():
    y, x = np.ogrid[:20, :30]
    image = td.tensor(5 * np.exp(-((x - 12.5) ** 2 + (y - 8) ** 2) / 18), ["y", "x"])
    fit = td.fit(image, "a*exp(-((x-x0)^2 + (y-y0)^2)/w)", {"x0": 10, "y0": 10, "w": 9}, axis=("y", "x"))
    assert found(fit) == pytest.approx({"a": 5, "x0": 12.5, "y0": 8, "w": 18})


@pytest.mark.parametrize("model", ["a*b*x", "a*log(-x)", "a + b*x + c*x"])
def test_what_the_data_do_not_settle_is_nan(model):
    with pytest.warns(UserWarning, match="did not converge"):
        fit = td.fit(spectrum(X + noise(201)), model)
    assert not fit.converged
    assert np.isnan(np.asarray(fit.parameters)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "a*(1-exp(-b*x)"}, r"expected \), at character 15: a\*\(1-exp\(-b\*x\)▸$"),
        ({"model": "a*expo(x)"}, 'no function "expo".*a\\*▸expo'),
        ({"model": "2x"}, "expected an operator.*2▸x"),
        ({"model": "__import__('os').system('x')"}, "no function"),
        ({"model": "(" * 3000 + "x"}, "nested too deeply"),
        ({"model": "gausian"}, "no formula in x, and no sum of gaussian"),
        ({"model": "gaussian + a*x"}, "is no shape"),
        ({"model": "2*x"}, "no parameter to fit"),
        ({"start": {"centre": 1}}, 'no parameter "centre"; it has height, center'),
        ({"start": {"center": "1 s"}}, "start"),
        ({"start": {"fwhm": 9}, "bounds": {"fwhm": (1, 2)}}, "outside its bounds"),
        ({"fixed": ["fwhm"]}, "give the value of fwhm"),
        ({"sigma": 0}, "above 0"),
        ({"sigma": np.ones(7)}, "sigma"),
    ],
)
def test_a_mistake_is_pointed_at(arguments, message):
    with pytest.raises(td.InputError, match=message):
        td.fit(spectrum(X), **arguments)


def test_a_step_follows_its_sigma_and_replays():
    ws = td.Workspace()
    data = ws.add(spectrum(gaussian(X, 3, 512, 20) + 0.05 * noise(201)), name="data")
    sigma = td.full(201, 0.05, workspace=ws, name="sigma")
    plain, weighted = td.fit(data, name="plain"), td.fit(data, sigma=sigma, name="weighted")
    before = float(weighted.uncertainties["center"])
    sigma.set(fill_value=0.1)
    assert float(weighted.uncertainties["center"]) == pytest.approx(2 * before)
    names = {}
    exec(ws.script(), names)
    for step in (plain, weighted):
        np.testing.assert_array_equal(names[step.name].uncertainties, step.uncertainties)
    assert float(weighted.set(sigma=None).uncertainties["center"]) == float(plain.uncertainties["center"])


def test_a_long_batch_streams_and_can_be_cancelled():
    lines = td.broadcast_to(td.Workspace().add(gaussian(X, 3, 512, 20) + noise(201) / 9), (200_000, 201))
    fit = td.fit(lines, "voigt + linear", axis=1)
    wait_for(lambda: fit.partial is not None)
    heights = np.asarray(fit.partial.parameters["height"])
    fit.cancel()
    assert (heights[0], np.isnan(heights[-1])) == (pytest.approx(3, abs=0.2), True)
    assert fit.state == "cancelled"
