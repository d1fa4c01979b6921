"""Regions and profiles, against winding numbers and SciPy's interpolation."""

import numpy as np
import pytest
from scipy import ndimage

import tensordesk as td

VALUES = np.random.default_rng(1).normal(size=(20, 3, 30))
Y, X = np.meshgrid(5 - 0.5 * np.arange(20), 100 + 2.0 * np.arange(30), indexing="ij")
CORNERS = [(110.3, 3.1), (141.1, -2.2)]
POLYGON = [(103.1, 4.2), (155.3, 3.3), (120.7, 0.6), (150.2, -4.1), (108.9, -3.2)]
RAYS = np.dot(POLYGON, [1, 1j]) - (X + 1j * Y)[..., None]
INSIDE = {
    "rectangle": (abs(X - 125.7) < 15.4) & (abs(Y - 0.45) < 2.65),
    "ellipse": np.hypot((X - 125.7) / 15.4, (Y - 0.45) / 2.65) < 1,
    "polygon": abs(np.angle(np.roll(RAYS, 1, -1) / RAYS).sum(-1)) > np.pi,
}


def cube():
    axes = [td.Axis("y", start=5, step=-0.5, unit="µm"), "band", td.Axis("x", start=100, step=2, unit="nm")]
    return td.tensor(VALUES, axes, unit="V")


@pytest.mark.parametrize("shape", INSIDE)
def test_a_region_holds_the_pixels_whose_centres_are_in_it(shape):
    def region(gives):
        return td.region(cube(), POLYGON if shape == "polygon" else CORNERS, shape=shape, gives=gives)

    inside = INSIDE[shape]
    np.testing.assert_array_equal(region("mask"), inside)
    np.testing.assert_allclose(region("mean"), VALUES.swapaxes(0, 1)[:, inside].mean(1), atol=1e-15)
    np.testing.assert_array_equal(region("inside"), VALUES * inside[:, None])
    np.testing.assert_array_equal(region("outside"), VALUES * ~inside[:, None])
    assert (region("mean").unit, region("mean").axes[0].name) == ("V", "band")
    assert [axis.unit for axis in region("mask").axes] == ["µm", "nm"]


def test_a_region_of_a_wrapped_spectrum_filters_it():
    image = td.tensor(VALUES[:, 0], ["y", "x"])
    kept = td.region(td.fft2(image), [(-0.21, -0.21), (0.21, 0.21)], shape="ellipse", gives="inside")
    passed = np.hypot(*np.ix_(np.fft.fftfreq(20), np.fft.fftfreq(30))) < 0.21
    np.testing.assert_allclose(td.ifft2(kept), np.fft.ifft2(np.fft.fft2(VALUES[:, 0]) * passed), atol=1e-14)


def test_a_profile_interpolates_along_a_distance_in_the_unit_across():
    profile = td.profile(cube(), [("0.104 µm", 4), (150, "-3000 nm")])
    share = np.linspace(0, 1, profile.shape[1])
    places = [2 + 14 * share, 2 + 23 * share]
    expected = [ndimage.map_coordinates(VALUES[:, band], places, order=1) for band in range(3)]
    np.testing.assert_allclose(profile, expected, atol=1e-12)
    distance = profile.axes["distance"]
    assert (profile.unit, distance.unit, distance.size) == ("V", "nm", 28)
    assert distance.coords[-1] == pytest.approx(np.hypot(46, 7000))


def test_a_profile_turns_corners_and_is_nan_outside():
    profile = np.asarray(td.profile(VALUES[:, 0], [(0, 0), (3, 0), (3, 22)]))
    np.testing.assert_allclose(profile, [*VALUES[0, 0, :3], *VALUES[:, 0, 3], *[np.nan] * 3], atol=1e-14)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: td.region(cube(), [(0, 0), (1, 1)]), "holds no pixel"),
        (lambda: td.region(cube(), CORNERS, shape="polygon"), "three or more"),
        (lambda: td.region(cube(), [1, 2]), "pair of coordinates"),
        (lambda: td.region(np.ones(5)), "needs an image"),
        (lambda: td.profile(cube(), [(110, 1), (110, 1)]), "that differ"),
        (lambda: td.profile(cube(), [(110, 1), (1e300, 1)]), "under 1000000 pixels"),
    ],
)
def test_what_is_no_shape_is_refused(call, reason):
    with pytest.raises(td.InputError, match=reason):
        call()
