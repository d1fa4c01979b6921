"""LabVIEW's TDMS, through npTDMS."""

from pathlib import Path
from typing import Any

import numpy as np

from .._axis import Axis
from .arrays import Array, Contents, distinct, seconds, series, simple
from .channels import Channel, grouped, table
from .limits import library
from .remote import reader


def _sampling(channel: Any) -> tuple[Any, ...]:
    terms = ("wf_increment", "wf_start_offset", "wf_xunit_string", "wf_start_time")
    return len(channel), *(channel.properties.get(term) for term in terms)


def _channel(channel: Any) -> Channel:
    unit = channel.properties.get("unit_string") or channel.properties.get("NI_UnitDescription", "")
    values = series(len(channel), channel.dtype, lambda start, stop: channel.read_data(start, stop - start))
    return Channel(channel.name, str(unit), values)


def _arrays(key: str, channels: list[Any], attrs: dict[str, Any]) -> Contents:
    columns, stated = [_channel(channel) for channel in channels], channels[0].properties
    if not stated.get("wf_increment"):
        return table(key, columns, None, attrs, "channel")
    start = stated.get("wf_start_time")
    # LabVIEW's clock starts in 1904, which stands for no date.
    if isinstance(start, np.datetime64) and start > np.datetime64("1905"):
        attrs = attrs | seconds(np.array([start]))[1]
    name = str(stated.get("wf_xname") or "time").lower()
    unit = str(stated.get("wf_xunit_string") or ("s" if name == "time" else ""))
    rows = Axis(name, stated.get("wf_start_offset", 0), stated["wf_increment"], unit)
    return table(key, columns, rows, attrs, "channel")


@reader(".tdms", title="LabVIEW TDMS", signatures=[b"TDSm"])
def read_tdms(path: Path) -> Contents:
    file = library("nptdms").TdmsFile.open(path)
    parts = [
        (group, channels)
        for group in file.groups()
        for channels in grouped((_sampling(each), each) for each in group.channels() if len(each))
    ]
    keys = distinct(
        group.name if sum(other is group for other, _ in parts) == 1 else f"{group.name}/{channels[0].name}"
        for group, channels in parts
    )
    contents: Contents = {}
    for key, (group, channels) in zip(keys, parts, strict=True):
        contents |= _arrays(key, channels, simple(file.properties) | simple(group.properties))
    if file.file_status.incomplete_final_segment:
        for array in contents.values():
            if isinstance(array, Array):
                array.warnings = [*array.warnings, "the file is cut off, and is read as far as it goes"]
    return contents
