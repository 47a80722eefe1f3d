"""Saving a data set, and writing CSV quickly enough for millions of rows."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.atomic import replacing
from workbench.data.columns import guarded
from workbench.data.dataset import Column, Dataset
from workbench.units import split_unit

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")
_CELLS_AT_ONCE = 100_000
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^[\s#%!/]|\s$')
_NEEDS_CARE = re.compile(r"""[",;\t\r=@]|\n[ '+#%!/-]| \n""")


def save(dataset: Dataset, path: Path | str, monitor: Monitor | None = None, *, for_excel: bool = False) -> None:
    """Save every row and column, with units, as CSV or HDF5 by the suffix. A failure leaves an old file whole."""
    path = Path(path)
    if path.suffix.lower() not in (".csv", *HDF5_SUFFIXES):
        raise InputError(f"Cannot tell the format of {path.name}: end its name in .csv or .h5.")
    monitor = monitor or Monitor()
    if path.suffix.lower() in HDF5_SUFFIXES:
        from workbench.data.hdf5 import write_hdf5

        with replacing(path) as scratch:
            write_hdf5(dataset, scratch, monitor)
            monitor.check()
    else:
        with csv_file(path, for_excel=for_excel) as stream:
            write_csv(stream, dataset.columns, header=True, monitor=monitor)
            monitor.check()


@contextmanager
def csv_file(path: Path, *, for_excel: bool) -> Iterator[IO[bytes]]:
    """A stream that becomes the file. Excel needs a byte-order mark to show µ and Ω, and scripts trip over one."""
    with replacing(path) as scratch, scratch.open("wb") as stream:
        stream.write(codecs.BOM_UTF8 * for_excel)
        yield stream


def write_csv(stream: IO[bytes], columns: Sequence[Column], header: bool, monitor: Monitor | None = None) -> None:
    """Write UTF-8 with commas and exact numbers. Text that a spreadsheet would run gets a leading apostrophe."""
    if header:
        stream.write(_header(columns).encode())
    rows, step = len(columns[0].values), max(1, _CELLS_AT_ONCE // len(columns))
    for start in range(0, rows, step):
        if monitor:
            monitor.report("Writing", start / rows)
        cells = [_cells(column, slice(start, start + step)) for column in columns]
        # A lone gap would be an empty line, which readers skip.
        lines = map(",".join, zip(*cells, strict=True)) if len(cells) > 1 else (cell or '""' for cell in cells[0])
        stream.write(("\n".join(lines) + "\n").encode(errors="replace"))


def _header(columns: Sequence[Column]) -> str:
    """Units go beside the names, unless a name would then not read back: then they get a line of their own."""
    if all(split_unit(column.heading) == (column.name, column.unit) for column in columns if column.unit):
        lines = [[column.heading for column in columns]]
    else:
        lines = [[column.name for column in columns], [f"[{column.unit}]" for column in columns]]
    return "".join(",".join(map(_quoted, line)) + "\n" for line in lines)


def _cells(column: Column, rows: slice) -> list[str]:
    column = column.spelling or column
    values = column.values[rows]
    if column.levels is None:
        if np.isinf(values).any():
            return column.text(rows)
        # A JSON encoder finds each float's shortest exact form several times faster than repr.
        text = msgspec.json.encode(values.tolist()).decode()[1:-1] + ","
        return text.replace(".0,", ",").replace("null", "").split(",")[:-1]
    if len(column.levels) < len(values):
        levels = np.array([*map(_quoted, column.levels), ""], dtype=object)
        return list(levels[values].tolist())
    cells = column.text(rows)
    together = "\n".join(["", *cells, ""])
    plain = together.count("\n") == len(cells) + 1 and not _NEEDS_CARE.search(together)
    return cells if plain else list(map(_quoted, cells))


def _quoted(text: str) -> str:
    text = guarded(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
