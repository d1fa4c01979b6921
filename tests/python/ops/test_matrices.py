import re

import numpy as np
import pytest
from scipy import io, linalg

import tensordesk as td
from helpers import FRACTIONAL_TYPES, assert_equal_to_rounding, parts_of, random_array, widened

SHAPES = [(1, 1), (3, 3), (4, 4), (12, 12), (40, 40), (30, 7), (7, 30)]


def adjoint(matrices):
    return np.conj(np.swapaxes(matrices, -1, -2))


def hard_matrices(dtype, shapes):
    """Random, graded, rank-deficient and Hilbert matrices, each also near overflow and underflow."""
    generator = np.random.default_rng(np.dtype(dtype).num)
    limits = np.finfo(dtype)
    for rows, columns in shapes:
        random = random_array(generator, (rows, columns), dtype)
        kinds = [
            random,
            random * np.logspace(0, np.log10(limits.eps), columns),
            np.outer(random[:, 0], random[0]),
            1 / (1 + np.add.outer(range(rows), range(columns))),
        ]
        for matrix in kinds:
            for scale in (1, float(limits.max) * float(limits.eps), float(limits.tiny) / float(limits.eps)):
                yield matrix.astype(dtype), scale


def scaled(matrix, scale):
    return (widened(matrix) * scale).astype(matrix.dtype)


def assert_lapack_passes(product, expected, like, reference=None):
    """LAPACK's measure: the residual over n·ε·‖A‖ is under 30."""
    size = np.linalg.norm(expected if reference is None else reference, 1)
    assert np.linalg.norm(product - expected, 1) <= 30 * max(like.shape) * np.finfo(like.dtype).eps * size


def assert_orthonormal(columns, like):
    assert_lapack_passes(adjoint(columns) @ columns, np.eye(columns.shape[1]), like)


def factors_of(name, matrix):
    result = getattr(td, name)(matrix)
    return [widened(np.asarray(each)) for each in (result if isinstance(result, tuple) else [result])]


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_factorizations_of_any_shape(dtype):
    for matrix, scale in hard_matrices(dtype, SHAPES):
        given = scaled(matrix, scale)
        a = widened(given) / scale
        u, s, vh = factors_of("svd", given)
        assert_lapack_passes(u * (s / scale) @ vh, a, given)
        assert_equal_to_rounding(td.svdvals(given), s, 30 * max(a.shape))
        q, r = factors_of("qr", given)
        assert_lapack_passes(q @ np.triu(r / scale), a, given)
        assert np.all(np.diag(r).real >= 0)
        for columns in (u, adjoint(vh), q):
            assert_orthonormal(columns, given)
        p, lower, upper, parity = factors_of("lu", given)
        assert_lapack_passes(np.tril(lower) @ np.triu(upper / scale), p @ a, given)
        assert parity == round(np.linalg.det(p).real)
        p, lower, upper, q, parity = factors_of("full_piv_lu", given)
        assert_lapack_passes(np.tril(lower) @ np.triu(upper / scale), p @ a @ q.T, given)
        assert parity == round((np.linalg.det(p) * np.linalg.det(q)).real)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_factorizations_of_square_matrices(dtype):
    for matrix, scale in hard_matrices(dtype, SHAPES[:5]):
        given = scaled(matrix, scale)
        values, vectors = factors_of("eig", given)
        a = widened(given) / scale
        assert_lapack_passes(a @ vectors, vectors * (values / scale), given, reference=a)
        np.testing.assert_array_equal(values, np.sort_complex(values))

        given = scaled((matrix + adjoint(matrix)) / 2, scale)
        values, vectors = factors_of("eigh", given)
        assert_lapack_passes(vectors * (values / scale) @ adjoint(vectors), widened(given) / scale, given)
        assert_orthonormal(vectors, given)

        square = matrix @ adjoint(matrix)
        square += 100 * np.finfo(dtype).eps * np.trace(square).real * np.eye(len(square), dtype=dtype)
        given = scaled((square + adjoint(square)) / 2, scale)
        lower = factors_of("cholesky", given)[0] / scale**0.5
        assert_lapack_passes(lower @ adjoint(lower), widened(given) / scale, given)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_a_few_singular_values_are_the_same_as_all(dtype):
    generator = np.random.default_rng(1)
    noise = random_array(generator, (400, 330), dtype)
    decaying = (noise * 0.7 ** np.arange(330)).astype(dtype)
    repeated = np.linalg.qr(widened(noise))[0] * np.r_[[2] * 5, 0.8 ** np.arange(325)]
    for matrix in (
        repeated.astype(dtype),
        noise,
        decaying,
        noise[:, :2] @ noise[:2],
        np.eye(300, dtype=dtype),
        np.zeros((300, 300), dtype),
    ):
        u, s, vh = (widened(np.asarray(each)) for each in td.svd(matrix, rank=4))
        # As a real matrix, which has each value twice: SciPy's OpenBLAS reads past the end of a complex one.
        wide = widened(matrix)
        doubled = linalg.svdvals(np.block([[wide.real, -wide.imag], [wide.imag, wide.real]]))
        assert_equal_to_rounding(s.astype(np.finfo(dtype).dtype), doubled[:8:2], 400)
        assert_lapack_passes(adjoint(u) @ matrix, s[:, None] * vh, matrix, reference=matrix)
        assert_orthonormal(u, matrix)
        assert_orthonormal(adjoint(vh), matrix)


