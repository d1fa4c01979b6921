"""Each registered operation, on each layout and device, against NumPy or SciPy and its own `infer`."""

import inspect
import warnings

import numpy as np
import pytest
from scipy import linalg

import tensordesk as td
from helpers import assert_equal_to_rounding, random_array
from on_devices import DOUBLE_DEVICES, HOST_ONLY

SIDE = 16
OTHER = np.random.default_rng(1).uniform(1, 2, (SIDE, SIDE)) + 4 * np.eye(SIDE)
INDICES = np.array([[3, -1], [0, 3]])


def same(name, *arguments, module=np, **settings):
    """Called alike on both sides."""
    return tuple(
        (lambda x, each=each: getattr(each, name)(x, *arguments, **settings)) for each in (td, module)
    )


def scattered(x):
    result = x.copy()
    np.add.at(result, (slice(None), INDICES), x[:, :4].reshape(len(x), 2, 2, SIDE))
    return result


def updated(x):
    result = x.copy()
    result[:, -2:, :3] = 7
    return result


def padded(x):
    spread = np.zeros((len(x), SIDE, 3 * SIDE - 2))
    spread[..., ::3] = x
    return np.pad(spread[:, 2:, 1:], [(0, 0), (0, 1), (0, 4)])


def definite(x):
    return x @ x.swapaxes(-1, -2) + np.eye(SIDE)


