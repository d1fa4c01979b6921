"""The paths that batches of small matrices, large and tall matrices and CP take, on hard inputs too."""

import numpy as np
import pytest

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, random_array, random_view, widened

REAL_TYPES = [np.float32, np.float64]


def adjoint(matrices):
    return matrices.conj().swapaxes(-1, -2)


def largest(matrices):
    """Of each matrix, and never so small that its own rounding is coarse."""
    return np.maximum(np.abs(matrices).max((-2, -1), keepdims=True), np.finfo(matrices.dtype).tiny)


def roundings_for(a):
    """LAPACK's tests divide an error by the longer side times the rounding, and pass a ratio of up to 50.
    Ours pass about 6, and at most 100 roundings, since one element's error levels off in large matrices."""
    return min(6 * (max(a.shape[-2:]) + 1), 100)


def assert_orthonormal(columns, roundings):
    product = adjoint(widened(columns)) @ widened(columns)
    assert np.abs(product - np.eye(columns.shape[-1])).max() <= roundings * np.finfo(columns.dtype).eps


def assert_is_svd(a, full=False):
    roundings = roundings_for(a)
    u, s, vh = map(np.asarray, td.svd(a, full_matrices=full))
    scale, count = widened(largest(a)), s.shape[-1]
    expected = np.linalg.svd(a / scale, compute_uv=False)
    allowed = roundings * np.finfo(a.dtype).eps * np.maximum(expected[..., :1], 1)
    for values in (s, np.asarray(td.svdvals(a))):
        assert (np.abs(values / scale[..., 0] - expected) <= allowed).all()
        assert (np.diff(values) <= 0).all()
        assert (values >= 0).all()
    rebuilt = u[..., :count] * (s[..., None, :] / scale) @ vh[..., :count, :]
    assert (np.abs(rebuilt - a / scale) <= allowed[..., None]).all()
    assert_orthonormal(u, roundings)
    assert_orthonormal(adjoint(vh), roundings)
    assert (u.real.max(-2) >= 0.99 * np.abs(u).max(-2)).all()


def assert_is_eigh(a):
    roundings = roundings_for(a)
    values, vectors = map(np.asarray, td.eigh(a))
    scale = widened(largest(a))
    expected = np.linalg.eigvalsh(a / scale)
    allowed = roundings * np.finfo(a.dtype).eps * np.maximum(np.abs(expected).max(-1, keepdims=True), 1)
    for each in (values, np.asarray(td.eigvalsh(a))):
        assert (np.abs(each / scale[..., 0] - expected) <= allowed).all()
        assert (np.diff(each) >= 0).all()
    assert (
        np.abs(a / scale @ vectors - vectors * (values[..., None, :] / scale)) <= allowed[..., None]
    ).all()
    assert_orthonormal(vectors, roundings)


