"""Where the readers' libraries are, and how to get one that is missing."""

import shlex
import sys
from pathlib import Path

_HERE = Path(__file__).resolve().parent
_REQUIREMENTS = _HERE / "requirements.txt"
_USER_FOLDER = Path("~/.local/share/tensordesk") / f"readers-{sys.implementation.cache_tag}"

# By module: its name for pip, and its Debian package, unless it comes with requirements.txt.
PACKAGES = {
    "asammdf": ("asammdf", ""),
    "astropy": ("astropy", "python3-astropy"),
    "attr": ("attrs", "python3-attr"),
    "cftime": ("cftime", "python3-cftime"),
    "crc32c": ("crc32c", "python3-crc32c"),
    "dask": ("dask", "python3-dask"),
    "deprecated": ("deprecated", "python3-deprecated"),
    "edfio": ("edfio", ""),
    "h5py": ("h5py", "python3-h5py"),
    "lxml": ("lxml", "python3-lxml"),
    "lz4": ("lz4", "python3-lz4"),
    "matio": ("mat-io", ""),
    "netCDF4": ("netCDF4", "python3-netcdf4"),
    "nibabel": ("nibabel", "python3-nibabel"),
    "nmrglue": ("nmrglue", ""),
    "nptdms": ("nptdms", ""),
    "packaging": ("packaging", "python3-packaging"),
    "pandas": ("pandas", "python3-pandas"),
    "PIL": ("pillow", "python3-pil"),
    "pint": ("pint", "python3-pint"),
    "pyarrow": ("pyarrow", ""),
    "pyuff": ("pyuff", ""),
    "rsciio": ("rosettasciio", ""),
    "scipy": ("scipy", "python3-scipy"),
    "skrf": ("scikit-rf", ""),
    "yaml": ("pyyaml", "python3-yaml"),
    "zarr": ("zarr", ""),
}
# What some of the microscopes' formats need besides.
_SELDOM = {
    "numba": ("numba", "python3-numba"),
    "skimage": ("scikit-image", "python3-skimage"),
    "sparse": ("sparse", "python3-sparse"),
    "tifffile": ("tifffile", "python3-tifffile"),
}


def _is_debians() -> bool:
    return sys.prefix == "/usr" and Path("/etc/debian_version").exists()


def search_path() -> list[str]:
    """`sys.path` for the process that reads, with the folders that hold requirements.txt's libraries."""
    package = _HERE.parents[1]
    # A build has the package in build/python or in build/PRESET/python.
    builds = package.parents[:2] if package.name == "python" else ()
    folders = [*(build / "python-readers" for build in builds), _USER_FOLDER.expanduser()]
    pinned = [str(folder) for folder in folders if folder.is_dir()]
    usual = [*filter(None, sys.path), str(package)]
    # They are chosen for Debian's Python, whose own older versions must not hide them.
    return pinned + usual if _is_debians() else usual + pinned


def how_to_install(module: str) -> str:
    name, debian = (PACKAGES | _SELDOM).get(module, (module, ""))
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    if not _is_debians():
        command = f"{pip} {name}"
    elif debian:
        command = f"sudo apt install {debian}"
    else:
        # Debian's pip installs only into a folder of its own.
        needed = " ".join(package for _, package in PACKAGES.values() if package)
        command = (
            f"sudo apt install python3-pip {needed} && "
            f"{pip} --upgrade --no-deps --target {_USER_FOLDER} -r {shlex.quote(str(_REQUIREMENTS))}"
        )
    return f"reading it needs the Python library {name}. Install it with: {command}"
