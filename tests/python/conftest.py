import importlib
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TENSORDESK", ROOT / "build/bin/tensordesk"))
BUILD = PROGRAM.parents[1]


@pytest.fixture
def data():
    """Public files that lie outside the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the public data are not at {folder}")
    return folder


@pytest.fixture
def library(monkeypatch):
    """Imports one of the readers' libraries, to write a file with, or one to compare with."""
    for folder in ("python-readers", "python-references"):
        monkeypatch.syspath_prepend(ROOT / "build" / folder)
    return importlib.import_module if os.environ.get("CI") else pytest.importorskip


@pytest.fixture
def program(tmp_path):
    """Runs tensordesk in an empty folder, with no display."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    patience = 2 * float(os.environ.get("TD_PATIENCE", 60))

    def run(*arguments, **variables):
        command = [PROGRAM, *arguments]
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=environment | variables,
            capture_output=True,
            text=True,
            timeout=patience,
        )

    return run
