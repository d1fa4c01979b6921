"""Large elementwise results wait for the next step, so that a chain shares one pass through the cache.

Any other work computes them first. They therefore never keep memory that would have been free for it.
"""

import threading
import weakref
from typing import Any, Union

from . import _native

FEWEST_ELEMENTS = 1 << 19
_MOST_STEPS = 32

Source = Union[_native.Tensor, "Waiting"]


class Waiting:
    """One call, checked but not yet computed."""

    def __init__(
        self,
        operation: _native.Operation,
        sources: list[Source],
        arguments: dict[str, Any],
        description: _native.Description,
    ) -> None:
        self.description = description
        self._operation = operation
        self._arguments = arguments
        self._state: list[Source] | _native.Tensor = sources
        self._uses = 0
        earlier = [each for each in sources if isinstance(each, Waiting)]
        for each in earlier:
            each._uses += 1
        self._steps: int = 1 + sum(each.steps for each in earlier)

    @property
    def steps(self) -> int:
        return self._steps if isinstance(self._state, list) else 0

    def shared(self) -> _native.Tensor:
        """For the next step to read: computed as it reads, unless another has need of it too."""
        state = self._state
        if self._uses > 1 or not isinstance(state, list):
            return self.value()
        return self._operation.run_lazily(_readable(state), self._arguments)

    def for_reduction(self) -> _native.Tensor:
        self._uses += 1
        return self.shared()

    def value(self) -> _native.Tensor:
        state = self._state
        if isinstance(state, list):
            inputs = _readable(state)
            if any(each.is_in_file for each in inputs):
                state = self._operation.run_lazily(inputs, self._arguments).computed()
            else:  # Alone it has nothing to share, and may be a mere view.
                (state,), _ = self._operation.run(inputs, self._arguments, "")
            self._state = state
        return state


def _readable(sources: list[Source]) -> list[_native.Tensor]:
    return [each.shared() if isinstance(each, Waiting) else each for each in sources]


class _Queue(threading.local):
    """A thread's tensors that may be waiting, oldest first."""

    def __init__(self) -> None:
        self.entries: list[tuple[weakref.ref[Any], weakref.ref[Waiting]]] = []


queue = _Queue()


def enqueue(tensor: object, waiting: Waiting) -> None:
    queue.entries = [each for each in queue.entries if each[0]() is not None]
    queue.entries.append((weakref.ref(tensor), weakref.ref(waiting)))
    if waiting.steps > _MOST_STEPS or len(queue.entries) > _MOST_STEPS:
        compute_waiting()


def compute_waiting(but: Waiting | None = None) -> None:
    entries, queue.entries = queue.entries, []
    for entry in entries:
        waiting = entry[1]() if entry[0]() is not None else None
        if waiting is not None and waiting is but:
            queue.entries.append(entry)
        elif waiting is not None:
            waiting.value()
