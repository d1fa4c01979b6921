import re

from conftest import ROOT

# Each folder, and those directly beneath it.
BENEATH = {
    "app": ["ui"],
    "ui/window": ["ui/panels", "ui/plots", "ui/console"],
    "ui/report": ["ui/plots"],
    "ui/panels": ["ui/common"],
    "ui/plots": ["ui/common"],
    "ui/console": ["ui/common"],
    "ui/common": ["engine"],
    "plugins": ["engine/runtime/plugin.h", "engine/io", "engine/ops"],
    "engine/publish": ["engine/workspace", "engine/runtime"],
    "engine/runtime": ["engine/cpu", "engine/jobs", "engine/sdk"],
    "engine/sdk": ["engine/ops", "engine/io"],
    "engine/workspace": ["engine/jobs", "engine/ops", "engine/io"],
    "engine/jobs": ["engine/device"],
    "engine/ops": ["engine/device"],
    "engine/io": ["engine/device"],
    "engine/cpu": ["engine/device"],
    "engine/device": ["engine/tensor"],
    "engine/tensor": ["engine/base"],
    "engine/base": [],
}


def reachable(folder):
    return {folder}.union(*(reachable(each) for each in BENEATH.get(folder, [])))


def includes_in(folder):
    paths = [*(ROOT / folder).rglob("*.cpp"), *(ROOT / folder).rglob("*.h")]
    assert paths
    return [(path, name) for path in paths for name in re.findall(r'#include ["<](.+)[">]', path.read_text())]


def test_includes_point_one_way():
    layers = {
        f"{top}/{path.name}" for top in ("engine", "ui") for path in (ROOT / top).iterdir() if path.is_dir()
    }
    assert layers <= set(BENEATH)
    for folder in BENEATH:
        allowed = reachable(folder) | ({"engine"} if folder == "app" else set())
        for path, name in includes_in(folder):
            if name.startswith(("app/", "engine/", "plugins/", "ui/")):
                assert name.startswith(tuple(allowed)), f"{path} includes {name}"


def test_the_engine_knows_neither_qt_nor_python_and_the_window_no_python():
    for folder, foreign in [
        ("engine", "Q|qcustom|pybind11|Python"),
        ("plugins", "Q|pybind11|Python"),
        ("ui", "py|Py"),
    ]:
        assert [(path, name) for path, name in includes_in(folder) if re.match(foreign, name)] == []
