"""Plots, as descriptions that the window and saved figures are drawn from."""

from typing import TYPE_CHECKING, Any, Self

from ._tensor import Tensor
from ._values import FilePath, plain

if TYPE_CHECKING:
    from ._workspace import Workspace


class View:
    """Made by `Workspace.plot` or `plot`."""

    def __init__(self, workspace: "Workspace", identity: int) -> None:
        self._workspace = workspace
        self._engine = workspace._engine
        self._id = identity
        self._beside: list[View] = []  # The other plots of a model.

    @property
    def options(self) -> dict[str, Any]:
        return self._engine.options(self._id)

    def set(self, **options: Any) -> Self:
        """Change any of `options`, where None is the default; the `source`; or the steps in `overlay`."""
        sources = [options.pop("source")] if "source" in options else []
        overlaid = "overlay" in options
        drawn = self._workspace._drawn(sources, options.pop("overlay", None))
        self._engine.edit_view(self._id, plain(options), drawn, bool(sources), overlaid)
        return self

    def annotate(
        self, kind: str, x: Any = None, y: Any = None, text: str | None = None, color: str | None = None
    ) -> Self:
        """Add a "text" at x and y, an "arrow" with (from, to) for each, or a "line" or "band" on either."""
        given = {"kind": kind, "x": x, "y": y, "text": text, "color": color}
        note = {name: value for name, value in given.items() if value is not None}
        return self.set(annotations=[*(self.options["annotations"] or ()), note])

    def save(
        self,
        path: FilePath,
        size_mm: tuple[float, float] | None = None,
        dpi: float | None = None,
    ) -> None:
        """Write a .pdf, .svg or .png, by default of 160×100 mm at 200 dpi; or `data`, as a .csv."""
        self._workspace.save_figure(path, [self, *self._beside], size_mm=size_mm, dpi=dpi)

    @property
    def data(self) -> Tensor:
        """The samples that are drawn: the chosen plane, range, lines, part and decibels."""
        return Tensor(self._engine.view_data(self._id))

    def _repr_svg_(self) -> str:
        """For Jupyter."""
        return self._engine.svg([view._id for view in (self, *self._beside)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and (self._engine, self._id) == (other._engine, other._id)

    def __hash__(self) -> int:
        return hash(self._id)

    def __repr__(self) -> str:
        return f"<View {self._id}>"