# Our call, and the reference for its first output. Operations that are compared in depth elsewhere have none.
CASES = {
    **{name: same(name, (1, -1)) for name in ["sum", "mean", "max", "min", "std"]},
    **{name: same(name, 1) for name in ["prod", "argmax", "argmin", "cumsum", "flip"]},
    **{name: same(name, -2) for name in ["tril", "triu"]},
    **{name: same(name, module=np.linalg) for name in ["inv", "pinv", "det", "slogdet", "matrix_rank"]},
    **{name: same(name, module=np.fft) for name in td.operations() if "fft" in name and "freq" not in name},
    "rms": (lambda x: td.rms(x, 2, keepdims=True), lambda x: np.sqrt(np.mean(x**2, 2, keepdims=True))),
    "transpose": same("transpose", (1, 2, 0)),
    "reshape": (lambda x: td.reshape(x, (-1, 4, 8)), lambda x: x.reshape(-1, 4, 8)),
    "squeeze": (lambda x: td.squeeze(x[:, :1], 1), lambda x: x[:, 0]),
    "broadcast_to": (lambda x: td.broadcast_to(x, (3, *x.shape)), lambda x: np.stack([x] * 3)),
    "astype": (lambda x: td.astype(9 * x, np.uint8), lambda x: (9 * x).astype(np.uint8)),
    "diagonal": (lambda x: td.diagonal(x, -3), lambda x: np.diagonal(x, -3, 1, 2)),
    "trace": (lambda x: td.trace(x, 2), lambda x: np.trace(x, 2, 1, 2)),
    "diag_embed": (lambda x: td.diag_embed(x[:, 0]), lambda x: x[:, :1] * np.eye(SIDE)),
    "concatenate": (lambda x: td.concatenate([x, x[:, :3]], 1), lambda x: np.concatenate([x, x[:, :3]], 1)),
    "stack": (lambda x: td.stack([x, -x], -2), lambda x: np.stack([x, -x], -2)),
    "pad": (lambda x: td.pad(x, [(0, 0), (-2, 1), (-1, 4)], (0, 0, 2)), padded),
    "gather": (lambda x: td.gather(x, INDICES, 1), lambda x: np.take(x, INDICES, 1)),
    "scatter": (lambda x: td.scatter(x, INDICES, x[:, :4].reshape(len(x), 2, 2, SIDE), 1), scattered),
    "dynamic_slice": (lambda x: td.dynamic_slice(x, (0, 99, -5), (len(x), 2, 3)), lambda x: x[:, -2:, :3]),
    "dynamic_update_slice": (
        lambda x: td.dynamic_update_slice(x, np.full((len(x), 2, 3), 7.0), (0, 99, -5)),
        updated,
    ),
    "unfold": (lambda x: td.unfold(x, 1), lambda x: x.swapaxes(0, 1).reshape(SIDE, -1)),
    "fold": (lambda x: td.fold(x.swapaxes(0, 1).reshape(SIDE, -1), 1, x.shape), lambda x: x),
    "with_unit": (lambda x: td.with_unit(x, "g", 2.5), lambda x: 2.5 * x),
    "coords": (lambda x: td.coords(x, 1), lambda x: np.arange(SIDE, dtype=float)),
    "matmul": (lambda x: td.matmul(x, OTHER, exact=True), lambda x: x @ OTHER),
    "einsum": (
        lambda x: td.einsum("aij,jk,akk->ia", x, OTHER, x),
        lambda x: np.einsum("aij,jk,akk->ia", x, OTHER, x),
    ),
    "tensordot": same("tensordot", OTHER, ([2, 1], [0, 1])),
    "outer": (lambda x: td.outer(x, OTHER[0]), lambda x: np.multiply.outer(x, OTHER[0])),
    "kron": same("kron", OTHER[:2, :3]),
    "khatri_rao": (
        lambda x: td.khatri_rao(x[:, 0], OTHER),
        lambda x: linalg.khatri_rao(x[:, 0], OTHER) if len(x) else x[:, 0],
    ),
    "mode_product": (lambda x: td.mode_product(x, OTHER[:3], 1), lambda x: OTHER[:3] @ x),
    "dot_general": (
        lambda x: td.dot_general(x, x, ([1], [2]), ([0], [0])),
        lambda x: np.einsum("aji,akj->aik", x, x),
    ),
    "svd": (lambda x: td.svd(x), None),
    "svdvals": (td.svdvals, lambda x: np.linalg.svd(x, compute_uv=False)),
    "cholesky": (lambda x: td.cholesky(definite(x)), lambda x: np.linalg.cholesky(definite(x))),
    "eigh": (lambda x: td.eigh(definite(x)), lambda x: np.linalg.eigvalsh(definite(x))),
    "eigvalsh": same("eigvalsh", module=np.linalg),
    "eig": (td.eig, lambda x: np.sort_complex(np.linalg.eigvals(x))),
    "eigvals": (td.eigvals, lambda x: np.sort_complex(np.linalg.eigvals(x))),
    "cond": (td.cond, lambda x: np.linalg.cond(x) if len(x) else np.empty(0)),
    "norm": (lambda x: td.norm(x, 1), lambda x: np.linalg.norm(x, 1, (1, 2))),
    **{
        name: (lambda x, name=name: getattr(td, name)(x, OTHER), lambda x: np.linalg.inv(x) @ OTHER)
        for name in ["solve", "full_piv_lu_solve", "lstsq"]
    },
    "lu_solve": (lambda x: td.lu_solve(*td.lu_factor(x)[:2], OTHER), lambda x: np.linalg.inv(x) @ OTHER),
    "solve_triangular": (
        lambda x: td.solve_triangular(x, OTHER),
        lambda x: np.linalg.inv(np.triu(x)) @ OTHER,
    ),
    "evidence": (lambda x: td.evidence(x, td.qr(x)), None),
    "reconstruct": (
        lambda x: td.reconstruct([OTHER[0], x[:, 0], OTHER]),
        lambda x: x[:, 0] * OTHER[0] @ OTHER.T,
    ),
    "pca": (lambda x: td.pca(x, axis=1), None),
    "cp": (lambda x: td.cp(x, 2, tol=0, max_iter=3), None),
    "cp_sweep": (lambda x: td.cp_sweep(x, [1, 2], tol=0, max_iter=3), None),
    "istft": (lambda x: td.istft(td.stft(x)), lambda x: x),
    "where": (lambda x: td.where(x > 1.5, x, 0), lambda x: np.where(x > 1.5, x, 0)),
    "butterworth": (lambda x: td.butterworth(x, 0.1), None),
    "interp": (lambda x: td.interp(x, [1, 2]), lambda x: x[..., 1:3]),
    "zeros": (lambda x: td.zeros(x.shape, "int8"), lambda x: np.zeros(x.shape)),
    "ones": (lambda x: td.ones(x.shape), lambda x: np.ones(x.shape)),
    "full": (lambda x: td.full(x.shape, 2j, complex), lambda x: np.full(x.shape, 2j)),
    "eye": (lambda x: td.eye(len(x), 3, 1), lambda x: np.eye(len(x), 3, 1)),
    "linspace": (lambda x: td.linspace(2, 3, x.size), lambda x: np.linspace(2, 3, x.size)),
    "tone": (lambda x: td.tone(3, 40, 2, 5), lambda x: 5 * np.cos(2 * np.pi * 3 * np.arange(80) / 40)),
    "chirp": (lambda x: td.chirp(0, 4, 40, 2), lambda x: np.cos(2 * np.pi * (np.arange(80) / 40) ** 2)),
}
NEEDS_ELEMENTS = {"cp", "cp_sweep", "tucker", "tensor_train", "fftn", "ifftn", "rfftn", "irfftn"}


