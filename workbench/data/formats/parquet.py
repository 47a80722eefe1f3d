"""The columns of a Parquet file. Only the child process may call this: the library can abort on a damaged file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from arro3.core import ChunkedArray, DataType, Table
from arro3.io import read_parquet

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.columns import number_column, uniquely_named
from workbench.data.dataset import Column
from workbench.data.formats.cells import cells_column, record_columns
from workbench.data.formats.files import ADVICE, content_of
from workbench.data.limits import check_columns, check_memory, check_unpacked
from workbench.data.packed import is_packed
from workbench.units import split_unit

_BATCH_ROWS = 2**16
_SECONDS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def parquet_columns(path: Path, advance: Callable[[int], None]) -> list[Column]:
    """`advance` is told the bytes of each step that is about to be taken."""
    size, batches, held = path.stat().st_size, [], 0
    try:
        reader = read_parquet(content_of(path, Monitor()) if is_packed(path) else path, batch_size=_BATCH_ROWS)
        schema = reader.schema
        check_columns(len(schema), "it")
        advance(size)
        for batch in reader:
            advance(size)
            batches.append(batch)
            check_unpacked(held := held + max(batch.nbytes, 8 * batch.num_rows * len(schema)), size, "it")
            check_memory(2 * held, "it", ADVICE)
        if not held:
            raise InputError("it holds no rows.")
        table, columns = Table.from_batches(batches, schema=schema), list[Column]()
        for place, name in enumerate(schema.names):
            advance(held)
            columns += _columns("index" if name == "__index_level_0__" else name, table.column(place))
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        raise ValueError(str(error)) from error
    return uniquely_named(columns)


def _columns(heading: str, cells: ChunkedArray) -> Iterator[Column]:
    (name, unit), kind = split_unit(heading), cells.type
    if DataType.is_dictionary(kind) and kind.value_type:
        cells = cells.cast(kind := kind.value_type)
    if DataType.is_nested(kind):
        yield from record_columns([{heading: cell} for cell in cells.to_pylist()], "it", Monitor())
    elif DataType.is_duration(kind):
        yield number_column(name, _numbers(cells.cast(DataType.int64())) / _SECONDS[kind.time_unit or "s"], "s")
    elif DataType.is_decimal(kind) or DataType.is_floating(kind):
        yield number_column(name, _numbers(cells.cast(DataType.float64())), unit)
    elif DataType.is_integer(kind) and not cells.null_count:
        yield number_column(name, _numbers(cells), unit)
    elif DataType.is_temporal(kind):
        # In UTC, since the library knows no time zones by name.
        plain = cells.cast(DataType.int64()).cast(DataType.timestamp(kind.time_unit or "s")) if kind.tz else cells
        yield cells_column(name, plain.cast(DataType.string()).to_pylist())
    else:
        yield cells_column(name, cells.to_pylist(), unit)


def _numbers(cells: ChunkedArray) -> Any:
    pieces = [np.array(chunk.to_pylist(), float) if chunk.null_count else chunk.to_numpy() for chunk in cells.chunks]
    return np.concatenate(pieces)
