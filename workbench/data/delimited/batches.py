"""Many small text files with one header, as a tester writes one for each part, parsed as a single text.

Working out a file's layout takes far longer than parsing a few lines, so it is done once for them all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.columns import text_column
from workbench.data.dataset import Column, Dataset
from workbench.data.delimited.offers import Sheet
from workbench.data.delimited.reader import READER, read_text
from workbench.data.delimited.source import TextSource
from workbench.data.options import ReadOptions
from workbench.data.readers import reader_of

MOST_BYTES = 2**15  # of a small file
LEAST_FILES = 20


def read_alike(files: Sequence[Path], options: ReadOptions, monitor: Monitor) -> dict[Path, Dataset]:
    """The tables of those files that can be read together. The others are left to be read one by one."""
    by_first_line: dict[bytes, dict[Path, list[bytes]]] = defaultdict(dict)
    for path in files:
        monitor.check()
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= MOST_BYTES and b"\0" not in (content := path.read_bytes()):
                lines = content.rstrip(b"\r\n").splitlines() or [b""]
                by_first_line[lines[0]][path] = lines
    tables: dict[Path, Dataset] = {}
    for alike in by_first_line.values():
        with suppress(InputError):
            tables |= _read_together(alike, options, monitor) if len(alike) >= LEAST_FILES else {}
    return tables


def _read_together(files: dict[Path, list[bytes]], options: ReadOptions, monitor: Monitor) -> dict[Path, Dataset]:
    """Nothing, unless each line below the header gives one row and there is nothing to say of any."""
    first = next(iter(files))
    if reader_of(first) is not READER or options.last_line:
        return {}
    alone = READER.read(first, options, monitor.quiet())
    top = max(alone.read_as.header_line or 0, alone.read_as.units_line or 0)
    heading = files[first][:top]
    bodies = {path: lines[top:] for path, lines in files.items() if lines[:top] == heading and lines[top:]}
    if not top or alone.read_as.transposed or alone.rows != len(bodies.get(first, ())):
        return {}
    text = b"\n".join([*heading, *(line for body in bodies.values() for line in body), b""])
    whole = read_text([Sheet("", TextSource(first.name, text, options.encoding))], options, monitor.quiet())
    ends = list(accumulate(map(len, bodies.values()), initial=0))
    if whole.rows != ends[-1] or whole.names != alone.names or whole.notes or whole.doubts or whole.tables[1:]:
        return {}
    return {
        path: replace(
            whole,
            columns=tuple(_part(column, slice(start, stop)) for column in whole.columns),
            read_as=whole.read_as.but(last_line=top + stop - start),
        )
        for path, (start, stop) in zip(bodies, pairwise(ends), strict=True)
    }


def _part(column: Column, rows: slice) -> Column:
    """With only its own words, and not those of all the files."""
    part = column.take(rows)
    if part.spelling:
        return replace(part, spelling=_part(part.spelling, slice(None)))
    own = None if part.numeric else text_column(part.name, part.text())
    return replace(part, values=own.values, levels=own.levels) if own else part