@pytest.mark.parametrize("dtype", FRACTIONAL_TYPES)
def test_solves(dtype):
    generator = np.random.default_rng(2)
    a = (random_array(generator, (2, 1, 6, 6), dtype) + 6 * np.eye(6)[::-1]).astype(dtype)
    b = random_array(generator, (3, 6, 4), dtype)
    wide, transposed = widened(a), widened(a).swapaxes(-1, -2)
    lu, pivots, _ = td.lu_factor(a)
    np.testing.assert_array_equal(np.asarray(pivots)[1, 0], linalg.lu_factor(a[1, 0])[1])
    triangle = a[..., ::-1, :]
    unit = np.tril(widened(triangle), -1) / 8 + np.eye(6)
    for result, matrix in [
        (td.solve(a, b), wide),
        (td.lu_solve(lu, pivots, b), wide),
        (td.lu_solve(lu, pivots, b, transpose=True), transposed),
        (td.lu_solve(lu, pivots, b, transpose=True, conjugate=True), adjoint(wide)),
        (td.full_piv_lu_solve(a, b), wide),
        (td.full_piv_lu_solve(a, b, transpose=True), transposed),
        (td.solve_triangular(triangle, b), np.triu(widened(triangle))),
        (td.solve_triangular(triangle / 8, b, True, True, True), unit.swapaxes(-1, -2)),
        (td.lstsq(a, b).solution, wide),
    ]:
        assert_equal_to_rounding(result, np.linalg.inv(matrix) @ b, 100)
    rows = b.swapaxes(-1, -2)
    expected = rows @ np.linalg.inv(np.triu(widened(triangle)))
    assert_equal_to_rounding(td.solve_triangular(triangle, rows, left=False), expected, 100)
    assert_equal_to_rounding(td.solve(a, b[0, :, 0]), np.linalg.inv(wide) @ b[0, :, 0], 100)


def test_lstsq_gives_the_shortest_solution_and_warns_of_lost_rank():
    generator = np.random.default_rng(3)
    wide, b = generator.standard_normal((3, 5)) * [1, 10, 100, 1, 1], generator.standard_normal(6)
    assert_equal_to_rounding(td.lstsq(wide, b[:3]).solution, np.linalg.pinv(wide) @ b[:3], 1000)
    deficient = generator.standard_normal((6, 3)) @ wide
    with pytest.warns(UserWarning, match="rank 3 of 5"):
        solution, residuals, rank = td.lstsq(deficient, b)
    expected = np.linalg.pinv(deficient, 1e-12) @ b
    np.testing.assert_allclose(np.asarray(solution), expected, rtol=1e-9)
    assert (int(rank), float(residuals)) == (3, pytest.approx(np.sum((deficient @ expected - b) ** 2)))


@pytest.mark.parametrize(("name", "digits"), [("Longley", 10), ("Filip", 7), ("Norris", 11), ("Wampler1", 9)])
def test_nists_certified_coefficients(data, name, digits):
    text = (data / f"nist/{name}.dat").read_text()
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)", text, re.M), float)
    table = np.loadtxt(text.splitlines()[60:])
    polynomial = np.vander(table[:, 1], len(certified), increasing=True)
    design = np.column_stack([np.ones(len(table)), table[:, 1:]]) if name == "Longley" else polynomial
    np.testing.assert_allclose(
        np.asarray(td.lstsq(design, table[:, 0]).solution), certified, rtol=10.0**-digits
    )


