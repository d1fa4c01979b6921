"""A saved workspace run on one input, as `report` does it and as each task of `batch` does."""

import hashlib
import json
import os
import runpy
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._errors import Error
from ._files import save
from ._results import PerAxis
from ._step import Step
from ._tensor import Tensor
from ._values import FilePaths
from ._workspace import Workspace

RECORD = "done.json"
_MOST_IN_TABLE = 1_000_000
_MOST_IN_SUMMARY = 8


def replayed(path: str, inputs: Mapping[str, FilePaths], script: str | None) -> Workspace:
    """Loaded and computed. It raises the error of the first step that fails."""
    if script:
        runpy.run_path(script, {"np": np, "td": sys.modules[__package__]})
    workspace = Workspace.load(path, inputs)
    for step in workspace.steps:
        try:
            workspace._engine.wait(step._id)
        except Error as error:
            raise type(error)(f"step {step.name}: {error}") from None
    return workspace


def digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, content: str) -> None:
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    temporary.write_text(content, encoding="utf-8", errors="backslashreplace", newline="")
    temporary.replace(path)


def _results(workspace: Workspace) -> Iterator[tuple[str, Tensor]]:
    """The outputs of the steps that are plotted, or that no other step builds on."""
    engine = workspace._engine
    used = {each for step in workspace.steps for each in engine.inputs(step._id)}
    plotted = {engine.view_source(view._id) for view in workspace.views}
    for step in workspace.steps:
        if step._operation and (step._id in plotted or step._id not in used):
            parts = [getattr(step, name) for name in step._outputs] or [step]
            outputs: list[Step] = [
                each for part in parts for each in (part if isinstance(part, PerAxis) else [part])
            ]
            yield from ((output.name, output.value.to("cpu")) for output in outputs)


def _heading(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _summary_of(name: str, result: Tensor) -> dict[str, Any]:
    """Each of a few values, and of many the largest with where it lies."""
    if result.dtype.kind == "c" or result._native.is_in_file or "iteration" in result.axes:
        return {}
    values = np.asarray(result)
    if values.size <= _MOST_IN_SUMMARY:
        places = {
            index: f"[{', '.join(map(str, index))}]" if index else "" for index in np.ndindex(values.shape)
        }
        return {_heading(name + place, result.unit): values[index].item() for index, place in places.items()}
    if np.isnan(values).all():
        return {}
    top = np.unravel_index(np.nanargmax(values), values.shape)
    summary = {_heading(f"{name} maximum", result.unit): values[top].item()}
    for axis, index in zip(result.axes, top, strict=True):
        if axis.unit:
            summary[_heading(f"{name} maximum at {axis.name}", axis.unit)] = axis.coords[index].item()
    return summary


def _state_of(path: str) -> list[Any]:
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns, digest(path)]


def _is_unchanged(path: str, size: int, modified: int, known: str) -> bool:
    status = Path(path).stat()
    return status.st_size == size and (status.st_mtime_ns == modified or digest(path) == known)


@dataclass(frozen=True)
class Task:
    """One file of a batch. A worker may die in it at any point, since its record is written last."""

    workspace: str
    script: str | None
    step: str
    format: str
    recipe: str  # The digest of all that decides the results, but for the input files.
    file: str
    folder: Path

    def _record(self) -> Any:
        return json.loads((self.folder / RECORD).read_text())

    def earlier_summary(self) -> dict[str, Any] | None:
        """What an earlier run found, if its outputs are all there and their sources are unchanged."""
        try:
            record = self._record()
            current = (
                (record["recipe"], record["file"]) == (self.recipe, self.file)
                and all((self.folder / name).exists() for name in record["outputs"])
                and all(_is_unchanged(path, *state) for path, state in record["read"].items())
            )
            return record["summary"] if current else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def _remove_earlier_outputs(self) -> None:
        """Or they would pass for those of a file that has failed since."""
        try:
            names = self._record()["outputs"]
        except (OSError, ValueError, KeyError, TypeError):
            return
        for name in [RECORD, *names]:
            (self.folder / Path(name).name).unlink(missing_ok=True)

    def run(self) -> dict[str, Any]:
        """Write the results and the report, and return the file's row of the summary."""
        self._remove_earlier_outputs()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are in the report and in the summary.
            workspace = replayed(self.workspace, {self.step: self.file}, self.script)
            read = {
                path: _state_of(path)
                for step in workspace.steps
                for path in workspace._engine.files(step._id)
            }
            self.folder.mkdir(parents=True, exist_ok=True)
            outputs = [f"report.{self.format}"]
            summary = {"warnings": "; ".join(each for step in workspace.steps for each in step.warnings)}
            for name, result in _results(workspace):
                summary |= _summary_of(name, result)
                if result.ndim == 0:
                    continue
                tabular = result.ndim <= 2 and np.prod(result.shape) <= _MOST_IN_TABLE
                stem, extension = (
                    _native.file_name_for(name).rstrip("_") or "result",
                    ".csv" if tabular else ".h5",
                )
                while stem + extension in outputs:
                    stem += "_"
                outputs.append(stem + extension)
                save(self.folder / outputs[-1], result)
            workspace.report(self.folder / outputs[0])
        record = {
            "recipe": self.recipe,
            "file": self.file,
            "read": read,
            "outputs": outputs,
            "summary": summary,
        }
        write_atomically(self.folder / RECORD, json.dumps(record, indent=1))
        return summary
