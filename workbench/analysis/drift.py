"""Checking data sets for drift against a saved rule, for `quadric drift`, the report and the window."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.monitor import Monitor
from algorithms.drift.channels import KnownAnswers, class_indices
from algorithms.drift.check import NO_BASELINE as NO_BASELINE
from algorithms.drift.check import DriftCheck
from algorithms.drift.ledger import Mark
from algorithms.expressions.features import Input
from algorithms.rules.rule import Rule
from workbench.analysis.drift_report import DriftReport as DriftReport
from workbench.analysis.problem import taking, untested_rows
from workbench.analysis.recordings import check_rate
from workbench.analysis.repeating import with_recorded_mergers
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.matching import available, loose_name, matched
from workbench.data.vocabulary import Hint, hint
from workbench.export.rulefile import StoredRule


def has_baseline(stored: StoredRule) -> bool:
    return stored.rule.learnt_from is not None


def time_columns(dataset: Dataset) -> list[Column]:
    """The columns that say when each row was made, such as a date and a time of day."""
    others = (column for column in dataset.columns if column.role != Role.feature)
    return [column for column in others if hint(column.name, column.unit) == Hint.TIME][:2]


def _file_names(dataset: Dataset) -> Column | None:
    """Stacked files begin with a column that names them. Joined ones do not."""
    first = dataset.columns[0]
    return first if len(dataset.sources) > 1 and len(first.levels or ()) == len(dataset.sources) else None


class DriftWatch:
    """A running check for drift. It takes a file's chunks in order, in bounded memory and on one thread at a time."""

    def __init__(self, stored: StoredRule, label: str = "", group: str = "") -> None:
        """`label` and `group` name those columns, where they are not called as in the rule's own file."""
        self._rule, self._check, settings = stored.rule, DriftCheck(stored.rule), stored.provenance.settings
        self._label, self._group = label or str(settings.get("label", "")), group or str(settings.get("group", ""))
        self._stored, self._rows, self._notes = stored, 0, dict[str, None]()

    def add(self, chunk: Dataset, monitor: Monitor | None = None) -> None:
        """`chunk` has been through `as_recorded`. Its excluded rows are passed over, but keep their numbers."""
        check_rate(self._rule, chunk)
        skipped = untested_rows(chunk) if chunk.excluded is None else untested_rows(chunk) | chunk.excluded
        numbers = self._rows + np.flatnonzero(~skipped)
        rule = taking(self._rule, chunk, unchecked := list[str]())
        kept = chunk.take(~skipped) if skipped.any() else chunk
        matrix, notes = matched(kept, rule.inputs)
        batch, times = next(iter(_called(kept, self._group, Role.group)), None), time_columns(kept)

        def mark(rows: Ints) -> list[Mark]:
            named = (column.text(rows) if column else [""] * len(rows) for column in (batch, _file_names(kept)))
            cells = zip(numbers[rows].tolist(), *named, *(column.text(rows) for column in times), strict=True)
            return [Mark(row, name, " ".join(when).strip(), file) for row, name, file, *when in cells]

        self._check.add(rule, matrix, self._truth(kept), batch.coded() if batch else None, mark, monitor)
        self._rows += chunk.rows
        self._notes |= dict.fromkeys([*notes, *unchecked])

    def result(self) -> DriftReport:
        """What the rows so far show. Its cost does not grow with their number."""
        return DriftReport(self._check.result(), self._rule, tuple(self._notes))

    def _truth(self, chunk: Dataset) -> KnownAnswers:
        rule = self._rule
        if not isinstance(rule, Rule):
            target = Input(self._label or rule.target.name, rule.target.unit)
            if not available(chunk, rule.inputs, [target], notes := list[str]()):
                self._notes |= dict.fromkeys(notes)
                return None
            targets, notes = matched(chunk, [target])
            self._notes |= dict.fromkeys(notes)
            return targets[:, 0]
        for column in _called(with_recorded_mergers(self._stored, chunk, self._label), self._label, Role.label):
            codes, levels = column.coded()
            if ((indices := class_indices(rule, levels)) >= 0).any():
                return indices[codes]
        return None


def _called(dataset: Dataset, name: str, role: Role) -> list[Column]:
    """The column of this name, and then any that has this role."""
    named = [column for column in dataset.columns if name and loose_name(column.name) == loose_name(name)]
    return [*named, *dataset.having(role)]


def drift_of(stored: StoredRule, dataset: Dataset, monitor: Monitor | None = None) -> DriftReport:
    watch = DriftWatch(stored)
    watch.add(dataset, monitor)
    return watch.result()