def hard_matrices(count, rows, columns, dtype):
    """`count` each of plain, low-rank, repeated, graded, sparse, zero, huge and tiny matrices."""
    generator = np.random.default_rng([rows, columns])
    plain = random_array(generator, (count, rows, columns), dtype)
    u, s, vh = np.linalg.svd(plain, full_matrices=False)
    limits = np.finfo(dtype)
    kinds = [
        plain,
        plain[..., :1] * plain[..., :1, :],
        u * np.where(np.arange(s.shape[1]) < 2, 1, 2) @ vh,
        plain * np.geomspace(1, limits.eps**3, columns),
        plain * np.geomspace(limits.eps**3, 1, rows)[:, None],
        np.round(plain * 0.6),
        plain * 0,
        plain * (limits.max / 1e5),
        plain * (limits.tiny * 1e3),
    ]
    return np.concatenate(kinds).astype(dtype)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize(
    "shape", [*((side, side) for side in (*range(1, 10), 12, 13)), (12, 5), (8, 3), (2, 7), (5, 1), (1, 4)]
)
def test_batches_of_small_svds(shape, dtype):
    matrices = hard_matrices(37, *shape, dtype)
    assert_is_svd(matrices)
    assert_is_svd(matrices[::-3].swapaxes(1, 2), full=True)
    np.testing.assert_array_equal(td.svd(matrices[5]).U, np.asarray(td.svd(matrices).U)[5])


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize("side", [*range(1, 10), 12, 13])
def test_batches_of_small_eigenproblems(side, dtype):
    matrices = hard_matrices(37, side, side, dtype)
    assert_is_eigh(matrices + adjoint(matrices))
    bases = np.linalg.qr(matrices[:37])[0]
    repeated = bases * (np.arange(side) // 3 - 1).astype(dtype) @ adjoint(bases)
    assert_is_eigh(repeated + adjoint(repeated))


@pytest.mark.parametrize("side", [3, 150])
def test_one_bad_matrix_in_a_batch_is_named(side):
    matrices = np.tile(np.eye(side), (21, 1, 1))
    matrices[17, 0, -1] = 1e300
    with pytest.raises(td.InputError, match="batch entry 17 is not Hermitian"):
        td.eigh(matrices)
    for bad in (np.nan, -np.inf):
        matrices[17, 0, -1] = bad
        for call in (td.eigh, td.svd, td.inv, lambda a: td.solve(a, np.ones(side))):
            with pytest.raises(td.InputError, match="batch entry 17 holds NaN or Inf"):
                call(matrices)
    matrices[17, 0] = 0
    with pytest.raises(td.LinAlgError, match="batch entry 17 is singular"):
        td.solve(matrices, np.ones(side))
    for smallest in (1e-15, 1e-20):
        matrices[17, 0, 0] = smallest
        with pytest.warns(UserWarning, match="batch entry 17 is nearly singular"):
            assert float(td.solve(matrices, np.ones(side))[17, 0]) == pytest.approx(1 / smallest)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize("side", [1, 2, 3, 7, 8, 9, 16, 17, 32, 33])
def test_batches_of_small_solves(side, dtype):
    generator = np.random.default_rng(side)
    # Well conditioned, and with zeros where elimination without pivoting would divide.
    a = np.linalg.qr(random_array(generator, (3, 23, side, side), dtype))[0]
    a[0] = np.eye(side)[generator.permutation(side)]
    limits = np.finfo(dtype)
    for shape in [(side,), (3, 23, side, 1), (23, side, 5), (2, 1, 1, side, 2)]:
        b = random_view(generator, shape, dtype)
        expected = np.linalg.inv(widened(a)) @ b
        assert_equal_to_rounding(td.solve(a, b), expected, 10 * side)
        for scale in (limits.max**0.7, limits.max**0.45, limits.tiny**0.5, limits.tiny**0.7):
            assert_equal_to_rounding(
                np.asarray(td.solve(a * dtype(scale), b)) * dtype(scale), expected, 10 * side
            )
    assert_equal_to_rounding(td.inv(adjoint(a)), np.linalg.inv(widened(adjoint(a))), 10 * side)
    b = np.ones((2, side), dtype).T
    b[0, 1] = np.nan
    with pytest.raises(td.InputError, match="b holds NaN or Inf"):
        td.solve(a[1], b)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize(
    "shape", [(128, 128), (193, 130), (129, 300), (9001, 17), (1900, 150), (3, 40_000), (20_000, 1)]
)
def test_large_and_tall_svds(shape, dtype):
    assert_is_svd(hard_matrices(1, *shape, dtype))


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_tall_qr(dtype):
    a = hard_matrices(1, 9001, 17, dtype)
    q, r = map(np.asarray, td.qr(a))
    assert_orthonormal(q, 50)
    np.testing.assert_array_equal(r, np.triu(r))
    scale = widened(largest(a))
    assert np.abs(q @ (r / scale) - a / scale).max() < 200 * np.finfo(dtype).eps
    assert_equal_to_rounding(r[0], adjoint(np.linalg.cholesky(adjoint(widened(a[0])) @ a[0])))


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize("side", [71, 72, 128, 129, 200])
def test_large_eigenproblems(side, dtype):
    matrices = hard_matrices(1, side, side, dtype)
    basis = np.linalg.qr(matrices[0])[0]
    matrices[2] = basis * (np.arange(side) // 50) @ adjoint(basis)
    assert_is_eigh(matrices + adjoint(matrices))


def hard_diagonals(side):
    """Diagonals and their neighbours: clustered, split, graded and singular, as make a merge hard."""
    generator = np.random.default_rng(side)
    steps, ones = np.arange(side), np.ones(side)
    yield ones * 2, -ones
    yield abs(steps - side // 2), ones  # Wilkinson's
    for glue in (1e-4, 1e-8, 1e-14):
        yield abs(steps % 21 - 10), np.where(steps % 21 == 20, glue, 1)
        yield ones, glue * generator.standard_normal(side)
    yield 0 * ones, np.sqrt((steps + 1) * (side - steps))
    yield 0.5**steps, 0.5**steps
    yield 0.02**steps, 0.02**steps * 0.3
    yield 0.5 ** steps[::-1], 0.5 ** steps[::-1]
    for _ in range(4):
        yield generator.integers(-1, 2, (2, side))
        yield generator.standard_normal((2, side)) * 10.0 ** generator.integers(-20, 1, (2, side))


@pytest.mark.parametrize("dtype", REAL_TYPES)
@pytest.mark.parametrize("side", [131, 294])
def test_large_matrices_of_two_diagonals(side, dtype):
    upper = np.array([np.diag(own) + np.diag(beside[:-1], 1) for own, beside in hard_diagonals(side)], dtype)
    assert_is_svd(upper)
    assert_is_eigh(upper + adjoint(np.triu(upper, 1)))


def test_a_large_diagonal_matrix_keeps_its_values():
    values = np.random.default_rng(0).permutation(np.append(np.geomspace(1e-40, 1, 199), 0))
    np.testing.assert_array_equal(td.svd(np.diag(-values)).S, np.sort(values)[::-1])
    np.testing.assert_array_equal(td.eigh(np.diag(values))[0], np.sort(values))


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_one_matrix_shared_among_threads(dtype):
    a = random_array(np.random.default_rng(1), (523, 461), dtype)
    for part in (a, a[:80, :73]):
        assert_is_svd(part)
    for part in (a[:, :200], a[:90], a[:, :3]):
        assert_is_svd(part, full=True)
    assert_is_eigh(a[:461] + adjoint(a[:461]))


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "leading",
    [[], [9, 9], [9, 5, 5, 5], [9, 9 - 1e-9, 4], [3] * 8, [9, 8, 7, 3, 3, 3], [1e6, 1e3, 3], [2.01, 2.01]],
    ids=str,
)
@pytest.mark.parametrize("floor", [0, 2])
def test_leading_singular_values_with_all_their_copies(leading, floor, order, dtype):
    u, s, vh = np.linalg.svd(widened(random_array(np.random.default_rng(2), (410, 300), dtype)), False)
    s = np.append(leading, s * floor / s[0])[:300]
    a = np.asarray(u * s @ vh, dtype, order)
    left, values, right = map(np.asarray, td.svd(a, rank=5))
    allowed = 250 * np.finfo(dtype).eps * s[0]
    np.testing.assert_allclose(values, s[:5], 0, allowed)
    np.testing.assert_allclose(a @ adjoint(right), left * values, 0, allowed)
    assert_orthonormal(left, 250)
    assert_orthonormal(adjoint(right), 250)
    assert (left.real.max(0) >= 0.99 * np.abs(left).max(0)).all()


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_norms_of_any_length_and_scale(dtype):
    limits = np.finfo(dtype)
    for length in (3, 17, 2049, 150_001):
        line = random_view(np.random.default_rng(length), (length,), dtype)
        for scale in (1.0, 2.0 ** (limits.maxexp - 20), 2.0 ** (limits.minexp + 20)):
            expected = np.linalg.norm(line.astype(np.clongdouble)) * scale
            assert float(td.norm(line * limits.dtype.type(scale))) == pytest.approx(
                float(expected), rel=8 * limits.eps, abs=0
            )


@pytest.mark.parametrize("dtype", REAL_TYPES)
@pytest.mark.parametrize(
    "sizes",
    [
        (300, 300, 300),
        (1, 700, 530),
        (530, 700, 1),
        (7, 2100, 1111),
        (6111, 50, 13),
        (16, 37, 8099),
        (8099, 37, 32),
        (5, 700, 401),
        (401, 700, 5),
        (3, 300, 1024),
        (2100, 1030, 530),
    ],
)
def test_products_in_uneven_tiles(sizes, dtype):
    generator = np.random.default_rng(sizes)
    a, b = random_array(generator, sizes[:2], dtype), random_array(generator, sizes[1:], dtype)
    for left in (a, np.asfortranarray(a), np.repeat(a, 2, 1)[:, ::2]):
        for right in (b, np.asfortranarray(b)):
            assert_equal_to_rounding(td.matmul(left, right), widened(a) @ widened(b))


@pytest.mark.parametrize("columns", [1, 7])
def test_thin_products_spread_nan_and_inf_as_numpy_does(columns):
    generator = np.random.default_rng(columns)
    a, b = generator.standard_normal((3001, 100)), generator.standard_normal((100, columns))
    a[5, 7], a[3000, 99], b[7] = np.inf, np.nan, 0
    with np.errstate(invalid="ignore"):
        expected = (a[..., None] * b).sum(1)
    for left in (a, np.asfortranarray(a)):
        assert_equal_to_rounding(td.matmul(left, b), expected)
        assert_equal_to_rounding(td.matmul(b.T, left.T), expected.T)


def plain_als(x, factors, iterations):
    """The errors and the last model of alternating least squares from these factors."""
    axes = range(x.ndim)
    unfoldings = [np.moveaxis(x, axis, 0).reshape(x.shape[axis], -1) for axis in axes]
    rank = factors[0].shape[1]
    errors = []
    for _ in range(iterations):
        for axis in axes:
            others = [other for other in axes if other != axis]
            operands = [part for other in others for part in (factors[other], [other, 9])]
            basis = np.einsum(*operands, [*others, 9]).reshape(-1, rank)
            factors[axis] = np.linalg.lstsq(basis, unfoldings[axis].T, rcond=None)[0].T
        model = (basis @ factors[-1].T).reshape(x.shape)
        errors.append(np.linalg.norm(model - x) / np.linalg.norm(x))
    return errors, model


@pytest.mark.filterwarnings("ignore:.*degenerate")
@pytest.mark.parametrize("noise", [1e-6, 0.05, 3])
@pytest.mark.parametrize(
    "shape", [(20, 21, 22), (30, 4, 17), (4, 30, 5), (9, 3, 18, 16), (5, 5, 5), (130, 70, 60)]
)
def test_cp_takes_the_steps_of_plain_least_squares_until_it_extrapolates(shape, noise):
    generator = np.random.default_rng(shape)
    operands = [
        part for axis, size in enumerate(shape) for part in (generator.standard_normal((size, 3)), [axis, 9])
    ]
    x = np.einsum(*operands, range(len(shape))) + noise * generator.standard_normal(shape)
    start, plain = td.cp(x, 3, max_iter=1, tol=0), 2 * (len(shape) - 1)
    errors, expected = plain_als(x, [*map(np.asarray, start.factors)], plain)
    model = td.cp(x, 3, max_iter=1 + plain, tol=0)
    rebuilt = np.asarray(td.reconstruct(model))
    np.testing.assert_allclose(rebuilt, expected, rtol=0, atol=1e-8 * np.abs(x).max())
    np.testing.assert_allclose(model.errors[1:], errors, rtol=0, atol=1e-9)
    assert float(model.errors[-1]) == pytest.approx(
        np.linalg.norm(rebuilt - x) / np.linalg.norm(x), rel=0, abs=1e-14
    )


def test_plain_calls_agree_with_those_that_name_their_inputs():
    x = np.arange(6.0).reshape(2, 3)
    np.testing.assert_array_equal(td.subtract(2, td.tensor(x)), 2 - x)
    np.testing.assert_array_equal(td.subtract(y=x, x=2), 2 - x)
    np.testing.assert_array_equal(td.sum(x.astype(">f8"), axis=1, keepdims=True), x.sum(1, keepdims=True))
    with pytest.raises(TypeError, match=r"sum: .*axes"):
        td.sum(x, axes=1)
