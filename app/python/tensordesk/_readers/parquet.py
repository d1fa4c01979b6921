"""Parquet, through PyArrow."""

from pathlib import Path
from typing import Any

import numpy as np

from .._errors import FileError
from .arrays import Contents, Lazy, name_and_unit, series
from .channels import Channel, table, time_column
from .limits import library, reserve
from .remote import reader


def _dtype(kind: Any) -> np.dtype[Any]:
    """Numbers are fractions, as in any table, so that an empty cell can be NaN."""
    types = library("pyarrow").types
    if types.is_dictionary(kind):
        return _dtype(kind.value_type)
    if types.is_timestamp(kind) or types.is_date(kind):
        return np.dtype(f"M8[{getattr(kind, 'unit', 'ms')}]")
    if types.is_duration(kind) or types.is_time(kind):
        return np.dtype(f"m8[{kind.unit}]")
    if types.is_float32(kind):
        return np.dtype(np.float32)
    numeric = (types.is_integer, types.is_floating, types.is_boolean, types.is_decimal)
    return np.dtype(float if any(test(kind) for test in numeric) else object)


def _column(file: Any, field: Any, edges: Any) -> Channel:
    arrow = library("pyarrow")
    matrix = arrow.types.is_fixed_size_list(field.type)
    cell = [field.type.list_size] if matrix else []
    dtype = _dtype(field.type.value_type if matrix else field.type)
    latest: dict[range, Any] = {}

    def read(start: int, stop: int) -> Any:
        groups = range(np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, stop))
        # The format unpacks whole groups of rows, and the next slice is likely to want the same.
        if groups not in latest:
            reserve(int(edges[groups.stop] - edges[groups.start]) * dtype.itemsize * max([1, *cell]))
            values = file.read_row_groups(groups, [field.name], use_threads=False).column(field.name)
            values = values.combine_chunks()
            values = values.flatten() if matrix else values
            if arrow.types.is_time(values.type):
                values = (
                    values.view(f"int{values.type.bit_width}")
                    .cast("int64")
                    .view(arrow.duration(values.type.unit))
                )
            latest.clear()
            latest[groups] = values.to_numpy(zero_copy_only=False).astype(dtype).reshape(-1, *cell)
        return latest[groups][start - edges[groups.start] : stop - edges[groups.start]]

    stated = field.metadata or {}
    name, unit = name_and_unit(field.name)
    unit = (stated.get(b"unit") or stated.get(b"units") or b"").decode() or unit
    rows = series(edges[-1], dtype, read)
    values = Lazy([edges[-1], *cell], dtype, lambda box: rows[box[0]][:, box[1]]) if matrix else rows
    return Channel(name or field.name, unit, values)


@reader(".parquet", ".parq", ".pq", title="Parquet", signatures=[b"PAR1"])
def read_parquet(path: Path) -> Contents:
    file = library("pyarrow.parquet").ParquetFile(path.open("rb"), page_checksum_verification=True)
    edges = np.cumsum(
        [0, *(file.metadata.row_group(number).num_rows for number in range(file.num_row_groups))]
    )
    if not edges[-1]:
        raise FileError("it has no rows")
    columns = {field.name: _column(file, field, edges) for field in file.schema_arrow}
    # pandas says which columns were its index.
    stated = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in stated if isinstance(name, str) and name in columns]
    for name in names:
        if name.startswith("__index_level_"):
            timed = columns[name].values.dtype.kind in "mM"
            columns[name] = columns[name]._replace(name="time" if timed else "row")
    indices = [columns.pop(name) for name in names]
    # Time is the row axis even where pandas had another, such as the numbers of the rows that a filter left.
    time = time_column([*indices, *columns.values()])
    index = time[1] if time else indices[0] if len(indices) == 1 else None
    kept = [each for each in indices if each.name != "row" and each is not index] + list(columns.values())
    return table("data", [column for column in kept if not time or column is not time[0]], index)
