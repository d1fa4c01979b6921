"""The errors and warnings that users see."""

import sys
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of all of Tensordesk's errors."""


class InputError(Error, ValueError):
    """A value, shape, axis or size that the call cannot take."""


class FileError(Error, OSError):
    """A file that is missing, damaged or cannot be written."""


class LinAlgError(Error):
    """A matrix that cannot be factorized."""


class UnsupportedError(Error):
    """Something that this device or program cannot do."""


class Cancelled(Error):
    """The step was cancelled before it had a result."""


for _error in (Error, *Error.__subclasses__()):
    _error.__module__ = "tensordesk"


def warn(messages: Iterable[str]) -> None:
    """Raise each as a warning at the user's own line."""
    for message in messages:
        level = 1
        while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
            level += 1
        warnings.warn(message, stacklevel=level)
