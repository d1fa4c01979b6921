import operator

import numpy as np
import pytest

import tensordesk as td
from helpers import FRACTIONAL_TYPES, random_view, widened

TYPES = [*FRACTIONAL_TYPES, np.int32, np.int64]
ORDERED = ["maximum", "minimum", "less", "less_equal", "greater", "greater_equal"]
EXACT = ["abs", "negative", "sign", "conj", "real", "imag", "isfinite"]
FUNCTIONS = ["exp", "expm1", "log", "log1p", "log10", "sin", "cos", "tanh", "sqrt", "rsqrt", "angle"]
REFERENCES = {"rsqrt": lambda x: 1 / np.sqrt(x), "sign": lambda x: x / np.where(x == 0, 1, abs(x))}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_each_close(actual, expected):
    tolerance = 16 * np.finfo(actual.dtype).eps if actual.dtype.kind in "fc" else 0
    np.testing.assert_allclose(np.asarray(actual) * 1, expected * 1, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", EXACT + FUNCTIONS)
def test_functions(name, dtype):
    for shape in [(), (0, 3), (3, 200, 70)]:
        array = random_view(np.random.default_rng(1), shape, dtype)
        result = getattr(td, name)(array)
        reference = REFERENCES.get(name) or getattr(np, name)
        assert result.dtype == (array.dtype if name == "sign" else reference(array.ravel()).dtype)
        assert_each_close(result, reference(widened(array)))


def test_complex_functions_keep_their_accuracy_near_zero():
    tiny = 1e-20 + 2e-20j
    assert [complex(td.expm1(tiny)), complex(td.log1p(tiny))] == pytest.approx([tiny] * 2, rel=1e-15, abs=0)


@pytest.mark.parametrize(
    "name", ["add", "subtract", "multiply", "divide", "power", "equal", "not_equal", *ORDERED]
)
def test_pairs_broadcast_and_promote_as_in_numpy(name):
    generator = np.random.default_rng(2)
    for first in TYPES:
        for second in TYPES:
            x, y = random_view(generator, (4, 1, 9), first), random_view(generator, (5, 9), second)
            if name == "power":
                x, y = x + first(3), (y / 4).astype(second)
            if name in ORDERED and np.iscomplexobj(x + y):
                with pytest.raises(td.InputError, match="no order"):
                    getattr(td, name)(x, y)
                continue
            result, expected = getattr(td, name)(x, y), getattr(np, name)(x, y)
            if name in ("multiply", "power") and expected.dtype == np.int32:
                expected = getattr(np, name)(x, y, dtype=np.int64)
            assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
            assert_each_close(result, expected)


def test_python_numbers_take_the_tensors_precision():
    single, whole = td.tensor(np.float32([1, 2])), td.tensor(np.int32([1, 2]))
    results = [
        single * 0.1,
        2 - single,
        single * 1j,
        single * np.float64(2),
        whole + 1,
        whole * 0.5,
        whole**-1,
    ]
    assert [each.dtype for each in results] == ["f4", "f4", "c8", "f8", "i4", "f8", "f8"]
    assert np.asarray(whole + 2**40).tolist() == [2**40 + 1, 2**40 + 2]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "lt", "le", "gt", "ge", "eq", "ne"])
def test_operators_on_tensors_and_steps(name):
    apply, array = getattr(operator, name), np.array([1.0, 2, 4])
    for wrap in (td.tensor, td.Workspace().add):
        x = wrap(array)
        for other in (2, array[::-1]):
            for result, expected in [
                (apply(x, other), apply(array, other)),
                (apply(other, x), apply(other, array)),
            ]:
                assert type(result) is type(x)
                np.testing.assert_array_equal(np.asarray(result), expected)


def test_a_number_is_a_parameter_of_its_step():
    ws = td.Workspace()
    x = ws.add([1.0, 2.0], name="x")
    difference = 10 - x
    assert (len(ws.steps), difference.params) == (2, {"x": 10})
    assert np.asarray(difference.set(x=x, y=1j)).tolist() == [1 - 1j, 2 - 1j]
    names = {}
    exec(ws.script(), names)
    assert np.asarray(names["difference"]).tolist() == [1 - 1j, 2 - 1j]
    ws.undo()
    assert np.asarray(difference).tolist() == [9, 8]


def test_where_clip_and_nan():
    x = td.tensor([np.nan, -2, 0.5, 3], unit="V")
    np.testing.assert_array_equal(np.asarray(td.where(x > 0, x, 0)), [0, 0, 0.5, 3])
    np.testing.assert_array_equal(np.asarray(td.clip(x, -1, 1)), [np.nan, -1, 0.5, 1])
    np.testing.assert_array_equal(np.asarray(td.maximum(0, x)), [np.nan, 0, 0.5, 3])
    assert np.asarray(td.clip([1, 5], max=2.5)).tolist() == [1, 2.5]


def test_axes_align_by_name():
    array = np.arange(6.0).reshape(2, 3)
    x = td.tensor(array, ["run", td.Axis("time", step=2, unit="s")])
    np.testing.assert_array_equal(np.asarray(x - td.tensor([1, 2], ["run"])), array - [[1], [2]])
    np.testing.assert_array_equal(np.asarray(x * td.tensor(array.T, ["time", "run"])), array**2)
    with pytest.raises(td.InputError, match='different coordinates on axis "time"'):
        x[:, 1:] - x[:, :-1]
    with pytest.raises(td.InputError, match="2×3 and 2 do not broadcast"):
        x + np.ones(2)


def test_units_and_the_kind_follow():
    volts, amperes = td.tensor([10.0], unit="V"), td.tensor([2.0], unit="A")
    assert [(volts * amperes).unit, (1 / volts).unit, (volts + 1).unit] == ["V·A", "1/V", "V"]
    density = td.tensor([100.0], unit="V²/Hz")
    assert (td.sqrt(density).unit, (td.sqrt(density) ** 2).unit) == ("V/√Hz", "V²/Hz")
    bare = td.tensor([10.0])
    for same in [volts, volts * volts, bare**2, 1 * bare**2, td.sqrt(bare**2), density, td.sqrt(density)]:
        assert float(td.db(same)[0]) == pytest.approx(20)
    assert float(td.db(td.tensor(100.0, unit="W"))) == pytest.approx(20)
    for call, message in [
        (lambda: volts + amperes, '"A" and "V" differ'),
        (lambda: volts**amperes, "one real number"),
        (lambda: td.sin(td.tensor([90], unit="deg")), "radians"),
        (lambda: td.power([2], [-1]), "negative power"),
    ]:
        with pytest.raises(td.InputError, match=message):
            call()
