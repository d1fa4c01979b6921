"""Plots, as descriptions that the window and saved figures are drawn from."""

import os
from typing import Any, Self

from . import _native
from ._values import plain, text


class View:
    """Made by `Workspace.plot` or `plot`."""

    def __init__(self, engine: _native.Workspace, identity: int) -> None:
        self._engine = engine
        self._id = identity

    @property
    def options(self) -> dict[str, Any]:
        return self._engine.options(self._id)

    def set(self, **options: Any) -> Self:
        """Change kind, title, x, y, at, part, x_scale, y_scale, x_range or y_range. None is the default."""
        self._engine.edit_view(self._id, plain(options))
        return self

    def save(
        self,
        path: str | os.PathLike[str],
        size_mm: tuple[float, float] | None = None,
        dpi: float | None = None,
    ) -> None:
        """Write a PNG, by default of 160×100 mm at 200 dpi. It waits for the step."""
        self._engine.save_view(self._id, text("path", path), plain({"size_mm": size_mm, "dpi": dpi}))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and (self._engine, self._id) == (other._engine, other._id)

    def __hash__(self) -> int:
        return hash(self._id)

    def __repr__(self) -> str:
        return f"<View {self._id}>"
