"""The type stub or the reference, from the registry: `python -m tensordesk._generate OUT.pyi|OUT.md`."""

import sys
from inspect import Parameter
from pathlib import Path

import tensordesk

from . import _native
from ._operations import _signature, function_for
from ._results import fields_of, result_name

_ANNOTATIONS = {
    "boolean": "bool",
    "integer": "int",
    "real": "float",
    "text": "str",
    "path": "str",
    "axis": "int | str",
    "axes": "int | str | Sequence[int | str]",
    "integers": "int | Sequence[int]",
    "reals": "float | Sequence[float]",
    "texts": "str | Sequence[str]",
    "map": "Mapping[str, Any]",
}

_STUB_OPENING = """\
# mypy: disable-error-code="overload-overlap, overload-cannot-match"
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, overload

from numpy.typing import ArrayLike

from ._results import PerAxis, Record
"""


_REFERENCE_OPENING = """\
# Reference

Every operation also takes `device=`, and on steps `name=` and `workspace=`.
A parameter with a dimension [takes text](units.md#amounts) such as `"12 kHz"`.
[Conventions](conventions.md) has the scalings, signs and axes.
This page is generated from the operations' declarations by `installer/manual.sh`.
"""


def _annotation(parameter: _native.Parameter) -> str:
    if parameter.type == "choice" and parameter.name != "dtype":
        return f"Literal[{', '.join(map(repr, parameter.choices))}] | None"
    if parameter.type not in _ANNOTATIONS or (parameter.quantity and parameter.type.endswith("s")):
        return "Any"
    one = _ANNOTATIONS[parameter.type] + (" | str" if parameter.quantity else "")
    several = _ANNOTATIONS["axes"] if parameter.type == "boolean" else f"Sequence[{one}]"
    return f"{one} | {several} | None" if parameter.several else f"{one} | None"


def _result_class(operation: _native.Operation) -> str:
    count = operation.unpacked or len(operation.outputs)
    fields = [f"    {name}: Tensor" for name in operation.outputs[:count]]
    fields += [f"    @property\n    def {name}(self) -> Tensor: ..." for name in operation.outputs[count:]]
    if operation.output_per_axis:
        fields.append(f"    {operation.output_per_axis}: PerAxis")
    base = "Record" if operation.unpacked == 0 else "NamedTuple"
    return "\n".join([f"class {result_name(operation.name)}({base}):", *fields])


def _overload(operation: _native.Operation, inputs: list[str], result: str, workspace: str) -> str:
    """With these annotations for its inputs."""
    declared = {each.name: _annotation(each) for each in operation.parameters}
    for name, annotation in zip(operation.inputs, inputs, strict=True):
        declared[name] = {"list": f"Sequence[{annotation}]", "model": "Any"}.get(operation.arity, annotation)
    declared |= dict.fromkeys(operation.optional_inputs, "Any")
    words, starred = [], False
    for each in _signature(operation.name).parameters.values():
        if each.kind is Parameter.KEYWORD_ONLY and not starred:
            words.append("*")
        starred |= each.kind in (Parameter.KEYWORD_ONLY, Parameter.VAR_POSITIONAL)
        default = "" if each.default is each.empty else " = ..."
        star = "*" if each.kind is Parameter.VAR_POSITIONAL else ""
        spelled = f"{star}{each.name}: {declared.get(each.name, 'str | None')}{default}"
        words.append(workspace if each.name == "workspace" else spelled)
    documentation = function_for(operation.name).__doc__
    return f"@overload\ndef {operation.name}({', '.join(words)}) -> {result}:\n    {documentation!r}"


def _overloads(operation: _native.Operation) -> list[str]:
    calls = {
        "data and model": "a: Any, factors: Any",
        "model and data": "model: Any, x: Any, axis: Any = ...",
    }
    if operation.arity in calls:  # Its call is not that of its declaration.
        call = f"{operation.name}({calls[operation.arity]}, **options: Any)"
        return [f"def {call} -> Any:\n    {operation.description!r}"]
    count = len(operation.inputs)
    anything, optional = "ArrayLike | Tensor | Step", "workspace: Workspace | None = ..."
    result = result_name(operation.name) if len(operation.outputs) > 1 else "Tensor"
    # A step passes for an array, so the calls that have one come first.
    return [
        *(
            _overload(
                operation, ["Step" if index == step else anything for index in range(count)], "Step", optional
            )
            for step in range(count - len(operation.optional_inputs))
        ),
        _overload(operation, [anything] * count, "Step", "workspace: Workspace"),
        _overload(
            operation,
            ["Any" if operation.axis_inputs else "ArrayLike | Tensor"] * count,
            result,
            "workspace: None = ...",
        ),
    ]


def stub() -> str:
    """The package's own imports, and then each operation."""
    source = Path(tensordesk.__file__).read_text()
    parts = [_STUB_OPENING, source[source.index("from . import") : source.index("def __getattr__")]]
    for operation in _native.operations():
        parts += [_result_class(operation)] * (len(operation.outputs) > 1) + _overloads(operation)
    return "\n".join(parts) + "\n"


def _cell(text: str) -> str:
    return text.replace("|", "\\|").replace("*", "\\*")


def _entry(operation: _native.Operation) -> list[str]:
    call = [
        each
        for each in _signature(operation.name).parameters.values()
        if each.name not in ("device", "name", "workspace")
    ]
    lines = [
        f"### {operation.name}",
        "",
        f"`td.{operation.name}({', '.join(map(str, call))})`",
        "",
        _cell(operation.description),
    ]
    if len(fields_of(operation)) > 1:
        lines[-1] += f" Gives {', '.join(f'`{name}`' for name in fields_of(operation))}."
    if operation.host_only:
        lines[-1] += " On the CPU only."
    if operation.streams:
        lines[-1] += " Lazy on lazy input."
    if operation.other_names:
        lines[-1] += f" Also called {', '.join(operation.other_names)}."
    if operation.parameters:
        lines += ["", "| Parameter | Meaning |", "|---|---|"]
    for each in operation.parameters:
        listed = ", ".join(f"`{choice!r}`" for choice in each.choices)
        choices = f" {'One of' if each.type == 'choice' else 'Such as'} {listed}." if listed else ""
        limits = f" From {each.minimum} to {each.maximum}." if each.maximum < sys.maxsize else ""
        lines.append(f"| `{each.name}` | {_cell(each.description)}{choices}{limits} |")
    return [*lines, ""]


def reference() -> str:
    menus: dict[str, list[_native.Operation]] = {}
    for operation in _native.operations():
        menus.setdefault(operation.menu.replace("/", " → ") or "In Python only", []).append(operation)
    lines = [_REFERENCE_OPENING, "| Menu | Operations |", "|---|---|"]
    lines += [
        f"| {menu} | {', '.join(f'[{each.name}](#{each.name})' for each in listed)} |"
        for menu, listed in menus.items()
    ]
    for menu, listed in menus.items():
        lines += [
            *([""] if lines[-1] else []),
            f"## {menu}",
            "",
            *(line for each in listed for line in _entry(each)),
        ]
    return "\n".join(lines)


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.write_text(stub() if target.suffix == ".pyi" else reference(), encoding="utf-8")
