"""One pass through an entry's files, a chunk at a time, with its edits made as if on the whole."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.analysis.streaming.chunks import GLANCE_ROWS, chunk_rows
from workbench.data.classes import renamed_classes, tidied
from workbench.data.dataset import Column, Dataset, Role, suggestion
from workbench.data.edits import Edits, edited
from workbench.data.matching import unit_change
from workbench.data.missing_codes import converted
from workbench.data.reading import read_chunks, read_start


def start_of(origin: Origin, monitor: Monitor) -> Dataset:
    """The first rows of each file, from which the roles are proposed."""
    glance = read_start(origin.paths, origin.options, origin.combine, GLANCE_ROWS, monitor.quiet())
    rows = max(chunk_rows(len(glance.columns)) // len(origin.paths), GLANCE_ROWS)
    return read_start(origin.paths, origin.options, origin.combine, rows, monitor.quiet())


class Pass:
    """`model` has the columns and roles of every chunk. Rows that are excluded or left out are in none."""

    def __init__(self, start: Entry) -> None:
        self._start, self._origin, self._edits = start.raw, start.origin, start.edits
        corrected = edited(start.raw, start.edits.corrections)
        model = edited(corrected, Edits(limit_label=start.edits.limit_label, roles=start.edits.roles))
        logged = {model.column(name).name for name in start.edits.logarithms}
        columns = (c.used_as(c.role, logarithm=c.logarithm or c.name in logged) for c in model.columns)
        self.model = replace(model, columns=tuple(columns))
        self._excluded = np.array(start.edits.excluded, np.int64)
        self._rows = 0
        self._last_chunks: list[Dataset] = []
        self._notes = list(corrected.notes[len(start.raw.notes) :])
        self._spellings: dict[str, list[str]] = {}
        self._classes: dict[str, None] = {}  # as the files spell them

    def chunks(self, monitor: Monitor) -> Iterator[Dataset]:
        rows = chunk_rows(len(self._start.columns))
        for place, source in enumerate(self._start.sources):
            assert source.path is not None
            for chunk in read_chunks(Path(source.path), self._origin.options, rows, monitor):
                self._last_chunks[place:] = [replace(chunk, columns=())]
                yield self._edited(self._conformed(chunk, place))
                self._rows += chunk.rows
                self._notes = list(dict.fromkeys(self._notes))
        self._check_edits()

    def described(self, dataset: Dataset) -> Dataset:
        """With the sources, notes and doubts of the whole pass."""
        parts = self._last_chunks
        leads = [f"{part.name}: " if len(parts) > 1 else "" for part in parts]
        notes = [lead + note for lead, part in zip(leads, parts, strict=True) for note in part.notes]
        return replace(
            dataset,
            sources=tuple(source for part in parts for source in part.sources),
            notes=(*notes, *self._notes, f"Roles were proposed from the first {self._start.rows:,} rows."),
            doubts=tuple(lead + doubt for lead, part in zip(leads, parts, strict=True) for doubt in part.doubts),
        )

    def _conformed(self, chunk: Dataset, place: int) -> Dataset:
        """With the columns and units of the files together."""
        own = {column.name: column for column in chunk.columns}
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
        chunk = edited(edited(chunk, self._edits.corrections), Edits(limit_label=self._edits.limit_label))
        kept = np.ones(chunk.rows, bool)
        excluded = self._excluded - self._rows
        kept[excluded[(excluded >= 0) & (excluded < chunk.rows)]] = False
        columns = []
        for column, model in zip(chunk.columns, self.model.columns, strict=True):
            column = column.used_as(model.role, logarithm=model.logarithm)
            if model.role == Role.label:
                column = tidied(column, self._notes, self._spellings)
                self._classes |= dict.fromkeys(column.coded()[1])
                column = renamed_classes(column, dict(self._edits.merged))
                codes, levels = column.coded()
                kept &= np.array([*(level not in self._edits.left_out for level in levels), True])[codes]
            columns.append(column)
        return replace(chunk, columns=tuple(columns if kept.all() else (column.take(kept) for column in columns)))

    def _check_edits(self) -> None:
        """Only now is it known which classes and rows there are."""
        merged, found = dict(self._edits.merged), list(self._classes)
        for named, classes in ((merged, found), (self._edits.left_out, [merged.get(name, name) for name in found])):
            for name in named:
                if name not in classes:
                    raise InputError(f"{self.model.name} has no class “{name}”. {suggestion(name, classes)}")
        if (last := int(self._excluded.max(initial=-1))) >= self._rows:
            raise InputError(f"{self.model.name} has {self._rows:,} rows, so row {last + 1:,} cannot be excluded.")
