"""Making each handful of new rows like the first: the same steps, columns, units and roles."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from algorithms.base.monitor import Monitor
from algorithms.base.notes import Topic, as_note
from workbench.data.columns import coded_column, unique_names
from workbench.data.combining import stacked
from workbench.data.dataset import Column, Dataset, Role, Source
from workbench.data.following.open_runs import Finished
from workbench.data.following.pile import only_rows
from workbench.data.following.wanted import Wanted
from workbench.data.matching import loose_name
from workbench.data.options import ReadOptions
from workbench.data.roles import with_proposed_roles
from workbench.data.sentinels import without_sentinels
from workbench.data.steps import with_file_steps
from workbench.data.steps.one_hot import without_flags
from workbench.data.steps.pivot_chunks import conformed
from workbench.data.steps.windows import file_column
from workbench.data.vocabulary import Hint, hint

_CONTEXT_ROWS = 100  # a code such as 9999 shows only beside ordinary readings
_TELLING_ROWS = 30
_OF_ONE_PIECE = (Topic.step, Topic.proposal, Topic.no_label)


class Shaper:
    """Gives each piece of new rows the table steps, missing codes, columns and roles of the first."""

    def __init__(self, wanted: Wanted, *, names_files: bool) -> None:
        self._wanted, self._names_files = wanted, names_files
        self._first: Dataset | None = None
        self._recent: Dataset | None = None
        self._codes: dict[str, tuple[float, ...]] = {}

    def stepped(self, table: Dataset, options: ReadOptions, monitor: Monitor) -> Dataset:
        """The table after its steps, with gaps for the tests that these runs never reached."""
        table = with_file_steps(table, options, monitor.quiet())
        present = set(map(loose_name, table.names))
        absent = (
            Column(name, np.full(table.rows, np.nan), unit=unit)
            for name, unit in self._wanted.tests.items()
            if table.read_as.pivot and loose_name(name) not in present
        )
        return replace(table, columns=(*table.columns, *absent))

    def of_runs(self, runs: Finished, options: ReadOptions, monitor: Monitor) -> Dataset:
        """A row for each new run."""
        table = self.stepped(runs.with_earlier, options, monitor)
        return (
            table.take(runs.are_new) if table.rows == len(runs.are_new) else self.stepped(runs.lines, options, monitor)
        )

    def cleared(self, table: Dataset, options: ReadOptions, monitor: Monitor) -> Dataset:
        """With gaps in place of missing codes."""
        recent, rows = self._recent, table.rows
        if recent and rows < _CONTEXT_ROWS and _shape(recent) == _shape(table):
            table = stacked([recent, table], monitor)
        table = without_sentinels(table, options.missing, monitor, self._codes)
        self._codes |= {column.name: column.missing_codes for column in table.columns}
        self._recent = only_rows(table, np.arange(table.rows)[-_CONTEXT_ROWS:])
        return table.take(slice(table.rows - rows, None))

    def finished(self, table: Dataset, path: Path, monitor: Monitor) -> Dataset:
        notes = tuple(note for note in table.notes if as_note(note).topic not in _OF_ONE_PIECE)
        if self._names_files and not file_column(table):
            name = unique_names([*table.names, "file"])[-1]
            files = coded_column(name, np.zeros(table.rows, np.int32), [path.name], Role.identifier)
            table = replace(table, columns=(files, *table.columns))
        if self._first is None:
            table = without_flags(with_proposed_roles(table, monitor))
            if table.rows < _TELLING_ROWS and not file_column(table):
                table = self._with_every_name(table)
            self._first = only_rows(table, np.arange(0))
        roles = {column.name: column.role for column in self._first.columns}
        # The identifiers are written out, so they may not change.
        columns = tuple(
            column.used_as(roles.get(column.name, Role.ignored if column.role == Role.identifier else column.role))
            for column in conformed(table, self._first).columns
        )
        source = Source(path, path.name, rate=next((source.rate for source in table.sources), None))
        return replace(table, name=path.name, columns=columns, sources=(source,), notes=notes)

    def _with_every_name(self, table: Dataset) -> Dataset:
        """A few rows cannot show which columns name a part, so all that might do so count."""
        known = set(map(loose_name, (*self._wanted.tests, *self._wanted.known)))

        def with_role(column: Column) -> Column:
            if loose_name(column.name) in known:
                return column.used_as(Role.feature) if column.role == Role.identifier else column
            is_reading = column.numeric and (
                column.unit or column.limits or (column.values != column.values.round()).any()
            )
            is_answer = column.role == Role.label and hint(column.name) == Hint.LABEL
            return column if is_reading or is_answer or column.curve else column.used_as(Role.identifier)

        return replace(table, columns=tuple(map(with_role, table.columns)))


def _shape(table: Dataset) -> list[tuple[str, str, bool]]:
    return [(column.name, column.unit, column.numeric) for column in table.columns]
