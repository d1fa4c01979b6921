"""The user's own formats and operations, which load with the package."""

import hashlib
import importlib.metadata
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ._errors import warn
from ._functions import described

# What is loading, as a script would name it.
loading: list[str] = []
# Of all that has loaded, since a batch must notice a change to it.
versions: list[str] = []
problems: list[str] = []


def _run_file(path: Path) -> str:
    source = path.read_bytes()
    module = sys.modules[f"tensordesk_startup_{path.stem}"] = type(sys)(f"tensordesk_startup_{path.stem}")
    module.__file__ = str(path)
    exec(compile(source, path, "exec"), vars(module))
    return hashlib.sha256(source).hexdigest()


def _import(entry: importlib.metadata.EntryPoint) -> str:
    # Not `entry.load()`: the module may be half made, if it is what imports this package.
    importlib.import_module(entry.module)
    return f"{entry.value} {entry.dist.version if entry.dist else ''}"


def _extensions() -> Iterator[tuple[str, Callable[[], str]]]:
    for entry in importlib.metadata.entry_points(group="tensordesk"):
        yield f"the module {entry.module}", partial(_import, entry)
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    folders = [f"{settings}/tensordesk/plugins", *os.environ.get("TENSORDESK_PLUGIN_PATH", "").split(":")]
    for folder in filter(None, folders):
        for path in sorted(Path(folder).glob("[!.]*.py")):
            yield f"the file {path.name!r}", partial(_run_file, path)


def load() -> None:
    """One that fails is a warning, and stops no other."""
    if os.environ.get("TENSORDESK_NO_STARTUP"):
        return
    for name, run in _extensions():
        loading.append(name)
        try:
            versions.append(run())
        except (Exception, SystemExit) as error:
            trace = error.__traceback__
            problems.append(f"{name} did not load: {described(error, trace and trace.tb_next)}")
        loading.pop()
    warn(problems)
