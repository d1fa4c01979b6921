"""What must hold for every operation, whatever its values: laws of order, of inverses and of labels."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import tensordesk as td
from helpers import assert_equal_to_rounding, parts_of

LABELS = ["a", "b", "c", "d"]
TIME = td.Axis("time", start=2, step=0.01, unit="s")
CHANNEL = td.Axis("channel", labels=LABELS)
PROBE = td.Axis("probe", labels=LABELS)
MATRIX = ("channel", "probe")
OPERATIONS = td.operations()


def inputs_of(name: str) -> int:
    parameters = inspect.signature(getattr(td, name)).parameters.values()
    return sum(each.default is each.empty for each in parameters)


def takes(name: str, parameter: str) -> bool:
    return parameter in inspect.signature(getattr(td, name)).parameters


def recording(seed: int, unit: str = "V") -> td.Tensor:
    """Positive, and a positive definite matrix at each time."""
    values = np.random.default_rng(seed).uniform(1, 2, (48, 4, 4))
    return td.tensor(values + values.swapaxes(1, 2) + np.diag([9, 18, 27, 36]), [TIME, CHANNEL, PROBE], unit)


def assert_same(actual: td.Tensor, expected: td.Tensor) -> None:
    """In values, axes, unit and attributes. The order of named axes may differ."""
    names = [axis.name for axis in expected.axes]
    if names and all(names):
        actual = td.transpose(actual, names)
    assert [axis.to_dict() for axis in actual.axes] == [axis.to_dict() for axis in expected.axes]
    assert (actual.unit, actual.attrs, actual.dtype) == (expected.unit, expected.attrs, expected.dtype)
    if actual.dtype.kind in "fc":
        assert_equal_to_rounding(actual, np.asarray(expected), 2000)
    else:
        np.testing.assert_array_equal(actual, expected)


# The law of permuted axes

# These are defined by the positions of axes, as in NumPy.
POSITIONAL = {
    *[
        "broadcast_to",
        "diag_embed",
        "dynamic_slice",
        "einsum",
        "fold",
        "getitem",
        "khatri_rao",
        "kron",
        "lu_solve",
    ],
    *["matmul", "pad", "reshape", "tensor_train", "unfold"],
}
SIDES = td.tensor([1.0, 2, 3, 4], [CHANNEL], "A")
LANDSCAPE = td.tensor(np.ones((2, 3)), [td.Axis(name, 300, 20, "nm") for name in ("ex", "em")])
ROTATING = ["by_angle", "order_map", "order_track", "synchronous_average"]


def humming(x: td.Tensor) -> td.Tensor:
    hum = td.tone(25, 400, 2) + 0.1 * td.tone(50, 400, 2) + 0.05 * td.tone(131.3, 400, 2)
    return td.with_unit(td.max(x, "time") * hum, "Pa")


BY_NAME: dict[str, Callable[..., Any]] = {
    **{
        name: lambda x, y, name=name: getattr(td, name)(x, axes=MATRIX)
        for name in OPERATIONS
        if takes(name, "axes") and inputs_of(name) == 1 and "fft" not in name
    },
    **{
        name: lambda x, y, name=name: getattr(td, name)(x, SIDES, axes=MATRIX)
        for name in ["solve", "lstsq", "solve_triangular", "full_piv_lu_solve"]
    },
    **{
        name: lambda x, y, name=name: getattr(td, name)(
            td.calibrate(x, "probe", new_name="x"), axes=("x", "time")
        )
        for name in ["fft2", "ifft2", "rfft2", "irfft2"]
    },
    **{name: lambda x, y, name=name: getattr(td, name)(x, "time") for name in ["argmax", "argmin", "prod"]},
    **{
        name: lambda x, y, name=name: getattr(td, name)(humming(x))
        for name in ["distortion", "envelope_spectrum", "octaves", "sound_level", "tachometer"]
    },
    **{name: lambda x, y, name=name: getattr(td, name)(humming(x), 1500) for name in ROTATING},
    "bearing_faults": lambda x, y: td.bearing_faults(td.spectrum(x), 400, (8, 1, 4)),
    "butterworth": lambda x, y: td.butterworth(x, 10),
    "calibrate_sound": lambda x, y: td.calibrate_sound(td.with_unit(x, "Pa"), humming(y)),
    "confidence": lambda x, y: td.confidence(td.welch(x, nperseg=8)),
    "epochs": lambda x, y: td.epochs(x, [2.1, 2.2], 2, 5),
    "concatenate": lambda x, y: td.concatenate([x, y], "time"),
    "cp": lambda x, y: td.reconstruct(td.cp(x, 1, tol=0, max_iter=40)),
    "cp_sweep": lambda x, y: td.cp_sweep(x, [1], tol=0, max_iter=40),
    "diagnose": lambda x, y: td.diagnose(td.pca(x, 1, "time"), y),
    "dmd": lambda x, y: td.reconstruct(td.dmd(x, 1)),
    "drop": lambda x, y: x.drop(time=2.1),
    "fit": lambda x, y: td.fit(x, "linear", sigma=y),
    "ica": lambda x, y: td.reconstruct(td.ica(x, 2, "time")),
    "mask": lambda x, y: td.isfinite(td.mask(x, y > 3)),
    "mask_scatter": lambda x, y: td.isfinite(td.mask_scatter(td.outer(x, LANDSCAPE))),
    "nmf": lambda x, y: td.reconstruct(td.nmf(x, 1, "time", tol=0, max_iter=40)),
    "project": lambda x, y: td.project(td.pca(x, 2, "time"), y),
    "split_half": lambda x, y: td.split_half(x, 1, "time", tol=0, max_iter=40).congruence,
    "dot_general": lambda x, y: td.dot_general(x, y, (["time", "probe"],) * 2, (["channel"],) * 2),
    "dynamic_update_slice": lambda x, y: td.dynamic_update_slice(x, y.sel(time=slice(2, 2.1))),
    "evidence": lambda x, y: td.evidence(x, td.svd(y, axes=MATRIX), axes=MATRIX)[::2],
    "filter": lambda x, y: td.filter(x, 10, kind="elliptic"),
    "notch": lambda x, y: td.notch(x, 10),
    "flip": lambda x, y: td.flip(x, "time"),
    "gather": lambda x, y: td.gather(x, [2, 0], "channel"),
    "interp": lambda x, y: td.interp(x, y.sel(time=slice(2.1, 2.2))),
    "istft": lambda x, y: td.istft(td.transpose(td.stft(x))),
    "mode_product": lambda x, y: td.mode_product(x, SIDES, "channel"),
    "outer": lambda x, y: td.outer(x, td.tensor([1, 2], ["run"])),
    "pca": lambda x, y: td.pca(x, 1, "time"),
    "power": lambda x, y: td.power(x / y, y / x),
    "reconstruct": lambda x, y: td.reconstruct(td.pca(x, 2, "time")),
    "resample": lambda x, y: td.resample(x, fs=40),
    "scatter": lambda x, y: td.scatter(x, [2, 0], td.gather(y, [2, 0], "channel"), "channel"),
    "sel": lambda x, y: td.sel(x, {"time": slice(2.1, 2.2), "probe": "c"}),
    "stack": lambda x, y: td.stack([x, y], "run"),
    "tensordot": lambda x, y: td.tensordot(x, y.sel(probe="a"), (["time", "channel"],) * 2),
    "transpose": lambda x, y: td.transpose(x),
    "tucker": lambda x, y: td.reconstruct(td.tucker(x, 2, max_iter=0)),
    "where": lambda x, y: td.where(y > 3, x, y),
}


@pytest.mark.parametrize("name", [name for name in OPERATIONS if inputs_of(name) and name not in POSITIONAL])
def test_permuting_named_axes_changes_nothing_and_labels_survive(name: str) -> None:
    call = BY_NAME.get(name, lambda *inputs: getattr(td, name)(*inputs[: inputs_of(name)]))
    x, y = recording(1), recording(2)
    expected = parts_of(call(x, y))
    orders = list(itertools.permutations(range(3)))
    for first, second in zip(orders, np.random.default_rng(3).permutation(orders), strict=True):
        results = parts_of(call(td.transpose(x, first), td.transpose(y, second)))
        for result, wanted in zip(results, expected, strict=True):
            assert_same(result, wanted)
    for axis in (axis for part in expected for axis in part.axes if axis.name in MATRIX):
        assert axis.labels == (["c", "a"] if (name, axis.name) == ("gather", "channel") else LABELS)


# The law of commuting operands

COMMUTING: dict[str, Callable[..., Any]] = {
    **{name: getattr(td, name) for name in ["add", "multiply", "maximum", "minimum", "equal", "not_equal"]},
    "outer": td.outer,
    "where": lambda x, y: td.where(True, x, y) + td.where(False, x, y),
    "stack": lambda x, y: td.sum(td.stack([x, y], "run"), "run"),
    "concatenate": lambda x, y: td.sum(td.concatenate([x, y], "channel"), "channel"),
    "matmul": lambda x, y: (
        td.matmul(x.sel(channel="a"), y.sel(channel="b")) + td.matmul(x.sel(channel="b"), y.sel(channel="a"))
    ),
    "einsum": lambda x, y: td.einsum("ij,ij->j", x, y),
    "convolve": td.convolve,
    "coherence": td.coherence,
}


def operands() -> list[td.Tensor]:
    """Values of every kind along the same axes, and others that say less of their axes."""
    volts, amperes, plain = (recording(seed, unit).sel(probe="a") for seed, unit in enumerate(["V", "A", ""]))
    gain = volts / recording(4).sel(probe="b")
    unlabelled = td.tensor(amperes, [TIME, "channel"], attrs={"carrier": 5.0, "note": "this"})
    uncalibrated = td.tensor(volts, ["time", CHANNEL], attrs={"carrier": 5.0, "note": "that"})
    return [volts, amperes, plain, gain, gain**2, volts**2, plain**2, td.db(volts), unlabelled, uncalibrated]


def outcome(call: Callable[..., Any], *inputs: td.Tensor) -> Any:
    try:
        return call(*inputs)
    except td.InputError:
        return None


@pytest.mark.parametrize("name", COMMUTING)
def test_operands_commute_with_their_metadata(name: str) -> None:
    compared = 0
    for x, y in itertools.combinations(operands(), 2):
        if name == "outer":
            y = td.calibrate(td.calibrate(y, "time", new_name="lag"), "channel", new_name="probe")
        one, other = outcome(COMMUTING[name], x, y), outcome(COMMUTING[name], y, x)
        assert (one is None) == (other is None)
        if one is not None:
            assert_same(one, other)
            compared += 1
    assert compared >= 10


@pytest.mark.parametrize(("name", "mirror"), [("less", "greater"), ("less_equal", "greater_equal")])
def test_a_comparison_is_its_mirror_image(name: str, mirror: str) -> None:
    x, y = recording(1), td.transpose(recording(2).sel(probe="a"))
    assert_same(getattr(td, name)(x, y), getattr(td, mirror)(y, x))


# The law of labels

# These set no axis of one input against an axis of another.
UNPAIRED = {"epochs", "evidence", "gather", "interp", "kron", "outer", *ROTATING}
PAIRING: dict[str, Callable[..., Any]] = {
    **{name: BY_NAME[name] for name in ["concatenate", "dot_general", "dynamic_update_slice", "power"]},
    **{
        name: BY_NAME[name]
        for name in ["calibrate_sound", "diagnose", "fit", "mask", "project", "stack", "tensordot", "where"]
    },
    "einsum": lambda x, y: td.einsum("tcp,tcp->t", x, y),
    "khatri_rao": lambda x, y: td.khatri_rao(x[..., 0], y[..., 0]),
    "lu_solve": lambda x, y: td.lu_solve(*td.lu_factor(x)[:2], y),
    "mode_product": lambda x, y: td.mode_product(x, y[0, :, 0], "channel"),
    "reconstruct": lambda x, y: td.reconstruct([x[0, :, 0], x[..., 0], y[..., 1]]),
    "scatter": lambda x, y: td.scatter(x, [0, 1], y[:2]),
}


@pytest.mark.parametrize(
    "name", [name for name in OPERATIONS if name in PAIRING or (inputs_of(name) > 1 and name not in UNPAIRED)]
)
def test_channels_in_another_order_are_never_paired_by_position(name: str) -> None:
    call = PAIRING.get(name, getattr(td, name))
    x, y = recording(1), recording(2)
    call(x, y)
    with pytest.raises(td.InputError, match="different labels"):
        call(x, td.gather(y, [1, 0, 2, 3], "channel"))


# The law of inverses

TRANSFORMS = [name for name in OPERATIONS if "i" + name in OPERATIONS]
BETWEEN: list[Callable[[td.Tensor], td.Tensor]] = [
    lambda x: x,
    lambda x: (3 * x - x) / 2,
    lambda x: td.tensor(np.ones(x.shape), list(x.axes)) * x,
    lambda x: abs(x) * td.exp(1j * td.angle(x)),
    lambda x: td.transpose(x),
    lambda x: td.tensor(x, [td.Axis.from_dict(each.to_dict()) for each in x.axes]),
]


def assert_restored(result: td.Tensor, x: td.Tensor) -> None:
    result = td.transpose(result, [axis.name for axis in x.axes])
    assert (result.axes, result.unit) == (x.axes, x.unit)
    assert_equal_to_rounding(result, np.asarray(x), 2000)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_an_inverse_restores_values_axes_and_unit(name: str) -> None:
    generator = np.random.default_rng(list(name.encode()))
    choices = {
        "norm": [None, "backward", "ortho", "forward", "none"],
        "centered": [None, False, True],
        "scaling": ["spectrum", "density"],
        "window": ["hann", "hamming"],
    }
    forward, inverse = getattr(td, name), getattr(td, "i" + name)
    for trial in range(40):
        shape = (*generator.integers(17, 24, 2), 4)
        axes = [TIME, td.Axis("x", start=-1, step=0.25, unit="mm"), CHANNEL]
        x = td.tensor(generator.standard_normal(shape), axes, "V")
        settings = {
            key: each[generator.integers(len(each))] for key, each in choices.items() if takes(name, key)
        }
        transformed = BETWEEN[trial % len(BETWEEN)](forward(x, **settings))
        if takes(name, "norm"):
            moved = [axis.name for axis in transformed.axes if axis.name.startswith("frequency")]
            transformed = [td.fftshift, td.ifftshift, td.flip, lambda x, _: x][trial % 4](transformed, moved)
        assert_restored(inverse(transformed), x)
        if takes(name, "centered"):
            assert_restored(forward(inverse(x, **settings)), x)


ROUND_TRIPS: dict[str, Callable[[td.Tensor], td.Tensor]] = {
    **{
        name: lambda x, name=name: getattr(td, name)(getattr(td, name)(x))
        for name in ["conj", "flip", "inv", "negative", "pinv", "transpose"]
    },
    "concatenate": lambda x: td.concatenate([x[:, :1], x[:, 1:]], "channel"),
    "diagonal": lambda x: td.diagonal(td.diag_embed(x)),
    "divide": lambda x: x * recording(2, "A") / recording(2, "A"),
    "gather": lambda x: td.gather(td.gather(x, [1, 2, 3, 0], "probe"), [3, 0, 1, 2], "probe"),
    "pad": lambda x: td.pad(td.pad(x, (2, 1)), (-2, -1)),
    "pca": lambda x: td.reconstruct(td.pca(x)),
    "solve": lambda x: recording(2, "A") @ td.solve(recording(2, "A"), x),
    "sqrt": lambda x: td.sqrt(x) ** 2,
    "subtract": lambda x: x + recording(2) - recording(2),
    "tensor_train": lambda x: td.reconstruct(td.tensor_train(x)),
    "tucker": lambda x: td.reconstruct(td.tucker(x, x.shape, max_iter=0)),
}


@pytest.mark.parametrize("name", ROUND_TRIPS)
def test_there_and_back(name: str) -> None:
    x = recording(1)
    if name == "solve":
        x = td.calibrate(x, "probe", new_name="load")
    assert_restored(ROUND_TRIPS[name](x), x)
