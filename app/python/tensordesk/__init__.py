"""Tensor analysis with calibrated axes and units.

An operation on tensors returns a tensor. An operation on a workspace's steps returns a new step.
"""

from collections.abc import Callable
from typing import Any

from . import _native, _operations, _startup
from . import _readers as _readers
from ._axis import Axis
from ._errors import Cancelled, Error, FileError, InputError, LinAlgError, UnsupportedError
from ._files import contents, open, save
from ._formats import format as format
from ._live import LiveStep
from ._operations import clear_plan_cache, devices, infer, operations, plan_cache_stats
from ._scipy_backend import scipy_backend
from ._sound import Sound, play, sound_devices
from ._step import Step
from ._tensor import Tensor, from_dlpack, from_xarray, tensor
from ._user_operations import operation
from ._view import View
from ._workspace import Workspace, plot

__version__: str = _native.version
# The operations and `format` are left out, so that a star import cannot hide `abs` and `slice`.
__all__ = [
    "Axis",
    "Cancelled",
    "Error",
    "FileError",
    "InputError",
    "LinAlgError",
    "LiveStep",
    "Sound",
    "Step",
    "Tensor",
    "UnsupportedError",
    "View",
    "Workspace",
    "clear_plan_cache",
    "contents",
    "devices",
    "from_dlpack",
    "from_xarray",
    "infer",
    "open",
    "operation",
    "operations",
    "plan_cache_stats",
    "play",
    "plot",
    "save",
    "scipy_backend",
    "sound_devices",
    "tensor",
]


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in operations():
        raise AttributeError(f"tensordesk has no {name!r}; td.operations() lists the operations")
    return globals().setdefault(name, _operations.function_for(name))  # type: ignore[no-any-return]


def __dir__() -> list[str]:
    return sorted([*__all__, "format", *operations()])


_startup.load()
