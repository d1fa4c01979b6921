import numpy as np
import pytest

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, widened


def adjoint(matrices):
    return np.conj(np.swapaxes(matrices, -1, -2))


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize(
    "shape",
    [(1, 1), (6, 6), (40, 7), (7, 40), (3, 2, 5, 4), (500, 3, 3), (0, 3, 3), (2, 0, 3), (3, 0)],
    ids=str,
)
def test_svd(shape, dtype, full):
    matrices = random_view(np.random.default_rng(shape), shape, dtype)
    u, s, vh = map(np.asarray, td.svd(matrices, full_matrices=full))
    shorter = min(shape[-2:])
    assert u.shape == (*shape[:-1], shape[-2] if full else shorter)
    assert vh.shape == (*shape[:-2], shape[-1] if full else shorter, shape[-1])
    assert (u.dtype, s.dtype, vh.dtype) == (dtype, np.finfo(dtype).dtype, dtype)
    roundings = 30 * max(shape[-2:])  # LAPACK's own measure.
    if matrices.size:
        assert_equal_to_rounding(s, np.linalg.svd(widened(matrices), compute_uv=False), roundings)
    assert_equal_to_rounding((u[..., :shorter] * s[..., None, :]) @ vh[..., :shorter, :], matrices, roundings)
    for product in (adjoint(u) @ u, vh @ adjoint(vh)):
        assert_equal_to_rounding(
            product, np.broadcast_to(np.eye(product.shape[-1]), product.shape), roundings
        )


def test_svd_signs_follow_the_convention():
    result = td.svd([[3, 0], [4, 5]])
    assert_equal_to_rounding(result.S, [45**0.5, 5**0.5])
    assert_equal_to_rounding(result.U, np.array([[1, 3], [3, -1]]) / 10**0.5)
    assert_equal_to_rounding(result.Vh, np.array([[1, 1], [1, -1]]) / 2**0.5)
    matrix = random_array(np.random.default_rng(1), (6, 4), np.complex128)
    assert_equal_to_rounding(td.svd(matrix * np.exp(0.7j)).U, np.asarray(td.svd(matrix).U), roundings=200)


def test_svd_merges_and_restores_axes():
    array = random_array(np.random.default_rng(2), (3, 4, 2, 5), np.float64)
    scan = td.tensor(array, ["y", td.Axis("coil", labels=list("abcd")), "slice", "x"], unit="V")
    u, s, vh = td.svd(scan, axes=(("y", "x"), "coil"), rank=2)
    assert [axis.name for axis in u.axes] == ["slice", "y", "x", "component"]
    assert (s.unit, u.unit, vh.shape, vh.axes["coil"].labels) == ("V", "", (2, 2, 4), list("abcd"))
    left, values, right = np.linalg.svd(array.transpose(2, 0, 3, 1).reshape(2, 15, 4), full_matrices=False)
    best = ((left[..., :2] * values[:, None, :2]) @ right[:, :2]).reshape(2, 3, 5, 4)
    assert_equal_to_rounding(np.einsum("syxk,sk,skc->syxc", u, s, vh), best, roundings=200)


@pytest.mark.parametrize("bad", [np.inf, np.nan, complex(0, np.inf)])
def test_svd_refuses_what_is_not_finite(bad):
    matrices = np.ones((2, 4, 3, 3), type(bad))
    matrices[1, 2, 0, 0] = bad
    with pytest.raises(td.InputError, match=r"batch entry \(1, 2\) holds NaN or Inf"):
        td.svd(matrices)


PRODUCT_SHAPES = [
    ((5,), (5,)),
    ((5,), (2, 5, 3)),
    ((2, 4, 5), (5,)),
    ((1, 1), (1, 7)),
    ((3, 1, 4, 5), (2, 5, 6)),
    ((4, 0), (0, 3)),
    ((0, 4, 2), (2, 3)),
    ((530, 3), (3, 1030)),
    ((3, 4200), (4200, 2)),
]


@pytest.mark.parametrize("dtype", [*FRACTIONAL_TYPES, np.int32, np.int64, np.bool_])
@pytest.mark.parametrize("shapes", PRODUCT_SHAPES, ids=str)
def test_matmul(shapes, dtype):
    generator = np.random.default_rng(len(str(shapes)))
    for _ in range(6):
        left, right = (random_view(generator, shape, dtype) for shape in shapes)
        product = td.matmul(left, right)
        assert (product.dtype, product.shape) == (
            np.int64 if dtype == np.int32 and shapes[0][-1] else dtype,
            np.shape(left @ right),
        )
        if np.issubdtype(dtype, np.inexact):
            bound = shapes[0][-1] * np.finfo(dtype).eps * (abs(left) @ abs(right))
            assert np.all(abs(np.asarray(product) - widened(left) @ widened(right)) <= 2 * bound)
        else:
            np.testing.assert_array_equal(product, left @ right)


def largest(dtype):
    return 1 if dtype == np.bool_ else max(-np.iinfo(dtype).min, np.iinfo(dtype).max)


def test_promotion_is_numpys_unless_a_product_could_wrap():
    types = [np.dtype(code) for code in "?bhilBHILefdFD"]
    widenings = {"int8": "i4", "int16": "i4", "uint8": "i4", "uint16": "i4", "uint32": "i8", "uint64": "f8"}
    widenings["float16"] = "f4"
    for first in types:
        for second in types:
            common = np.promote_types(first, second)
            product = td.matmul(np.ones((1, 1), first), np.ones((1, 1), second))
            expected = np.dtype(widenings.get(common.name, common))
            if expected == np.int32 and largest(first) * largest(second) >= 2**31:
                expected = np.dtype(np.int64)
            assert product.dtype == expected
            assert complex(product[0, 0]) == 1


def test_matmul_carries_axes_and_units_and_aligns_batches_by_name():
    generator = np.random.default_rng(3)
    left, right = generator.standard_normal((2, 3, 4, 5)), generator.standard_normal((3, 2, 5, 6))
    force = td.tensor(left, ["run", td.Axis("load", start=5), "node", "mode"], unit="N")
    product = force @ td.tensor(right, ["load", "run", "mode", "node"], unit="m/N")
    assert ([axis.name for axis in product.axes], product.unit) == (["run", "load", "node", "node_2"], "m")
    assert_equal_to_rounding(product, left @ right.swapaxes(0, 1))
    with pytest.raises(td.InputError, match='different coordinates on axis "load"'):
        force @ td.tensor(right, [td.Axis("load", start=6), "run", "mode", "node"])
    assert isinstance(np.ones(4) @ force, td.Tensor)


@pytest.mark.parametrize("dtype", [*FRACTIONAL_TYPES, np.int8, np.int64])
def test_abs(dtype):
    array = -random_view(np.random.default_rng(4), (3, 200, 170), dtype)
    np.testing.assert_allclose(td.abs(array), np.abs(array), rtol=2e-7 if dtype == np.complex64 else 3e-16)


def test_db_knows_power_from_amplitude():
    assert_equal_to_rounding(td.db([10, -0.1, 1j]), [20, -20, 0])
    assert_equal_to_rounding(td.db([20], ref=2, kind="power"), [10])
    assert float(td.db(0.0)) == -np.inf
    power = td.welch(td.tensor(np.random.default_rng(5).standard_normal(256), unit="V"), fs=1)
    level = td.db(abs(power[1:]))
    assert_equal_to_rounding(level, 10 * np.log10(np.asarray(power)[1:]))
    assert (level.unit, level.attrs["reference"]) == ("dB", "1 V²/Hz")
