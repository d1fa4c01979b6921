"""Results that have several parts."""

from collections import namedtuple
from collections.abc import Mapping, Sequence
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
    """A model or a fit. It is no tuple, so that it can gain fields."""

    def __init__(self, operation: _native.Operation, values: Sequence[Any], arrangement: Any = None) -> None:
        self._operation, self._arrangement = operation, arrangement
        vars(self).update(zip(fields_of(operation), values, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_record, (
            self._operation.name,
            [vars(self)[name] for name in fields_of(self._operation)],
            self._arrangement,
        )

    def __repr__(self) -> str:
        kind = "model" if self._operation.model else "result"
        return f"<{self._operation.name} {kind}: {', '.join(fields_of(self._operation))}>"


def _unpickled_record(name: str, values: Sequence[Any], arrangement: Any = None) -> Record:
    return Record(_native.operation(name), values, arrangement)


def _unpickled_tuple(name: str, fields: tuple[str, ...], values: Sequence[Any]) -> Any:
    return _tuple_type(name, fields)(*values)


def result_name(operation: str) -> str:
    return operation.title().replace("_", "") + "Result"


def fields_of(operation: _native.Operation) -> list[str]:
    return operation.outputs + ([operation.output_per_axis] if operation.output_per_axis else [])


@cache
def _tuple_type(name: str, fields: tuple[str, ...]) -> Any:
    def reduce(result: tuple[Any, ...]) -> tuple[Any, ...]:
        return _unpickled_tuple, (name, fields, tuple(result)), vars(result)

    title = result_name(name)
    members = {"_operation": property(lambda _: _native.operation(name)), "__reduce__": reduce}
    return type(title, (namedtuple(title, fields),), members)


def packaged(
    operation: _native.Operation | None, outputs: Sequence[Any], arguments: Mapping[str, Any]
) -> Any:
    """The one output, a named tuple of several, or the record of a model."""
    if operation is None or len(outputs) == 1:
        return outputs[0]
    model = operation.model
    arrangement = arguments.get(model.arrangement) if model else None
    if operation.unpacked == 0:
        fixed = len(operation.outputs)
        per_axis = [PerAxis(outputs[fixed:])] if outputs[fixed:] else []
        return Record(operation, [*outputs[:fixed], *per_axis], arrangement)
    count = operation.unpacked or len(outputs)
    result = _tuple_type(operation.name, tuple(operation.outputs[:count]))(*outputs[:count])
    vars(result).update(zip(operation.outputs[count:], outputs[count:], strict=True))
    if arrangement is not None:
        result._arrangement = arrangement
    return result


def maker_of(result: Any) -> _native.Operation | None:
    """The operation of which this is the whole result or step."""
    return getattr(result, "_operation", None) if getattr(result, "_index", None) is None else None


def outputs_of(result: Any, names: Sequence[str] | None = None) -> dict[str, Any]:
    """Those of a result or a step that has several, or the named ones, by the keys that files give them."""
    found: dict[str, Any] = {}
    for name in fields_of(result._operation) if names is None else names:
        part = getattr(result, name)
        found |= (
            {f"{name}/{index}": each for index, each in enumerate(part)}
            if isinstance(part, PerAxis)
            else {name: part}
        )
    return found


def has_several_outputs(result: Any) -> bool:
    operation = maker_of(result)
    return operation is not None and len(fields_of(operation)) > 1


def parts_of(model: Any) -> tuple[list[Any], dict[str, Any]]:
    """The parts of a model or of its step, and the arguments that say what made them."""
    operation = maker_of(model)
    if operation and operation.model:
        parts = (
            list(outputs_of(model, operation.model.parts).values()) if has_several_outputs(model) else [model]
        )
        return parts, {"of": operation.name, "axes": getattr(model, "_arrangement", None)}
    if isinstance(model, list | tuple):
        return list(model), {}
    # A tensor does not know what made it, and only one factorization has a single part.
    maker = next(each for each in _native.operations() if each.model and len(fields_of(each)) == 1)
    return [model], {"of": maker.name}
