"""The process in which the readers run.

Their libraries may hang or crash on a damaged file, map files, print, warn and change global settings, and
few are safe in threads. None of that reaches the program from here. Each request says all that is needed to
answer it, so any worker will do, and an idle one can leave.
"""

import functools
import pickle
import select
import signal
import socket
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._errors import Error, FileError
from .arrays import Array, Box, Contents
from .libraries import how_to_install
from .limits import limit_memory, limit_time, reserve

_IDLE_SECONDS = 30


class Opening(NamedTuple):
    read: Callable[..., Contents]
    path: Path
    options: tuple[tuple[str, Any], ...]
    size: int
    version: tuple[int, ...]


@functools.lru_cache(maxsize=4)
def _contents(opening: Opening) -> Contents:
    return opening.read(opening.path, **dict(opening.options))


def describe(opening: Opening, key: str | None) -> Contents:
    """The file's arrays, with shape and type in place of their values."""
    contents = _contents(opening)
    return {
        name: replace(item, values=(item.values.shape, np.dtype(item.values.dtype).name))
        if isinstance(item, Array)
        else item
        for name, item in contents.items()
        if name == key or key not in contents
    }


def cut(opening: Opening, key: str, box: Box) -> Any:
    array = _contents(opening)[key]
    assert isinstance(array, Array)
    dtype = np.dtype(array.values.dtype).newbyteorder("=")
    wanted = np.broadcast_to(np.zeros((), dtype), array.values.shape)[box]
    reserve(wanted.nbytes)
    values = np.asarray(array.values[box], dtype) if wanted.size else wanted
    if values.shape != wanted.shape:
        raise FileError("it holds fewer values than it states, so it is damaged or cut off")
    return values


def _answer(request: Callable[..., Any], opening: Opening, *arguments: Any) -> Any:
    limit_time(opening.size)
    try:
        return request(opening, *arguments)
    except Error as error:
        return error
    except ModuleNotFoundError as error:
        return ImportError(how_to_install((error.name or "").partition(".")[0]))
    except MemoryError:
        return FileError("it does not fit in memory, or is damaged")
    except Exception as error:
        reason = " ".join(str(error).split())[:300]
        return FileError(
            f"it is damaged, or of a kind that cannot be read ({type(error).__name__}: {reason})"
        )
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def serve(descriptor: int) -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    limit_memory()
    with socket.socket(fileno=descriptor).makefile("rwb") as stream:
        while select.select([descriptor], [], [], _IDLE_SECONDS)[0] and stream.peek(1):
            pickle.dump(_answer(*pickle.load(stream)), stream, protocol=5)
            stream.flush()
