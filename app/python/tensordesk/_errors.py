"""The errors and warnings that users see."""

import sys
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of all of Tensordesk's errors. `code` tells its kind, and `parameter` the one concerned."""

    code = "failed"
    parameter: str | None = None


class InputError(Error, ValueError):
    """A value, shape, axis or size that the call cannot take."""

    code = "invalid"


class FileError(Error, OSError):
    """A file that is missing, damaged or cannot be written."""

    code = "file"


class LinAlgError(Error):
    """A matrix that cannot be factorized."""

    code = "not_factorized"


class UnsupportedError(Error):
    """Something that this device or program cannot do."""

    code = "unsupported"


class Cancelled(Error):
    """The step was cancelled before it had a result."""

    code = "cancelled"


class Remark(str):
    """The text of a warning, with its `code` and `parameter`."""

    code = "remark"
    parameter: str | None = None


for _error in (Error, *Error.__subclasses__()):
    _error.__module__ = "tensordesk"


def warn(messages: Iterable[str]) -> None:
    """Raise each as a warning at the user's own line."""
    for message in messages:
        level = 1
        while str(sys._getframe(level - 1).f_globals.get("__package__")).partition(".")[0] == __package__:
            level += 1
        warning = UserWarning(str(message))
        vars(warning).update({"code": "remark", "parameter": None} | getattr(message, "__dict__", {}))
        warnings.warn(warning, stacklevel=level)