def layouts():
    packed = np.random.default_rng(2).uniform(1, 2, (2, SIDE, SIDE)) + 4 * np.eye(SIDE)
    yield packed
    yield np.asfortranarray(packed)
    yield packed[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1]
    yield np.broadcast_to(packed[0], packed.shape)
    yield packed[:0]


def parts_of(result):
    fields = result if isinstance(result, tuple) else [result] if hasattr(result, "shape") else None
    fields = fields or [value for name, value in vars(result).items() if not name.startswith("_")]
    return [each for field in fields for each in (field if isinstance(field, tuple) else [field])]


@pytest.mark.parametrize("device", DOUBLE_DEVICES)
@pytest.mark.parametrize("name", td.operations())
def test_every_operation(name, device, monkeypatch):
    function = getattr(td, name)
    parameters = inspect.signature(function).parameters.values()
    required = sum(each.default is each.empty for each in parameters)
    assert all(each.name in function.__doc__ for each in parameters if each.default is not each.empty)
    call, reference = CASES.get(name, (lambda x: getattr(td, name)(*[x] * required), None))

    def checked_against_infer(*arguments, **settings):
        results = parts_of(function(*arguments, **settings, device=device))
        assert {each.device for each in results} == {device}
        results = tuple(each.to("cpu") for each in results)
        inferred = parts_of(td.infer(name, *arguments, **settings, device=device))
        for actual, predicted in zip(results, inferred, strict=True):
            known = [
                extent if extent is not None else size
                for extent, size in zip(predicted.shape, actual.shape, strict=True)
            ]
            assert (np.asarray(actual).shape, np.asarray(actual).dtype) == (tuple(known), predicted.dtype)
        return results

    monkeypatch.setattr(td, name, checked_against_infer)
    call = checked_against_infer if call is function else call
    warnings.simplefilter("ignore")
    if device != "cpu" and name in HOST_ONLY | {"astype"}:
        with pytest.raises(td.UnsupportedError, match='use device="cpu"'):
            call(next(layouts()))
        return
    for x in layouts():
        if x.size == 0 and name in NEEDS_ELEMENTS:
            with pytest.raises(td.InputError, match=r"needs elements|would be 0"):
                call(x)
            continue
        result = parts_of(call(x))[0]
        expected = reference(x) if reference else np.asarray(parts_of(call(x.copy()))[0])
        expected = expected[0] if isinstance(expected, tuple) else expected
        if result.dtype.kind in "fc":
            assert_equal_to_rounding(result, expected, 30 * SIDE)
        else:
            np.testing.assert_array_equal(np.asarray(result), expected)


def test_seeded_einsums():
    generator = np.random.default_rng(3)
    for trial in range(300):
        sizes = dict(zip("abcDE", generator.integers(trial % 10 > 0, 5, 5), strict=True))
        terms = [
            "".join(generator.choice(list(sizes), generator.integers(4)))
            for _ in range(generator.integers(1, 8))
        ]
        leading = [(2, 1)[generator.integers(3) :] if trial % 3 == 0 else () for _ in terms]
        operands = [
            generator.integers(-3, 4, (*lead, *map(sizes.get, term)))
            for lead, term in zip(leading, terms, strict=True)
        ]
        used = generator.permutation(sorted(set("".join(terms))))
        subscripts = ",".join("..." + term for term in terms) + ("->" + "".join(used[::2]) + "...") * (
            trial % 2
        )
        for kind in (int, float):
            result = td.einsum(subscripts, *[each.astype(kind) for each in operands])
            np.testing.assert_array_equal(
                np.asarray(result), np.einsum(subscripts, *operands), err_msg=subscripts
            )


def test_einsum_chooses_a_cheap_order():
    big = np.empty((1000, 1000))
    assert td.infer("einsum", "ij,jk,k", big, big, big[0]).cost == 4e6


