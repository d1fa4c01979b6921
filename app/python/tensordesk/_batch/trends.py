"""The kept results of a batch, drawn across its files."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._axis import Axis
from .._tensor import tensor
from .._workspace import Workspace

KEPT = ""  # Their key in a file's summary, which no column has.
_MOST_PLOTS = 24


def trends_figure(files: Mapping[str, list[list[Any]]]) -> bytes | None:
    """A PDF with a plot for each result. Each is a name, a value, a unit and limits."""
    series: dict[tuple[str, str], tuple[dict[str, float], dict[str, Any]]] = {}
    for file, rows in files.items():
        for name, value, unit, limits in rows:
            series.setdefault((name, unit), ({}, {"limits": limits} if limits else {}))[0][file] = value
    if not series:
        return None
    workspace = Workspace()
    for (name, unit), (values, attrs) in list(series.items())[:_MOST_PLOTS]:
        trend = tensor(
            [values.get(file, np.nan) for file in files], [Axis("file", labels=list(files))], unit, attrs
        )
        workspace.plot(workspace.add(trend), title=name)
    with tempfile.TemporaryDirectory() as folder:
        workspace.save_figure(path := Path(folder, "trends.pdf"))
        return path.read_bytes()
