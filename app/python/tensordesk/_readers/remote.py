"""Makes a reader a format: the program's side of the workers."""

import atexit
import inspect
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar

from .._errors import FileError
from .._formats import Found, format
from .._tensor import tensor
from .arrays import Array, Contents, Lazy
from .libraries import search_path
from .worker import Opening, cut, describe

Reader = TypeVar("Reader", bound=Callable[..., Contents])

_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from tensordesk._readers.worker import serve; serve(int(sys.argv[1]))"
)


class _Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.setblocking(True)
            theirs.setblocking(True)
            self.process = subprocess.Popen(
                [sys.executable, "-B", "-c", _START, str(theirs.fileno()), *search_path()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                cwd="/",
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,
            )
            self.stream = ours.makefile("rwb")

    def end(self) -> int:
        with suppress(OSError):
            self.stream.close()
        # Left to itself, it removes its libraries' temporary files.
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(0.5)
        self.process.kill()
        return self.process.wait()


_idle: list[_Worker] = []
os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def _end_workers() -> None:
    while _idle:
        _idle.pop().end()


def _ask(*request: Any) -> Any:
    try:
        worker, fresh = _idle.pop(), False
    except IndexError:
        worker, fresh = _Worker(), True
    try:
        worker.stream.write(pickle.dumps(request))
        worker.stream.flush()
        answer = pickle.load(worker.stream)
    except (EOFError, OSError, pickle.UnpicklingError):
        status = worker.end()
        if status == -signal.SIGPROF:
            raise FileError("it is damaged: reading it did not come to an end") from None
        if not fresh:  # It may have left while it was idle.
            return _ask(*request)
        if status < 0:
            raise FileError(
                f"it is damaged or too large: its reader ended ({signal.strsignal(-status)})"
            ) from None
        raise FileError(f"its reader ended with status {status}, under {sys.executable}") from None
    except BaseException:
        worker.end()
        raise
    if isinstance(answer, ImportError):
        # A new worker will find the library once it is installed.
        worker.end()
        raise FileError(str(answer))
    _idle.append(worker)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _found(opening: Opening, key: str, array: Array) -> Found:
    shape, dtype = array.values
    values = Lazy(shape, dtype, partial(_ask, cut, opening, key))
    described = tensor(values, array.axes, unit=array.unit, attrs=array.attrs, lazy=True)
    return Found(described, warnings=array.warnings, auxiliary=array.auxiliary)


def reader(*extensions: str, title: str, signatures: Sequence[bytes] = ()) -> Callable[[Reader], Reader]:
    """As `format`, for a function that gives `Contents` and is to run in a worker."""

    def register(read: Reader) -> Reader:
        @wraps(read)
        def in_worker(path: Path, key: str | None = None, **options: Any) -> dict[str, Found | FileError]:
            status = path.stat()
            # Its dates show neither a change within a folder nor one in the same tick of the clock.
            settled = path.is_file() and time.time() - status.st_ctime > 2
            version = status.st_ino, status.st_ctime_ns if settled else time.time_ns()
            opening = Opening(read, path.absolute(), tuple(options.items()), status.st_size, version)
            return {
                name: _found(opening, name, item) if isinstance(item, Array) else item
                for name, item in _ask(describe, opening, key).items()
            }

        own = inspect.signature(read)
        parameters = [
            *own.parameters.values(),
            inspect.signature(in_worker, follow_wrapped=False).parameters["key"],
        ]
        in_worker.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        format(*extensions, title=title, signatures=signatures)(in_worker)
        return read

    return register