def test_the_published_smallest_eigenvalue(data):
    matrix = io.mmread(data / "mtx/pts5ldd03.mtx").toarray()
    assert float(td.eigvalsh(matrix)[0]) == pytest.approx(9.69316221355115, rel=1e-13)


def test_trouble_names_the_batch_entry():
    batch = np.stack([np.eye(5), np.eye(5), np.diag([1.0, 1, 0, 1, 1])])
    for call in (td.inv, td.cholesky, lambda a: td.solve(a, np.ones(5)), lambda a: td.solve_triangular(a, a)):
        with pytest.raises(td.LinAlgError, match=r"batch entry 2 is (singular|not positive definite)"):
            call(batch)
    batch[2, 2, 2] = batch[1, 0, 4] = 1
    for call in (td.eigh, td.cholesky):
        with pytest.raises(td.InputError, match="batch entry 1 is not Hermitian"):
            call(batch)
    td.solve(linalg.hilbert(9), np.ones(9))
    with pytest.warns(UserWarning, match="nearly singular"):
        td.solve(linalg.hilbert(12), np.ones(12))


@pytest.mark.parametrize("name", ["svd", "qr", "cholesky", "eigh", "eig", "lu", "lu_factor", "full_piv_lu"])
def test_evidence(name):
    matrix = linalg.hilbert(6)
    for a in (matrix, td.Workspace().add(matrix)):
        factors = getattr(td, name)(a)
        residual, orthogonality, condition = (float(np.asarray(each)) for each in td.evidence(a, factors))
        assert max(residual, orthogonality) < 1e-14
        assert condition == pytest.approx(1.495e7, rel=1e-3)
    assert float(td.evidence(2 * matrix, getattr(td, name)(matrix)).residual) > 0.4


def test_evidence_sees_lost_orthogonality_and_a_dropped_component():
    u, s, vh = factors = td.svd(np.diag([4.0, 3]))
    assert float(
        td.evidence(np.diag([4.0, 3]), factors._replace(U=2 * u, S=s / 2, Vh=vh)).orthogonality
    ) == pytest.approx(18**0.5)
    assert float(td.evidence(np.diag([4.0, 3]), td.svd(np.diag([4.0, 3]), rank=1)).residual) == pytest.approx(
        0.6
    )


def test_pca_folds_its_components_back():
    array = random_array(np.random.default_rng(4), (3, 20, 4), np.float64)
    x = td.tensor(array, ["row", "sample", td.Axis("nm", 400, 10, "nm")], "V")
    model = td.pca(x, axis="sample")
    assert [axis.name for axis in model.components.axes] == ["component", "row", "nm"]
    variances = np.linalg.eigvalsh(np.cov(array.swapaxes(0, 1).reshape(20, 12).T))[::-1]
    assert_equal_to_rounding(model.variance, variances, 100)
    assert_equal_to_rounding(model.explained, variances / variances.sum(), 100)
    assert_equal_to_rounding(td.reconstruct(model), array.swapaxes(0, 1), 100)


@pytest.mark.parametrize("name", ["solve", "lstsq", "solve_triangular", "full_piv_lu_solve"])
@pytest.mark.parametrize("side", [3, 40])
def test_a_right_side_that_is_not_finite_is_refused(name, side):
    for bad in (np.nan, np.inf):
        with pytest.raises(td.InputError, match="b holds NaN or Inf"):
            getattr(td, name)(np.eye(side), np.r_[np.ones(side - 1), bad])


@pytest.mark.parametrize("name", ["eigh", "eigvalsh", "cholesky"])
def test_a_full_matrix_must_be_hermitian(name):
    good = np.array([[4.0, 1], [1, 3]])
    for bad in (good + 0.01 * np.eye(2, k=1), np.triu(good), good + 1j * (1 - np.eye(2))):
        with pytest.raises(td.InputError, match="batch entry 1 is not Hermitian"):
            getattr(td, name)(np.stack([np.tril(good), bad]))
    expected = parts_of(getattr(np.linalg, name)(good))[0]
    for fair in (np.tril(good), good + 1e-11 * np.eye(2, k=1)):
        assert_equal_to_rounding(parts_of(getattr(td, name)(fair))[0], expected)


@pytest.mark.parametrize(("large", "dtype"), [(1e5, "f4"), (1e9, "f8")])
def test_one_large_element_does_not_hide_an_asymmetry(large, dtype):
    for call in (td.eigvalsh, td.cholesky):
        with pytest.raises(td.InputError, match="not Hermitian"):
            call(np.array([[large, 0, 0], [0, 4, 3], [0, -1, 4]], dtype))
