"""The European Data Format and its 24-bit form BDF, with their extensions, through edfio."""

import datetime
import functools
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._axis import Axis
from .._errors import FileError
from .arrays import Array, Contents, Lazy, axis_at, decoded, distinct, series
from .channels import Channel, grouped, side_by_side
from .limits import library, reserve
from .remote import reader

# An onset, perhaps a duration, and texts. edfio gives no onsets of records, and refuses texts in Latin-1.
_TIMED_TEXTS = re.compile(rb"([+-][\d.]+)(?:\x15([\d.]*))?\x14([^\x00]*)")


class _Recording:
    """edfio would load all of a BDF file, so it is given the header with just the records that are wanted."""

    def __init__(self, path: Path) -> None:
        data = np.memmap(path, mode="r")
        self.width = 3 if data[0] == 255 else 2
        edfio = library("edfio")
        read = edfio.read_bdf if self.width == 3 else edfio.read_edf
        self.parse = functools.partial(read, header_encoding="latin-1")
        self.header = data[: 256 * (1 + int(data[252:256].tobytes()))].tobytes()
        self.stated = self.parse(self.header)
        counts = [signal.samples_per_data_record for signal in self.stated._signals]
        self.edges = self.width * np.cumsum([0, *counts])
        body, size = data[len(self.header) :], self.edges[-1]
        self.records: Any = np.asarray(body[: len(body) // size * size]).reshape(-1, size)
        # A recorder that was not stopped leaves -1 here.
        if (count := int(self.header[236:244])) > len(self.records):
            raise FileError(f"it is cut off after {len(self.records)} of {count} records")
        self.records = self.records[: count if count > 0 else None]
        self.block = functools.lru_cache(maxsize=1)(self._block)

    def _block(self, first: int, last: int) -> Any:
        reserve(6 * self.records[first:last].size)
        return self.parse(self.header + self.records[first:last].tobytes())._signals

    def stored(self, index: int) -> Any:
        return self.records[:, self.edges[index] : self.edges[index + 1]]

    def values(self, index: int) -> Lazy:
        count = self.stated._signals[index].samples_per_data_record

        def read(start: int, stop: int) -> Any:
            return self.block(start // count, -(-stop // count))[index].data[start % count :][: stop - start]

        return series(len(self.records) * count, float, read)


def _timed_texts(recording: _Recording, indices: list[int]) -> tuple[Any, list[dict[str, Any]]]:
    """When each record starts, and the annotations."""
    onsets, annotations = [], []
    for index in indices:
        for record in recording.stored(index):
            lists = _TIMED_TEXTS.findall(record.tobytes())
            if index == indices[0]:
                onsets.append(float(lists[0][0]) if lists else np.nan)
            annotations += [
                {"label": decoded(text), "start": float(onset), "stop": float(onset) + float(duration or 0)}
                for onset, duration, texts in lists
                for text in texts.split(b"\x14")
                if text
            ]
    return np.array(onsets), annotations


def _triggers(codes: Any, step: float) -> list[dict[str, Any]]:
    edges = np.flatnonzero(np.diff(codes, prepend=0, append=0))
    return [
        {"label": str(codes[start]), "start": start * step, "stop": stop * step}
        for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
        if codes[start]
    ]


def _start_time(header: bytes, stated: Any, offset: float) -> dict[str, Any]:
    with suppress(ValueError):  # The date may be withheld.
        clock = datetime.time(*map(int, re.findall(rb"\d+", header[176:184])[:3]))  # type: ignore[arg-type]
        day = stated.recording.startdate if header[88:97] == b"Startdate" else None
        day = (
            day or datetime.datetime.strptime(re.sub(r"\D", ".", header[168:176].decode()), "%d.%m.%y").date()
        )
        return {"start_time": datetime.datetime.combine(day, clock, datetime.UTC).timestamp() + offset}
    return {}


@reader(".edf", ".bdf", title="EDF and BDF", signatures=[b"\xffBIOSEMI"])
def read_edf(path: Path) -> Contents:
    recording = _Recording(path)
    signals, duration = recording.stated._signals, recording.stated.data_record_duration
    texts = [index for index, signal in enumerate(signals) if signal.label.endswith("DF Annotations")]
    if len(texts) == len(signals) or not len(recording.records):
        raise FileError("it holds no samples, and at most annotations")
    onsets, annotations = _timed_texts(recording, texts)
    start = onsets[0] if texts and np.isfinite(onsets[0]) else 0.0
    for each in annotations:
        each["start"], each["stop"] = each["start"] - start, each["stop"] - start
    gaps = recording.header[192:197].endswith(b"+D") and not np.allclose(np.diff(onsets), duration, 0, 1e-6)

    def time(index: int) -> Axis:
        count = signals[index].samples_per_data_record
        if not gaps:
            return Axis("time", 0, duration / count, "s")
        return axis_at("time", np.add.outer(onsets - start, np.arange(count) * duration / count).ravel(), "s")

    # BioSemi's channel of triggers, which are its lower 16 bits.
    status = [index for index, each in enumerate(signals) if recording.width == 3 and each.label == "Status"][
        :1
    ]
    codes = [
        np.ascontiguousarray(recording.stored(i).reshape(-1, 3)[:, :2]).view("<u2").ravel() for i in status
    ]
    if status and not gaps:
        annotations += _triggers(codes[0], duration / signals[status[0]].samples_per_data_record)
    attrs = _start_time(recording.header, recording.stated, start)
    if annotations:
        attrs["annotations"] = sorted(annotations, key=lambda each: each["start"])

    counts = [signal.samples_per_data_record for signal in signals]
    groups = grouped(
        (count, index) for index, count in enumerate(counts) if count and index not in texts + status
    )
    keys = distinct(signals[g[0]].label if len(g) == 1 else f"{counts[g[0]] / duration:g} Hz" for g in groups)
    contents: Contents = {}
    for key, group in zip(keys, groups, strict=True):
        channels = [
            Channel(
                signals[index].label.strip(),
                signals[index].physical_dimension.strip(),
                recording.values(index),
            )
            for index in group
        ]
        contents |= side_by_side(key, channels, time(group[0]), attrs)
    if status:
        contents["Status"] = Array(codes[0], [time(status[0])], "", attrs, auxiliary=bool(groups))
    return contents
