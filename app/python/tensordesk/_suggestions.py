"""Completions and call tips for the console."""

import builtins
import inspect
import keyword
import re
from functools import reduce
from typing import Any

_DOTTED = r"((?:[^\W\d]\w*\.)*)(\w*)"


def _resolved(dotted: str, names: dict[str, Any]) -> Any:
    """What a dotted name stands for, or None. Nothing is called, and no step is waited for."""
    first, *rest = dotted.split(".")
    if "value" in rest:
        return None
    return reduce(lambda found, name: getattr(found, name, None), rest, (vars(builtins) | names).get(first))


def _open_call(source: str, names: dict[str, Any]) -> tuple[str, Any]:
    """The name and the function of the innermost call that is not closed."""
    opened: list[int] = []
    for bracket in re.finditer(r"[()]", source):
        if bracket.group() == "(":
            opened.append(bracket.start())
        elif opened:
            opened.pop()
    called = re.search(_DOTTED + "$", source[: opened[-1]][-200:]) if opened else None
    return (called.group(), _resolved(called.group(), names)) if called else ("", None)


def _signature(function: Any) -> inspect.Signature | None:
    """Without annotations, which would hide the names in a tip."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return signature.replace(parameters=parameters, return_annotation=signature.empty)


def suggestions(source: str, names: dict[str, Any]) -> tuple[list[str], str]:
    """The words that complete the end of `source`, and a tip for the call that is open there."""
    name, function = _open_call(source, names)
    signature = _signature(function)
    summary = (inspect.getdoc(function) or "").partition("\n")[0] if callable(function) else ""
    tip = f"{name}{signature}\n{summary}".strip() if signature else summary

    ending = re.search(_DOTTED + r"\Z", source[-200:])
    owner, begun = ending.groups() if ending else ("", "")
    if owner:
        found = _resolved(owner[:-1], names)
        words = [] if found is None else [*dir(found), *getattr(found, "_outputs", [])]
    else:
        parameters = signature.parameters.values() if signature else []
        keywords = [each.name + "=" for each in parameters if each.default is not each.empty]
        words = keywords + ([*names, *vars(builtins), *keyword.kwlist] if begun or not keywords else [])
    wanted = {word for word in words if word.startswith(begun) and (begun or not word.startswith("_"))}
    return sorted(wanted, key=lambda word: (not word.endswith("="), word.lower())), tip
