"""Lists, masks and drop, with the labels that they keep."""

import numpy as np
import pytest

import tensordesk as td

VALUES = np.arange(24.0).reshape(4, 6)
X = td.tensor(VALUES, [td.Axis("sample", labels=list("abcd")), td.Axis("time", 1, 0.5, "s")], "V")
MASK = np.array([True, False, False, True, True, False])


@pytest.mark.parametrize(
    "index",
    [
        [2, 0, -1, 0],
        MASK[:4],
        list(MASK[:4]),
        np.s_[:, MASK],
        np.s_[1:, [5, 0]],
        np.s_[2, MASK],
        np.s_[..., MASK],
        np.s_[None, ::2, MASK],
        [],
        np.array([1, 3]),
    ],
)
def test_a_list_or_a_mask_takes_what_numpy_takes(index):
    for x in (X, td.Workspace().add(X)):
        np.testing.assert_array_equal(x[index], VALUES[index], strict=True)
        assert x[index].unit == "V"


def test_labels_and_coordinates_are_kept():
    for part in (X[[2, 0]], X[["c", "a"]], X.sel(sample=["c", "a"]), X.drop(sample=["b", "d"])[::-1]):
        assert part.axes["sample"].labels == ["c", "a"]
        np.testing.assert_array_equal(part, VALUES[[2, 0]])
    early = X.mean("sample") < 11
    for part in (X[early], X.sel(time=[1, "1500 ms"]), X.drop(time=[slice(2, 3.2), "3.5 s"])):
        np.testing.assert_array_equal(part.axes["time"].coords, [1, 1.5])
        assert part.axes["time"].unit == "s"
    numbered = td.tensor(VALUES, ["sample", None]).drop(sample=1).drop(sample=[2])
    np.testing.assert_array_equal(numbered.axes[0].coords, [0, 3])
    np.testing.assert_array_equal(numbered, VALUES[[0, 3]])


@pytest.mark.parametrize(
    ("choose", "message"),
    [
        (lambda: X.drop(sample="e"), 'no label "e"'),
        (lambda: X.drop(time=9), "no element"),
        (lambda: X.drop(sample=list("abcd")), "leaves nothing"),
        (lambda: X[[0, 4]], "index 4 is outside"),
        (lambda: X[[0, 1], [0, 1]], "only one list"),
        (lambda: X[MASK], "does not fit"),
        (lambda: X[X > 3], "td.mask"),
        (lambda: td.mask(X, X), "must be boolean"),
        (lambda: X & X, "for masks"),
    ],
)
def test_a_wrong_choice_is_refused(choose, message):
    with pytest.raises(td.InputError, match=message):
        choose()


def test_masks_combine_and_set_nan():
    condition = ((X > 3) & ~(X > 20)) | MASK
    expected = ((VALUES > 3) & ~(VALUES > 20)) | MASK
    np.testing.assert_array_equal(condition, expected, strict=True)
    masked = td.mask(X, condition.T)
    np.testing.assert_array_equal(masked, np.where(expected, np.nan, VALUES))
    assert (masked.axes, masked.unit) == (X.axes, "V")


def test_a_step_follows_its_mask():
    x = td.Workspace().add(X)
    large = x.max("time") > 10
    part = x[large]
    assert part.value.axes[0].labels == ["b", "c", "d"]
    large.set(y=20)
    assert part.value.axes[0].labels == ["d"]


@pytest.mark.parametrize(
    "name",
    ["sum", "prod", "mean", "median", "std", "var", "max", "min", "argmax", "argmin", "cumsum"],
)
def test_reductions_are_methods_and_numpy_still_gives_its_own(name):
    expected = getattr(np, name)(VALUES, axis=1)
    for x in (X, td.Workspace().add(X)):
        assert getattr(x, name)("time").axes[0].labels == list("abcd")
        np.testing.assert_allclose(getattr(x, name)(axis=1).values, expected)
        np.testing.assert_array_equal(getattr(np, name)(x, axis=1), expected)
        assert type(getattr(np, name)(x, axis=1)) is np.ndarray


def test_an_output_comes_before_a_method():
    measured = td.measure(td.Workspace().add(X))
    np.testing.assert_allclose(measured.mean, VALUES.mean(1))
    assert float(measured.mean.max()) == VALUES.mean(1).max()
