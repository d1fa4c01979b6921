"""A Python function for each operation in the engine's registry."""

import math
from collections.abc import Callable
from functools import cache
from inspect import Parameter, Signature
from typing import Any

from . import _native
from ._described import Described
from ._errors import InputError, warn
from ._plain_call import plain_sorter, ready, waiting_call
from ._results import packaged, parts_of
from ._step import Step
from ._tensor import Tensor, borrowed, take_inputs
from ._values import plain, text
from ._waiting import Waiting, compute_waiting, queue
from ._workspace import Workspace


class Inferred(Described):
    """What an operation would return. Of a Python function or a plugin, nothing is known beforehand."""

    def __init__(self, description: _native.Description, arguments: dict[str, Any], cost: float) -> None:
        self._known = description
        self.arguments = arguments  # All of them, with what each automatic one came to.
        self.cost = cost  # Floating-point operations for the whole call.

    @property
    def _description(self) -> _native.Description:
        return self._known

    @property
    def shape(self) -> Any:
        """With None for an extent that depends on the data."""
        return None if self._known.is_opaque else tuple(None if each < 0 else each for each in super().shape)

    @property
    def ndim(self) -> Any:
        return None if self._known.is_opaque else super().ndim

    @property
    def dtype(self) -> Any:
        return None if self._known.is_opaque else super().dtype

    @property
    def axes(self) -> Any:
        return None if self._known.is_opaque else super().axes

    def __repr__(self) -> str:
        return f"<Inferred {self._summary()}>"


@cache
def _signature(name: str) -> Signature:
    operation = _native.operation(name)
    either = Parameter.POSITIONAL_OR_KEYWORD
    inputs = [Parameter(each, either) for each in operation.inputs if each not in operation.optional_inputs]
    parameters = [Parameter(each.name, either, default=each.default) for each in operation.parameters]
    for each, (place, _) in operation.optional_inputs.items():
        parameters.insert(place, Parameter(each, either, default=None))
    if operation.arity == "model and data":  # Without it, the data end the list of the model's parts.
        inputs.append(Parameter("x", either, default=None))
    if operation.arity == "spread":
        inputs = [Parameter(parameters.pop(0).name, either), inputs[0].replace(kind=Parameter.VAR_POSITIONAL)]
    return Signature(
        [
            *inputs,
            *parameters,
            *(
                Parameter(each, Parameter.KEYWORD_ONLY, default=None)
                for each in ("device", "name", "workspace")
            ),
        ]
    )


def _documentation(operation: _native.Operation) -> str:
    lines = [operation.description, ""]
    for each in operation.parameters:
        choices = f" Values: {', '.join(map(repr, each.choices))}." if each.choices else ""
        lines.append(f"{each.name}: {each.description}{choices}")
    lines += [
        "device: Where to compute. By default, where the inputs are.",
        "name: The name of the new step, if the inputs are steps.",
        "workspace: Where to add a step, if no input is one.",
    ]
    return "\n".join(lines)


class _Call:
    """The arguments of one call, sorted by what they are for."""

    def __init__(
        self, operation: _native.Operation, positional: tuple[Any, ...], named: dict[str, Any]
    ) -> None:
        known: dict[str, Any] = {}
        if (
            operation.arity == "data and model"
            and len(positional) == 2
            and not isinstance(positional[1], str)
        ):
            parts, known = parts_of(positional[1])
            positional = ([positional[0], *parts],)
        try:
            given = _signature(operation.name).bind(*positional, **named).arguments
        except TypeError as error:
            raise TypeError(f"{operation.name}: {error}") from None
        given = dict.fromkeys(operation.optional_inputs) | given
        self.inputs = list(take_inputs(operation, given).values())
        if operation.arity.startswith("model"):
            self.inputs, known = parts_of(self.inputs[0])
            self.inputs += [] if (data := given.pop("x", None)) is None else [data]
        elif operation.arity != "fixed" and self.inputs:
            if not isinstance(self.inputs[0], list | tuple):
                raise InputError("expected a list of tensors")
            self.inputs = list(self.inputs[0])
        self.device = text("device", given.pop("device", None))
        self.name = text("name", given.pop("name", None))
        owners = [each._workspace for each in self.inputs if isinstance(each, Step)]
        self.workspace: Workspace | None = given.pop("workspace", None) or next(iter(owners), None)
        self.arguments = plain(known | given)


@cache
def function_for(name: str) -> Callable[..., Any]:
    operation = _native.operation(name)
    sort_plain = plain_sorter(operation)
    is_pointwise = operation.pointwise

    def function(*positional: Any, **named: Any) -> Any:
        if plain_call := sort_plain(positional, named):
            inputs, arguments = plain_call
            if is_pointwise and (waiting := waiting_call(operation, inputs, arguments)):
                return Tensor(waiting)
            if queue.entries or Waiting in map(type, inputs):
                inputs = ready(operation, inputs)
            results, warnings = operation.run(inputs, arguments, "")
            if warnings:
                warn(warnings)
            return (
                Tensor(results[0])
                if len(results) == 1
                else packaged(operation, [*map(Tensor, results)], named)
            )
        compute_waiting()
        call = _Call(operation, positional, named)
        if call.workspace is not None:
            sources = call.workspace._sources(call.inputs)
            engine = call.workspace._engine
            return call.workspace._step(
                engine.apply(call.name, operation, sources, call.arguments, call.device)
            )
        if call.name:
            raise InputError(f"{name}: name= is for steps, and no input is one")
        results, warnings = operation.run(
            [borrowed(each) for each in call.inputs], call.arguments, call.device
        )
        warn(warnings)
        return packaged(operation, [Tensor(result) for result in results], call.arguments)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "tensordesk"
    function.__doc__ = _documentation(operation)
    vars(function)["__signature__"] = _signature(name)
    return function


def forget_functions() -> None:
    """For when an operation has been defined anew."""
    _signature.cache_clear()
    function_for.cache_clear()


def infer(op: str | Callable[..., Any], /, *positional: Any, **named: Any) -> Any:
    """The shape, type, axes, unit and resolved `arguments` that a call of `op` would have, or its error."""
    operation = _native.operation(op if isinstance(op, str) else op.__name__)
    call = _Call(operation, positional, named)
    inputs = [
        each._description if isinstance(each, Described) else borrowed(each).description
        for each in call.inputs
    ]
    outputs, arguments, cost = operation.infer(inputs, call.arguments, call.device)
    if cost is None:
        sizes = [math.prod(each.shape) for each in outputs if min(each.shape, default=0) >= 0]
        cost = 0.0 if operation.returns_views else float(sum(sizes))
    return packaged(operation, [Inferred(each, arguments, cost) for each in outputs], arguments)


def operations() -> list[str]:
    return [operation.name for operation in _native.operations()]


def devices() -> list[str]:
    """The names of the devices that can be used, "cpu" first."""
    return _native.devices()


def plan_cache_stats() -> dict[str, int]:
    """The cache's entries and bytes, and its hits and misses since it was last cleared."""
    return _native.plan_cache_stats()


def clear_plan_cache() -> None:
    _native.clear_plan_cache()
