"""Hands the files of a batch to Dask's workers.

Left to itself, Dask blames all that a worker had queued when it died, computes again what it had finished,
and waits for ever once no worker is left. So each task goes to a worker that has a thread free for it.
"""

import asyncio
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from .. import _native
from .._errors import Error
from .replay import Task

# The file's row of the summary, or why there is none.
Outcome = dict[str, Any] | str

# Seconds to wait for a worker after the last has gone. A nanny starts another within a few.
PATIENCE = 30.0
_SECONDS_BETWEEN_LOOKS = 0.25


def _attempt(task: Task, threads: int | None) -> Outcome:
    if threads:
        _native.set_thread_count(threads)
    try:
        return task.earlier_summary() or task.run()
    except (Error, OSError) as error:
        return str(error)
    except (Exception, SystemExit) as error:
        return f"{type(error).__name__}: {error}"


@contextmanager
def _lost_interrupts() -> Iterator[list[BaseException]]:
    """Python drops a Ctrl+C that arrives inside a finalizer, and each of Dask's futures has one."""
    lost: list[BaseException] = []
    usual = sys.unraisablehook
    sys.unraisablehook = lambda report: (
        lost.append(KeyboardInterrupt()) if report.exc_type is KeyboardInterrupt else usual(report)
    )
    try:
        yield lost
    finally:
        sys.unraisablehook = usual


@dataclass
class _Turn:
    task: Task
    # Its worker died once. That may have had another cause, so it gets a second worker, and all to itself.
    suspect: bool = False
    worker: str = ""


class Dispatcher:
    def __init__(self, distributed: Any, client: Any, tasks: list[Task], threads: int | None) -> None:
        self._distributed = distributed
        self._client = client
        self._threads = threads
        self._waiting = deque(map(_Turn, tasks))
        self._running: dict[Any, _Turn] = {}

    def run(self) -> Iterator[tuple[Task, Outcome]]:
        """Yield each task once, as it ends."""
        with _lost_interrupts() as interrupts:
            yield from self._dispatch(interrupts)

    def _dispatch(self, interrupts: list[BaseException]) -> Iterator[tuple[Task, Outcome]]:
        last_seen = None
        demand = self._client.submit(int, pure=False)  # A cluster that adapts starts no worker without one.
        while self._waiting or self._running:
            if interrupts:
                raise interrupts[0]
            workers = self._client.nthreads()
            for future, turn in list(self._running.items()):
                if future.done() or turn.worker not in workers:
                    yield from self._end(future, turn.worker in workers)
            if workers:
                last_seen = time.monotonic()
            elif last_seen is not None and time.monotonic() - last_seen > PATIENCE:
                break
            self._hand_out(workers)
            self._pause()
        demand.cancel()
        for turn in self._waiting:
            fate = "its worker died" if turn.suspect else "it was not started"
            yield turn.task, f"{fate}, and the cluster has no worker left"

    def _hand_out(self, workers: dict[str, int]) -> None:
        for worker, threads in workers.items():
            busy = [turn for turn in self._running.values() if turn.worker == worker]
            while self._waiting and len(busy) < threads:
                if busy and (busy[0].suspect or self._waiting[0].suspect):
                    break
                turn = self._waiting.popleft()
                turn.worker = worker
                future = self._client.submit(_attempt, turn.task, self._threads, workers=[worker], pure=False)
                self._running[future] = turn
                busy.append(turn)

    def _pause(self) -> None:
        if self._running:
            with suppress(TimeoutError, asyncio.CancelledError):
                self._distributed.wait(list(self._running), _SECONDS_BETWEEN_LOOKS, "FIRST_COMPLETED")
        elif self._waiting:
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _end(self, future: Any, alive: bool) -> Iterator[tuple[Task, Outcome]]:
        async def fetch() -> Any:
            return await asyncio.wait_for(self._client.gather(future, asynchronous=True), 5)

        outcome = None
        try:
            if alive or future.status == "error":
                outcome = self._client.sync(fetch)
        except TimeoutError:
            return  # Its worker has died just now, or is slow. The next look tells which.
        except self._distributed.KilledWorker:
            pass
        except Exception as error:
            outcome = f"{type(error).__name__}: {error}"
        turn = self._running.pop(future)
        future.cancel()
        if outcome is None:
            outcome = turn.task.earlier_summary()  # It may have finished before the worker died.
        if outcome is not None:
            yield turn.task, outcome
        elif turn.suspect:
            yield turn.task, "it killed its worker twice, by a crash or for lack of memory"
        else:
            # Last, since it may take another worker with it.
            self._waiting.append(_Turn(turn.task, suspect=True))