def test_an_exact_product_has_the_same_bits_for_any_layout():
    a, b = (random_array(np.random.default_rng(4), shape, np.float32) for shape in [(5, 4200), (4200, 3)])
    expected = np.cumsum(a[:, :, None] * b, axis=1)[:, -1]
    for left, right in [(a, b), (np.asfortranarray(a), np.repeat(b, 2, 1)[:, ::2])]:
        np.testing.assert_array_equal(np.asarray(td.matmul(left, right, exact=True)), expected)
    assert np.signbit(float(td.matmul([-0.0, 0.0], [1.0, -1.0], exact=True)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["sum", "mean", "std", "max", "min"])
@pytest.mark.parametrize("axis", [None, 0, (0, 2), 1, 2])
def test_large_reductions_with_nan(name, axis):
    x = random_array(np.random.default_rng(5), (3, 70_000, 2), np.float64)
    x[0, 5::1000] = x[:, 7] = np.nan
    for skip in (False, True):
        expected = getattr(np, "nan" * skip + name)(x.astype(np.longdouble), axis).astype(float)
        np.testing.assert_allclose(
            np.asarray(getattr(td, name)(x, axis, skipna=skip)), expected, rtol=1e-13, atol=1e-12
        )


def test_accumulators_are_wide():
    assert float(td.mean(np.uint8([200, 100]))) == 150
    assert np.asarray(td.mean(np.broadcast_to(np.float32(1), (20_000_000, 2)), 0)).tolist() == [1, 1]
    assert (int(td.sum(np.int32([2**31 - 1] * 3))), float(td.rms([3j, 3]))) == (3 * (2**31 - 1), 3)
    assert [int(td.argmax([1, np.nan, 2], skipna=skip)) for skip in (False, True)] == [1, 2]


def test_random_is_seeded_and_has_its_distribution():
    normal, uniform = (np.asarray(td.random(100_000, 7, kind)) for kind in ("normal", "uniform"))
    np.testing.assert_array_equal(np.asarray(td.random(100_000, seed=7)), normal)
    assert not np.array_equal(td.random(100_000, seed=8), normal)
    moments = [normal.mean(), normal.std(), np.mean(normal**4) / 3, uniform.mean(), uniform.std() * 12**0.5]
    assert moments == pytest.approx([0, 1, 1, 0.5, 1], abs=0.03)


def test_joined_and_padded_axes_stay_calibrated():
    x = td.calibrate(np.ones(4), fs=2, start=1)
    assert td.concatenate([x[:2], x[2:], x]).axes[0].coords.tolist() == [1 + index / 2 for index in range(8)]
    assert td.concatenate([x[:1], x[2:]]).axes[0].coords.tolist() == [1, 2, 2.5]
    assert td.pad(x, (1, -1)).axes[0].coords.tolist() == [0.5, 1, 1.5, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: td.gather(np.ones((2, 3)), [0, 3], 1), "index 3, among indices of shape 2, .* 2×3"),
        (lambda: td.concatenate([np.ones((2, 3)), np.ones((2, 4))]), "2×3 and 2×4"),
        (lambda: td.reshape(np.ones(6), (4, -1)), "6 cannot become 4×-1"),
        (lambda: td.einsum("ij,jk", np.ones((2, 3)), np.ones((4, 5))), "2×3 and 4×5"),
        (lambda: td.einsum("ij->k", np.ones((2, 3))), "k must stand in an operand"),
        (lambda: td.solve(np.eye(3), np.ones(4)), "4 does not fit a of shape 3×3"),
        (lambda: td.lu_solve(np.eye(2), [0, 2], [1, 1]), "pivots: 2 is outside"),
        (lambda: td.astype([300.0], "uint8"), "300 does not fit"),
        (lambda: td.max(np.ones((0, 2))), "no elements"),
        (lambda: td.tucker([[1, np.nan]]), "NaN"),
        (lambda: td.zeros((1 << 30, 1 << 20)), "of memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_does_not_fit_is_an_error_with_the_shapes(call, message):
    with pytest.raises(td.InputError, match=message):
        call()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", td.operations())
def test_any_odd_input_gives_a_result_or_an_error_for_users(name):
    function = getattr(td, name)
    inputs = [
        each.name for each in inspect.signature(function).parameters.values() if each.default is each.empty
    ]
    shapes = [(), (0,), (1,), (5,), (0, 0), (0, 3), (3, 0), (1, 1), (3, 3), (2, 0, 0), (2, 1, 3)]
    outcomes = set()
    for shape in shapes:
        for code in "?bHLefD":
            for value in (0, 1):
                x = np.full(shape, value, code)
                listed = [[x, x] if each in ("tensors", "model", "inputs") else x for each in inputs]
                try:
                    function(*(["...,...", x, x] if name == "einsum" else listed))
                    outcomes.add("result")
                except (td.InputError, td.LinAlgError) as error:
                    outcomes.add(str(error))
    internal = ("described as", "reaches outside", "cannot be seen", "would lose data", "cannot copy")
    assert [outcome for outcome in outcomes if any(words in outcome for words in internal)] == []
