"""A finished rule on a data set: its figures, and whether the measurements have moved since it was learnt."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from algorithms.base.blocks import BLOCK_VALUES, parallel_map
from algorithms.base.monitor import Monitor
from workbench.analysis import pipeline
from workbench.analysis.drift import DriftReport, DriftWatch, has_baseline
from workbench.analysis.entry import NamedRule
from workbench.analysis.measured import with_measured
from workbench.analysis.outcome import Fitted
from workbench.analysis.problem import Problem
from workbench.analysis.repeating import as_recorded
from workbench.data.curves import overview
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.edits import Edits, edited

MOST_AT_ONCE = 4  # columns that are summarised, since each takes a sorted copy


def problem_under(rule: NamedRule, raw: Dataset, edits: Edits) -> Problem:
    return pipeline.problem_under(rule, edited(as_recorded(rule.stored, raw), edits))


def warm_up(problem: Problem) -> None:
    """Work out on this worker what the docks would ask for on the window's thread."""
    _ = problem.ranks, problem.sample.counts
    _for_each_column(problem, lambda column: column.summary if column.role == Role.feature else column.summary.distinct)


def warm_up_hints(problem: Problem, monitor: Monitor) -> None:
    """Likewise for what is shown only on hover, which need not hold up the first rule."""
    _for_each_column(problem, lambda column: column.summary.distinct, monitor)


def _for_each_column(problem: Problem, work: Callable[[Column], object], monitor: Monitor | None = None) -> None:
    columns, is_short = overview(problem.dataset), problem.dataset.rows < BLOCK_VALUES
    for first in range(0, len(columns), MOST_AT_ONCE):
        parallel_map(work, columns[first : first + MOST_AT_ONCE], monitor, alone=is_short)


def judged(rule: NamedRule, problem: Problem, monitor: Monitor) -> Fitted:
    return with_measured(pipeline.applied(rule, problem, monitor), monitor)


def meets_new_rows(rule: NamedRule, raw: Dataset) -> bool:
    """Not its own check rows, nor just the files that it was learnt from."""
    return not rule.source_hashes.issuperset(source.sha256 for source in raw.sources)


class DriftSoFar:
    """The check for drift of a data set that may grow. Each row is looked at once."""

    def __init__(self, rule: NamedRule, edits: Edits) -> None:
        self.edits = edits
        self._rows, self._watch = 0, DriftWatch(rule.stored) if has_baseline(rule.stored) else None

    def of(self, dataset: Dataset, monitor: Monitor) -> DriftReport | None:
        """`dataset` begins with the rows of the last call. None for a rule with no summary of its training data."""
        if self._watch is None:
            return None
        new = slice(self._rows, None)
        excluded = None if dataset.excluded is None else dataset.excluded[new]
        self._watch.add(replace(dataset.take(new), excluded=excluded), monitor)
        self._rows = dataset.rows
        return self._watch.result()
