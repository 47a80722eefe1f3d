"""The child process: answers requests about HDF5 files until its standard input closes."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import hdf5plugin  # noqa: F401 - importing it registers Blosc, Zstandard, LZ4 and the rest
import numpy as np
from numpy.typing import NDArray

from algorithms.errors import InputError
from workbench.data import limits
from workbench.data.columns import unique_names
from workbench.data.hdf5 import browser
from workbench.data.hdf5.choice import choose
from workbench.data.hdf5.fields import Field
from workbench.data.hdf5.messages import (
    Block,
    Header,
    Heading,
    Message,
    Peek,
    Read,
    Ready,
    Refusal,
    Request,
    receive,
    send,
)
from workbench.data.hdf5.tree import Entry, Opened, TooLarge, cause
from workbench.data.hdf5.watchdog import Watchdog
from workbench.data.options import Ambiguous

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
        while isinstance(request := receive(requests), Request):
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


def _replies(request: Request, watchdog: Watchdog) -> Iterator[Reply]:
    """The last reply waits until the file is closed: on Windows an open file cannot be replaced."""
    path = Path(os.fsdecode(request.path))
    last: Reply
    try:
        with closing(Opened(path, request.options.encoding or "utf-8", watchdog)) as opened:
            if isinstance(request, Read):
                last = yield from _table(opened.root(), request)
            else:
                look = browser.preview if isinstance(request, Peek) else browser.listing
                last = (look(opened.root(), request.options),)
    except Ambiguous as error:
        last = (Refusal(str(error), error.tables),)
    except (InputError, TooLarge) as error:
        last = (Refusal(f"Cannot read {path.name}: {error}"),)
    except Exception as error:  # h5py reports damage through nearly every built-in exception.
        last = (Refusal(f"Cannot read {path.name}: it is damaged or incomplete ({cause(error)})."),)
    yield last


def _table(root: Entry, request: Read) -> Generator[Reply, None, Reply]:
    table, tables = choose(root, request.options)
    limits.check_size(min(request.rows or table.rows, table.rows), table.width, f"the table {table.name}")
    parts = table.fields()
    numeric = [field.is_numeric() for field in parts[0]]
    names = unique_names(field.name for field in parts[0])
    headings = tuple(
        Heading(name, field.unit, is_numeric, field.role, field.logarithm)
        for name, field, is_numeric in zip(names, parts[0], numeric, strict=True)
    )
    reply: Reply = (
        Header(
            table.rows,
            headings,
            table.name,
            tables,
            table.transposed,
            table.notes,
            table.doubts,
            table.ordered,
            table.rates_unknown,
        ),
    )
    step, done = max(_BLOCK_CELLS // len(names), _FEWEST_BLOCK_ROWS), 0
    chunk = request.rows or table.rows
    for part, fields in zip(table.parts, parts, strict=True):
        start = 0
        while start < part.rows:
            stop = min(start + step, part.rows, start + chunk - (done + start) % chunk)
            yield reply
            reply, start = _block(fields, sum(numeric), start, stop), stop
        done += part.rows
        fields.clear()  # Lets go of what this part has read ahead.
    return reply


def _block(fields: list[Field], numeric: int, start: int, stop: int) -> Reply:
    numbers = np.empty((numeric, stop - start))
    rows, levels, codes = iter(numbers), {}, []
    for place, field in enumerate(fields):
        cells = field.read(start, stop)
        if cells.numbers is not None:
            next(rows)[:] = cells.numbers
        if cells.codes is not None:
            levels[place] = list(cells.levels)
            codes.append(np.ascontiguousarray(cells.codes, np.int32))
    arrays: list[NDArray[Any]] = [numbers.ravel(), *codes]
    return (Block(stop - start, levels), *arrays)


if __name__ == "__main__":
    serve()
