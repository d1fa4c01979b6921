"""Results that have several parts."""

from collections import namedtuple
from collections.abc import Sequence
from functools import cache
from typing import Any

from . import _native
from ._errors import InputError


class PerAxis(tuple[Any, ...]):
    """A factor or core for each axis of the input, by its position or its name."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        # The input's axis is the first of a factor, and the middle one of a core.
        names = [each.axes[each.ndim - 2].name for each in self]
        if key not in names:
            raise InputError(f"no axis {key!r}; choose from {names}")
        return self[names.index(key)]


class Record:
    """A fitted model. It is no tuple, so that it can gain fields."""

    def __init__(self, operation: _native.Operation, values: Sequence[Any]) -> None:
        self._operation = operation
        vars(self).update(zip(fields_of(operation), values, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_record, (
            self._operation.name,
            [vars(self)[name] for name in fields_of(self._operation)],
        )

    def __repr__(self) -> str:
        return f"<{self._operation.name} model: {', '.join(fields_of(self._operation))}>"


def _unpickled_record(name: str, values: Sequence[Any]) -> Record:
    return Record(_native.operation(name), values)


def _unpickled_tuple(name: str, fields: tuple[str, ...], values: Sequence[Any]) -> Any:
    return _tuple_type(name, fields)(*values)


def result_name(operation: str) -> str:
    return operation.title().replace("_", "") + "Result"


def fields_of(operation: _native.Operation) -> list[str]:
    return operation.outputs + ([operation.output_per_axis] if operation.output_per_axis else [])


@cache
def _tuple_type(name: str, fields: tuple[str, ...]) -> Any:
    def reduce(result: tuple[Any, ...]) -> tuple[Any, ...]:
        return _unpickled_tuple, (name, fields, tuple(result))

    title = result_name(name)
    return type(
        title, (namedtuple(title, fields),), {"_operation_name": name, "__slots__": (), "__reduce__": reduce}
    )


def packaged(operation: _native.Operation | None, outputs: Sequence[Any]) -> Any:
    """The one output, a named tuple of several, or the record of a model."""
    if operation is None or len(outputs) == 1:
        return outputs[0]
    if not operation.model_outputs:
        return _tuple_type(operation.name, tuple(operation.outputs))(*outputs)
    fixed = len(operation.outputs)
    return Record(operation, [*outputs[:fixed], *([PerAxis(outputs[fixed:])] if outputs[fixed:] else [])])


def spelled_out(inputs: Any) -> list[Any]:
    """A list of inputs, or the parts of a model or of its step."""
    operation = getattr(inputs, "_operation", None)
    if operation and operation.model_outputs and getattr(inputs, "_index", None) is None:
        parts = [getattr(inputs, name) for name in operation.model_outputs]
        return [each for part in parts for each in (part if isinstance(part, PerAxis) else [part])]
    if not isinstance(inputs, list | tuple):
        raise InputError("expected a list of tensors, or a model")
    return list(inputs)
