"""The EMSA/MAS format for spectra, through RosettaSciIO."""

import re
from pathlib import Path

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Contents, axis_at, name_and_unit, simple, text_of
from .limits import library
from .remote import reader


def _for_library(line: re.Match[str]) -> str:
    """It wants capitals, no unit after the keyword, and ": " once."""
    keyword, value = line[1].upper(), line[2].strip().replace(": ", ":")
    # Told of pairs, it would drop the abscissas.
    return f"#DATATYPE: Y\n#LAYOUT: {value.upper()}" if keyword == "DATATYPE" else f"#{keyword}: {value}"


@reader(".msa", ".emsa", ".ems", title="EMSA/MAS", signatures=[b"#FORMAT      : EMSA", b"#FORMAT : EMSA"])
def read_emsa(path: Path) -> Contents:
    text = re.sub(r"(?m)^[ \t]*#+[ \t]*(\w+)[^:\n]*:?(.*)$", _for_library, text_of(path))
    body, ended, _ = text.partition("#ENDOFDATA")
    spectrum = library("rsciio.msa").parse_msa_string("\n".join(filter(str.strip, body.splitlines())))[0]
    stated, values, given = spectrum["original_metadata"], spectrum["data"], spectrum["axes"][0]
    unit = name_and_unit(given["units"] or "")[1] or given["units"] or ""
    name = given["name"] or ("energy" if unit.lower().endswith("ev") else "x")
    if stated.pop("LAYOUT", "Y") == "XY":
        axis, values = axis_at(name, values[::2], unit), values[1::2]
    else:
        axis = Axis(name, float(given["offset"] or 0), float(given["scale"] or 1), unit)
    if not len(values) or (not ended and len(values) != stated.get("NPOINTS")):
        raise FileError(f"it is cut off after {len(values)} values")
    count = stated.get("NPOINTS") or len(values)
    warnings = [] if count == len(values) else [f"it has {len(values)} values and states {count:g}"]
    attrs = {key: value for key, value in simple(stated).items() if value != "" and key != "DATATYPE"}
    return {"spectrum": Array(values, [axis], stated.get("YUNITS") or "", attrs, warnings)}
