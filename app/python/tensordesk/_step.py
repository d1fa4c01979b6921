"""Steps: recipes in a workspace, computed on worker threads."""

from collections.abc import Iterator
from sys import maxsize
from typing import TYPE_CHECKING, Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._described import Operand
from ._errors import InputError, warn
from ._results import PerAxis, fields_of, packaged
from ._tensor import Tensor, take_inputs
from ._values import plain, text

if TYPE_CHECKING:
    from ._workspace import Workspace


class DeviceTrial(NamedTuple):
    """A step on one device. Times are in seconds, and differences are the largest from the CPU's result."""

    device: str
    refusal: str  # Why it cannot run there, or "". The numbers are then NaN.
    upload: float
    compute: float
    download: float
    difference: float
    relative_difference: float


class Step(Operand):
    """A result that follows its recipe. Several outputs are attributes, such as `svd.S`."""

    def __init__(self, workspace: "Workspace", identity: int, output: int | None = None) -> None:
        self._workspace = workspace
        self._engine = workspace._engine
        self._id = identity
        self._index = output
        self._operation: _native.Operation | None = None

    @property
    def _outputs(self) -> list[str]:
        """The names of the outputs, if this stands for several."""
        names = fields_of(self._operation) if self._operation and self._index is None else []
        return names if len(names) > 1 else []

    @property
    def _output(self) -> tuple[int, int]:
        if self._outputs:
            choices = ", ".join(f"{self.name}.{output}" for output in self._outputs)
            raise InputError(f"{self.name} has several outputs; choose one of {choices}")
        return (self._id, self._index or 0)

    @property
    def _arrangement(self) -> Any:
        model = self._operation.model if self._operation else None
        return self.params.get(model.arrangement) if model else None

    @property
    def _description(self) -> _native.Description:
        return self._engine.describe(self._output)

    @property
    def name(self) -> str:
        return self._engine.name(self._id) if self._index is None else self._engine.output_name(self._output)

    @property
    def params(self) -> dict[str, Any]:
        return self._engine.parameters(self._id)

    def set(self, **changes: Any) -> Self:
        """Change parameters, inputs, `path`, `device` or `name`. What depends on the step is recomputed."""
        device = text("device", changes.pop("device")) if "device" in changes else None
        name = text("name", changes.pop("name")) if "name" in changes else None
        inputs = take_inputs(self._operation, changes)
        arguments = plain(changes)
        listed = bool(inputs and self._operation and self._operation.arity != "fixed")
        sources = self._workspace._sources(list(inputs.popitem()[1] if listed else inputs.values()))
        self._engine.edit(self._id, arguments, sources, list(inputs), device, name)
        return self

    @property
    def value(self) -> Any:
        """The tensor, or a named tuple of them. It waits for the step, and raises its error."""
        results = self._engine.wait(self._id)
        warn(self.warnings)
        return self._packaged(results)

    @property
    def partial(self) -> Any:
        """The latest estimate of a running step, or None."""
        results = self._engine.partial(self._id)
        return None if results is None else self._packaged(results)

    def _packaged(self, results: list[_native.Tensor]) -> Any:
        tensors = [Tensor(result) for result in results]
        return (
            packaged(self._operation, tensors, self.params) if self._index is None else tensors[self._index]
        )

    @property
    def state(self) -> str:
        """One of "waiting", "running", "done", "failed" and "cancelled"."""
        return self._engine.status(self._id)[0]

    @property
    def progress(self) -> float:
        return self._engine.status(self._id)[1]

    @property
    def elapsed(self) -> float:
        """Seconds spent computing."""
        return self._engine.status(self._id)[2]

    @property
    def warnings(self) -> list[str]:
        return self._engine.status(self._id)[3]

    def cancel(self) -> None:
        """End the step if it is unfinished, and so all that waits for it."""
        self._engine.cancel(self._id)

    def restart(self) -> None:
        """Run a cancelled or failed step again. `hold` and `trigger` forget what they have kept."""
        self._engine.restart(self._id)

    def freeze(self, name: str | None = None) -> "Step":
        """A step that keeps, as an array, what this one gives now."""
        return self._workspace._step(self._engine.freeze(self._output, text("name", name)))

    def compare_devices(self) -> list[DeviceTrial]:
        """Run the step on each device, the CPU first, without changing it."""
        return [
            DeviceTrial(device, refusal, *([np.nan] * len(numbers) if refusal else numbers))
            for device, refusal, *numbers in self._engine.compare_devices(self._id)
        ]

    def __getattribute__(self, name: str) -> Any:
        # An output, such as the mean of `measure`, comes before the method of that name.
        if name in vars(Operand) and not name.startswith("_") and name in self._outputs:
            raise AttributeError(name)
        return super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._outputs:
            raise AttributeError(f"a step has no {name!r}")
        first = self._outputs.index(name)
        if not self._operation or name != self._operation.output_per_axis:
            return self._workspace._step(self._id, first)
        indices = range(first, self._engine.output_count(self._id))
        return PerAxis(self._workspace._step(self._id, index) for index in indices)

    def __iter__(self) -> Iterator[Self]:
        return (
            (getattr(self, name) for name in self._outputs[: len(self)])
            if self._outputs
            else super().__iter__()
        )

    def __len__(self) -> int:
        unpacked = self._operation.unpacked if self._operation else None
        return (unpacked or len(self._outputs)) if self._outputs else super().__len__()

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(evaluated(self))

    def __float__(self) -> float:
        return float(evaluated(self))

    def __complex__(self) -> complex:
        return complex(evaluated(self))

    def __format__(self, specification: str) -> str:
        return format(evaluated(self), specification) if specification else repr(self)

    def __contains__(self, item: Any) -> bool:
        return evaluated(item) in evaluated(self)

    __hash__ = object.__hash__

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = np.asarray(evaluated(self), dtype)
        return array.copy() if copy else array

    def __repr__(self) -> str:
        try:
            return f"<Step {self.name}, {self.state}: {', '.join(self._outputs) or self._summary()}>"
        except InputError as error:
            return f"<Step: {error}>"


class StepList(list[Step]):
    """Finds a step by its identity. A plain list would ask `==`, which is an operation on their values."""

    def __contains__(self, step: object) -> bool:
        return any(each is step for each in self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list) and [*map(id, self)] == [*map(id, other)]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def count(self, step: Step) -> int:
        return sum(each is step for each in self)

    def index(self, step: Step, start: SupportsIndex = 0, stop: SupportsIndex = maxsize) -> int:
        return [*map(id, self)].index(id(step), start, stop)

    def remove(self, step: Step) -> None:
        del self[self.index(step)]


def evaluated(value: Any) -> Any:
    """The tensor of a step with one output. Anything else is returned as it is."""
    if not isinstance(value, Step):
        return value
    _ = value._output
    return value.value
