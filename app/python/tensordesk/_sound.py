"""Sound devices, and playing on them."""

from typing import Any, NamedTuple

from . import _native
from ._operations import function_for
from ._step import evaluated
from ._tensor import Tensor, tensor
from ._values import text


class SoundDevice(NamedTuple):
    """`inputs` and `outputs` count channels. `fs` is the rate that it is opened at by default."""

    name: str
    inputs: int
    outputs: int
    fs: float


def sound_devices() -> list[SoundDevice]:
    """What `Workspace.listen` and `play` can use."""
    return [SoundDevice(*row) for row in _native.sound_devices()]


class Sound:
    """What `play` has started."""

    def __init__(self, player: _native.Player) -> None:
        self._player = player

    @property
    def playing(self) -> bool:
        return not self._player.wait(0)

    @property
    def position(self) -> float:
        """The time in the data that is being heard, in seconds."""
        return self._player.position()

    def wait(self) -> None:
        """Block until it has ended. Ctrl+C stops it."""
        try:
            while not self._player.wait(50):
                pass
        finally:
            self._player.stop()

    def stop(self) -> None:
        self._player.stop()
        self.wait()


def play(
    x: Any, speed: float = 1, *, fs: float | str | None = None, loop: bool = False, output: str | None = None
) -> Sound:
    """Start to play a waveform, as loud as a tone at −20 dBFS. An array without a time axis takes `fs`."""
    data = evaluated(x)
    data = data if isinstance(data, Tensor) else tensor(data)
    if fs is not None:
        data = function_for("calibrate")(data, fs=fs)
    return Sound(_native.Player(data._native, speed, bool(loop), text("output", output)))
