"""One pass through an entry's files, a chunk at a time, with its edits made as if on the whole."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from algorithms.base.monitor import Monitor
from algorithms.base.notes import about
from algorithms.base.phrases import listed
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.analysis.streaming.chunks import GLANCE_ROWS, chunk_rows
from workbench.data.classes import tidied
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.edits import RowEdits, with_cell_edits, with_roles
from workbench.data.matching import unit_change
from workbench.data.missing_codes import converted
from workbench.data.reading import read_chunks, read_start
from workbench.data.steps import needs_whole


def start_of(origin: Origin, monitor: Monitor) -> Dataset:
    """The first rows of each file, from which the roles are proposed."""
    glance = read_start(origin.paths, origin.options, origin.combine, GLANCE_ROWS, monitor.quiet())
    rows = max(chunk_rows(len(glance.columns)) // len(origin.paths), GLANCE_ROWS)
    return read_start(origin.paths, origin.options, origin.combine, rows, monitor.quiet())


class Pass:
    """One reading of the files in chunks, each with the columns and roles of `model` and without excluded rows."""

    def __init__(self, start: Entry) -> None:
        self._start, self._origin, self._edits = start.raw, start.origin, start.edits
        corrected = with_cell_edits(start.raw, start.edits)
        self.model, self._row_edits = with_roles(corrected, start.raw, start.edits), RowEdits(start.edits)
        self._last_chunks: list[Dataset] = []
        self._notes = list(corrected.notes[len(start.raw.notes) :])
        self._spellings: dict[str, list[str]] = {}

    def chunks(self, monitor: Monitor) -> Iterator[Dataset]:
        if needs_whole(self._start.read_as):  # so the start is all of it
            self._last_chunks = [replace(self._start, columns=())]
            yield self._edited(self._start)
        else:
            yield from self._chunks(monitor)
        self._row_edits.check(self.model.name)

    def _chunks(self, monitor: Monitor) -> Iterator[Dataset]:
        rows = chunk_rows(len(self._start.columns))
        for place, source in enumerate(self._start.sources):
            assert source.path is not None
            for chunk in read_chunks(Path(source.path), self._origin.options, rows, monitor):
                self._last_chunks[place:] = [replace(chunk, columns=())]
                yield self._edited(self._conformed(chunk, place))
                self._notes = list(dict.fromkeys(self._notes))

    def described(self, dataset: Dataset) -> Dataset:
        """The data set with the sources, notes and doubts of the whole pass."""
        parts, several = self._last_chunks, len(self._last_chunks) > 1
        notes = [about(part.name, note) if several else note for part in parts for note in part.notes]
        return replace(
            dataset,
            sources=tuple(source for part in parts for source in part.sources),
            notes=(*notes, *self._notes, f"Roles were proposed from the first {self._start.rows:,} rows."),
            doubts=tuple(about(part.name, text) if several else text for part in parts for text in part.doubts),
        )

    def _conformed(self, chunk: Dataset, place: int) -> Dataset:
        """The chunk of file number `place`, with the columns and units that the files have together."""
        own = {column.name: column for column in chunk.columns}
        if late := own.keys() - set(self._start.names):
            self._notes.append(f"Left out, since the first rows lack them: {listed(sorted(late))}.")
        columns = []
        for model in self._start.columns:
            column = own.get(model.name)
            if column is None:
                # The file's name, its class, or the gaps for a column that it lacks: all as in its first row.
                first = int(np.argmax(self._start.columns[0].values == place))
                column = model.take(np.full(chunk.rows, first))
            elif model.numeric and not column.numeric:
                column = Column(model.name, np.full(chunk.rows, np.nan), unit=model.unit, spelling=column)
            elif model.numeric:
                column = converted(column, unit_change(chunk, column, model.unit, self._notes), model.unit)
            columns.append(column)
        return replace(chunk, columns=tuple(columns))

    def _edited(self, chunk: Dataset) -> Dataset:
        pairs = zip(with_cell_edits(chunk, self._edits).columns, self.model.columns, strict=True)
        columns = [column.used_as(model.role, logarithm=model.logarithm) for column, model in pairs]
        columns = [tidied(each, self._notes, self._spellings) if each.role == Role.label else each for each in columns]
        chunk = self._row_edits.made(replace(chunk, columns=tuple(columns)))
        return chunk if chunk.excluded is None else chunk.take(~chunk.excluded)
