"""Arrays that stay in their file, behind an object that can be sliced."""

import os
import threading
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import Error, FileError, InputError

# The file that a format's function is reading, and what it was like before.
being_read: ContextVar[tuple[Path, tuple[int, int]] | None] = ContextVar("being_read", default=None)


def stamp_of(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def is_sliceable(array: Any) -> bool:
    """Whether it has an array's shape and type, but not its values in memory."""
    in_memory = isinstance(array, np.ndarray | np.generic) and not isinstance(array, np.memmap)
    has_slices = hasattr(array, "shape") and hasattr(array, "__getitem__")
    return has_slices and not in_memory and isinstance(getattr(array, "dtype", None), np.dtype | type)


def filled(array: Any) -> Any:
    """With NaN for what a masked array hides."""
    if not isinstance(array, np.ma.MaskedArray) or not array.mask.any():
        return np.asarray(array) if isinstance(array, np.ndarray) else array
    return np.where(array.mask, np.nan, np.asarray(array, np.promote_types(array.dtype, np.float32)))


class Slicer:
    """Reads boxes of an array for the engine, one at a time, since few libraries expect threads."""

    def __init__(self, array: Any) -> None:
        self.shape = tuple(map(int, array.shape))
        self.dtype = np.dtype(array.dtype)
        if self.dtype.kind not in "biufc":
            raise InputError(f"a tensor holds booleans or numbers, not {self.dtype}")
        chunks = getattr(array, "chunks", None)
        regular = isinstance(chunks, tuple) and len(chunks) == len(self.shape)
        regular = regular and all(isinstance(each, int) and each > 0 for each in chunks or ())
        self.chunk: tuple[int, ...] = tuple(chunks or ()) if regular else (1,) * len(self.shape)
        self._array = array
        self._file = being_read.get()
        self._turn = threading.Lock()

    def _require_unchanged(self) -> None:
        if self._file and stamp_of(self._file[0]) != self._file[1]:
            raise FileError(f"{self._file[0].name} has changed since it was opened; open it again")

    def __call__(self, start: list[int], count: list[int], step: list[int], destination: Any) -> None:
        index = tuple(
            slice(first, first + (n - 1) * by + 1, by)
            for first, n, by in zip(start, count, step, strict=True)
        )
        try:
            self._require_unchanged()
            with self._turn:
                values = np.asarray(filled(self._array[index]))
            if values.shape != tuple(count):
                raise FileError(
                    f"a slice has the shape {values.shape}, not {tuple(count)}; the file may be cut off"
                )
            # A library that scales as it reads may state the stored type, to which nothing must be rounded.
            np.copyto(np.asarray(memoryview(destination)), values, "same_kind")
            self._require_unchanged()
        except Error:
            raise
        except Exception as error:
            raise FileError(f"{type(error).__name__}: {error}") from error
