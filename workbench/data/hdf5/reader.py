"""Reading and browsing, as the caller sees them. Every call may wait on a disk: keep it off the GUI thread."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.notes import doubt
from workbench.data.dataset import Column, Dataset, Role, number_text
from workbench.data.hdf5.messages import List, Node, NodeListing, Peek, Read, RowBlock, TableHeader, TablePreview
from workbench.data.hdf5.process import Worker, asking
from workbench.data.options import GUESS, ReadOptions
from workbench.data.readers import Reader
from workbench.data.spec_limits import SpecLimits

PATIENCE_SECONDS = 10.0
_SIGNATURE = b"\x89HDF\r\n\x1a\n"


class Hdf5Reader(Reader):
    def recognises(self, path: Path) -> bool:
        return is_hdf5(path)

    def read(self, path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
        return read_hdf5(path, options, monitor)

    def chunks(self, path: Path, options: ReadOptions, rows: int, monitor: Monitor) -> Iterator[Dataset]:
        return hdf5_chunks(path, options, rows, monitor)


READER = Hdf5Reader()


def is_hdf5(path: Path) -> bool:
    """The signature is at the start, or after a user block (as MATLAB writes) of 512, 1024, ... bytes."""
    try:
        size = path.stat().st_size if path.is_file() else 0
        places = [place for place in (0, *(512 << power for power in range(40))) if place < size]
        if not places:
            return False
        with path.open("rb", buffering=0) as file:
            return any(file.seek(place) == place and file.read(8) == _SIGNATURE for place in places)
    except OSError:
        return False


def read_hdf5(path: Path, options: ReadOptions = GUESS, monitor: Monitor | None = None) -> Dataset:
    """The table that `options.table` names, or else the one that stands out. Raises Ambiguous if none does."""
    [dataset] = hdf5_chunks(path, options, 0, monitor)
    return dataset


def hdf5_chunks(
    path: Path, options: ReadOptions = GUESS, rows: int = 100_000, monitor: Monitor | None = None
) -> Iterator[Dataset]:
    """The same table, `rows` rows at a time (0 for all). Each chunk has its own levels for text."""
    monitor = monitor or Monitor()
    monitor.report(f"Searching {path.name}", 0)
    with asking(Read(_address(path), options, PATIENCE_SECONDS, rows), path.name, monitor) as worker:
        header = worker.answer(TableHeader)
        for start in range(0, header.rows, rows or header.rows):
            chunk = _Chunk(path, header, start, min(rows or header.rows, header.rows - start))
            while chunk.filled < chunk.rows:
                monitor.report(f"Reading {path.name}", (start + chunk.filled) / header.rows)
                chunk.add_block(worker)
            yield Dataset(
                path.name,
                chunk.columns(),
                tables=header.tables,
                notes=header.notes,
                doubts=tuple(doubt(text, *settling) for text, settling in header.doubts.items()),
                ordered=header.ordered,
                rates_unknown=header.rates_unknown,
                rate=header.rate,
                roles_saved=all(heading.role for heading in header.headings),
                read_as=msgspec.structs.replace(options, table=header.table or None, transposed=header.transposed),
            )


def children(path: Path, inner: str = "/", monitor: Monitor | None = None) -> tuple[Node, ...]:
    """What lies directly in the group at `inner`. No data is read."""
    request = List(_address(path), ReadOptions(table=inner), PATIENCE_SECONDS)
    with asking(request, path.name, monitor or Monitor()) as worker:
        return worker.answer(NodeListing).nodes


def preview(path: Path, inner: str, monitor: Monitor | None = None) -> TablePreview:
    """The first cells of what `ReadOptions(table=inner)` would read."""
    request = Peek(_address(path), ReadOptions(table=inner), PATIENCE_SECONDS)
    with asking(request, path.name, monitor or Monitor()) as worker:
        return worker.answer(TablePreview)


def _address(path: Path) -> bytes:
    return os.fsencode(path.absolute())


class _Text:
    """Joins blocks that were each coded on their own."""

    def __init__(self, rows: int) -> None:
        self.codes = np.full(rows, -1, np.int32)
        self.levels: dict[str, int] = {}

    def code(self, cells: list[str]) -> np.typing.NDArray[np.int32]:
        levels = self.levels
        return np.array([levels.setdefault(cell, len(levels)) if cell else -1 for cell in cells], np.int32)

    def column(self, name: str, unit: str = "", role: Role = Role.ignored) -> Column:
        return Column(name, self.codes, tuple(self.levels), unit, role)


class _Chunk:
    """Receives numbers straight into the one array that the columns will share."""

    def __init__(self, path: Path, header: TableHeader, first_row: int, rows: int) -> None:
        self.path, self.first_row = path, first_row
        self.headings, self.rows, self.filled = header.headings, rows, 0
        places = [place for place, heading in enumerate(header.headings) if heading.numeric]
        # With the label last, the features lie evenly spaced and their matrix is a view.
        layout = sorted(places, key=lambda place: self.headings[place].role not in (None, Role.feature))
        self.numbers = dict(sorted(zip(layout, np.empty((len(places), rows)), strict=True)))
        self.texts: dict[int, _Text] = {}

    def add_block(self, worker: Worker) -> None:
        block = worker.answer(RowBlock)
        span = slice(self.filled, self.filled + block.rows)
        for place, values in self.numbers.items():
            if not self.headings[place].extent:
                worker.fill(values[span])
        for place, levels in block.levels.items():
            if place not in self.texts:
                self.texts[place] = _Text(self.rows)
            text = self.texts[place]
            worker.fill(text.codes[span])
            text.codes[span] = text.code([*levels, ""])[text.codes[span]]
        self._read_extents(span)
        self.filled = span.stop

    def _read_extents(self, span: slice) -> None:
        """Columns that share the file's rows take their values from one reading of them."""
        rows, offset, band = span.stop - span.start, None, b""
        with self.path.open("rb") as file:
            for place, values in self.numbers.items():
                if extent := self.headings[place].extent:
                    if extent.offset != offset:
                        offset = extent.offset
                        file.seek(offset + (self.first_row + span.start) * extent.row_bytes)
                        band = file.read(rows * extent.row_bytes)
                    if len(band) < rows * extent.row_bytes:
                        raise InputError(f"Cannot read {self.path.name}: it ends before its data does.")
                    with np.errstate(invalid="ignore", over="ignore"):
                        values[span] = np.ndarray(rows, extent.dtype, band, extent.within, (extent.row_bytes,))

    def columns(self) -> tuple[Column, ...]:
        return tuple(map(self._column, range(len(self.headings))))

    def _column(self, place: int) -> Column:
        heading, text = self.headings[place], self.texts.get(place)
        if not heading.numeric:
            return self.texts[place].column(heading.name, heading.unit, heading.role or Role.ignored)
        values = self.numbers[place]
        if text:
            # Only the blocks that need it come with a spelling.
            plain = np.flatnonzero((text.codes < 0) & ~np.isnan(values))
            text.codes[plain] = text.code([number_text(float(value)) for value in values[plain]])
        spelling = text.column(heading.name) if text else None
        role = heading.role or Role.feature
        rows = range(self.first_row, self.first_row + self.rows)
        limits = SpecLimits.of_changes(heading.limits, rows) if heading.limits else None
        return Column(heading.name, values, None, heading.unit, role, heading.logarithm, spelling, limits=limits)
