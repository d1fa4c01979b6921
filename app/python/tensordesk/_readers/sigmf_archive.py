"""SigMF recordings in a tar archive, which the SigMF format then reads."""

import io
import json
import shutil
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from typing import Literal

from .. import _native
from .._errors import FileError
from .._formats import Found, format
from .._tensor import Tensor


def _unpacked(path: Path, archive: tarfile.TarFile, name: str, folder: Path) -> Path:
    """The metadata of one recording as a file. Samples that are not compressed stay in the archive."""
    meta, data = (archive.getmember(f"{name}.sigmf-{part}") for part in ("meta", "data"))
    text, samples = archive.extractfile(meta), archive.extractfile(data)
    if not (text and samples):
        raise FileError(f"{name} is no file")
    root = json.load(text)
    root["global"].pop("core:dataset", None)
    captures = root["captures"] = root.get("captures") or [{}]
    # The archive's own headers can pass for those of a first capture that begins with the samples.
    from_the_start = captures[0].get("core:sample_start", 0) in (0, root["global"].get("core:offset"))
    if isinstance(archive.fileobj, io.BufferedReader) and from_the_start and not data.issparse():
        captures[0]["core:header_bytes"] = captures[0].get("core:header_bytes", 0) + data.offset_data
        after = path.stat().st_size - data.offset_data - data.size
        root["global"]["core:trailing_bytes"] = root["global"].get("core:trailing_bytes", 0) + after
        (folder / "a.sigmf-data").symlink_to(path)
    else:
        with (folder / "a.sigmf-data").open("wb") as copy:
            shutil.copyfileobj(samples, copy)
    (folder / "a.sigmf-meta").write_text(json.dumps(root))
    return folder / "a.sigmf-meta"


@format(".sigmf", ".sigmf.gz", ".sigmf.xz", title="SigMF archive")
def read_sigmf_archive(
    path: Path,
    scale: Literal[True, False] | None = None,
    midpoint: float | None = None,
    close_gaps: bool = False,
) -> dict[str, Found | FileError]:
    """Each recording, and each of its captures that SigMF lists.

    scale: Whether whole numbers become fractions of full scale. By default, I and Q do.
    midpoint: The whole number that stands for zero. By default, half the range of scaled unsigned ones.
    close_gaps: Whether captures follow each other in time, whatever was lost between them.
    """
    options = {"scale": scale, "midpoint": midpoint, "close_gaps": close_gaps, "format": "SigMF"}
    found: dict[str, Found | FileError] = {}
    with tarfile.open(path) as archive:
        members = [each for each in archive.getnames() if not PurePosixPath(each).name.startswith("._")]
        names = [each.removesuffix(".sigmf-meta") for each in members if each.endswith(".sigmf-meta")]
        for name in names:
            # A large array stays readable after the folder has gone, for as long as it is open.
            with tempfile.TemporaryDirectory() as folder:
                meta = str(_unpacked(path, archive, name, Path(folder)))
                try:
                    for key, _ in _native.contents(meta, options):
                        native, warnings = _native.open(meta, options | {"key": key or None})
                        own = "/".join(
                            filter(None, [PurePosixPath(name).name if len(names) > 1 else "", key])
                        )
                        found[own] = Found(Tensor(native), warnings, key.startswith("captures/"))
                except FileError as error:
                    found[name] = FileError(str(error).removeprefix(f"{meta}: "))
    return found
