"""The child process: answers requests about HDF5 files until its standard input closes."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import hdf5plugin  # noqa: F401 - importing it registers Blosc, Zstandard, LZ4 and the rest
import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.notes import as_note
from workbench.data import limits
from workbench.data.columns import unique_names
from workbench.data.hdf5 import browser
from workbench.data.hdf5.choice import choose
from workbench.data.hdf5.fields import ColumnCells, StoredColumn
from workbench.data.hdf5.messages import (
    ColumnHeading,
    Failure,
    FileRequest,
    Message,
    Peek,
    Read,
    Ready,
    RowBlock,
    TableHeader,
    receive,
    send,
)
from workbench.data.hdf5.rates import sample_rate
from workbench.data.hdf5.tables import CandidateTable
from workbench.data.hdf5.tree import Opened, TooLarge, TreeEntry, cause
from workbench.data.hdf5.watchdog import Watchdog
from workbench.data.options import Ambiguous
from workbench.data.readers import PARQUET, start_of

# A block stays in the processor's cache while its rows are turned into columns.
_BLOCK_CELLS = 2**17
_FEWEST_BLOCK_ROWS = 1024

Reply = tuple[Message, *tuple[NDArray[Any], ...]]


def serve() -> None:
    # Libraries print to standard output, which must not land among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _widen(answers)
    send(answers, Ready())
    with os.fdopen(0, "rb") as requests, suppress(EOFError), np.errstate(all="ignore"):
        while isinstance(request := receive(requests), FileRequest):
            watchdog = Watchdog(request.patience)
            for reply in _replies(request, watchdog):
                watchdog.rest()
                send(answers, *reply)
                watchdog.feed()
            watchdog.rest()


def _widen(pipe: IO[bytes]) -> None:
    """With room for a whole block, the two processes work at the same time."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 8 * _BLOCK_CELLS)


def _replies(request: FileRequest, watchdog: Watchdog) -> Iterator[Reply]:
    """The last reply waits until the file is closed: on Windows an open file cannot be replaced."""
    path = Path(os.fsdecode(request.path))
    last: Reply
    try:
        with closing(Opened(path, request.options.encoding or "utf-8", watchdog)) as opened:
            if isinstance(request, Read) and path.is_file() and re.match(PARQUET, start_of(path)):
                last = yield from _parquet(path, request, watchdog)
            elif isinstance(request, Read):
                last = yield from _table(opened.root(), request)
            else:
                look = browser.preview if isinstance(request, Peek) else browser.listing
                last = (look(opened.root(), request.options),)
    except Ambiguous as error:
        last = (Failure(str(error), error.tables),)
    except (InputError, TooLarge) as error:
        last = (Failure(f"Cannot read {path.name}: {error}", exceeds_memory=isinstance(error, limits.ExceedsMemory)),)
    except Exception as error:  # h5py reports damage through nearly every built-in exception.
        last = (Failure(f"Cannot read {path.name}: it is damaged or incomplete ({cause(error)})."),)
    yield last


def _table(root: TreeEntry, request: Read) -> Generator[Reply, None, Reply]:
    table, tables = choose(root, request.options)
    chunk = min(request.rows or table.rows, table.rows)
    limits.check_size(chunk, table.width, f"the table {table.name}")
    parts = table.fields()
    header = _header(table, parts[0], tables, sample_rate(root, table))
    piped = [place for place, heading in enumerate(header.headings) if not heading.extent]
    numeric = sum(header.headings[place].numeric for place in piped)
    step = max(_BLOCK_CELLS // max(len(piped), table.width // 4, 1), _FEWEST_BLOCK_ROWS)
    reply: Reply = (header,)
    done = 0
    for part, fields in zip(table.parts, parts, strict=True):
        start = 0
        while start < part.rows:
            stop = min(start + step, part.rows, start + chunk - (done + start) % chunk)
            yield reply
            reply = _block({place: fields[place].read(start, stop) for place in piped}, numeric, stop - start)
            start = stop
        done += part.rows
        fields.clear()  # Lets go of what this part has read ahead.
    return reply


def _parquet(path: Path, request: Read, watchdog: Watchdog) -> Generator[Reply, None, Reply]:
    from workbench.data.formats.parquet import parquet_columns

    columns, headings = parquet_columns(path, watchdog.feed), []
    for column in columns:
        changes = tuple(column.limits.changes().ravel().tolist()) if column.limits else ()
        headings.append(ColumnHeading(column.name, column.unit, column.numeric, None, False, changes, None))
    texts = {place: c.spelling or c for place, c in enumerate(columns) if c.spelling or not c.numeric}
    levels = {place: list(text.levels or ()) for place, text in texts.items()}
    arrays = [*(column.values for column in columns if column.numeric), *(text.values for text in texts.values())]
    rows = len(arrays[0])
    reply: Reply = (TableHeader(rows, tuple(headings), "", (), None, (), {}, False, False, None),)
    for start in range(0, rows, request.rows or rows):
        yield reply
        stop = min(start + (request.rows or rows), rows)
        reply = (RowBlock(stop - start, levels), *(array[start:stop] for array in arrays))
    return reply


def _header(
    table: CandidateTable, fields: list[StoredColumn], tables: tuple[str, ...], rate: float | None
) -> TableHeader:
    whole = len(table.parts) == 1
    headings = tuple(
        ColumnHeading(name, f.unit, f.is_numeric(), f.role, f.logarithm, f.limits, f.extent if whole else None)
        for name, f in zip(unique_names(field.name for field in fields), fields, strict=True)
    )
    doubts = {str(text): as_note(text).options for text in table.doubts}
    told = (table.notes, doubts, table.ordered, table.rates_unknown, rate)
    return TableHeader(table.rows, headings, table.name, tables, table.transposed, *told)


def _block(columns: dict[int, ColumnCells], numeric: int, rows: int) -> Reply:
    numbers = np.empty((numeric, rows))
    given = (cells.numbers for cells in columns.values() if cells.numbers is not None)
    for line, values in zip(numbers, given, strict=True):
        line[:] = values
    texts = {place: cells for place, cells in columns.items() if cells.codes is not None}
    arrays: list[NDArray[Any]] = [numbers.ravel()]
    arrays += [np.ascontiguousarray(cells.codes, np.int32) for cells in texts.values()]
    return (RowBlock(rows, {place: list(cells.levels) for place, cells in texts.items()}), *arrays)


if __name__ == "__main__":
    serve()
