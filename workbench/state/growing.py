"""A data set that gains rows under a fixed rule, and its analysis after each gain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from algorithms.base.monitor import Monitor
from workbench.analysis import pipeline
from workbench.analysis.drift import DriftReport
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.outcome import Outcome
from workbench.data.dataset import Dataset
from workbench.data.following.pile import Pile
from workbench.state.judging import DriftSoFar, judged, problem_under, warm_up
from workbench.state.opening import reloaded

MOST_NOTES = 20


class Grown(NamedTuple):
    entry: Entry
    outcome: Outcome
    drift: DriftReport | None
    lost: str  # a sentence on the edits that no longer apply


class GrowingSet:
    """The rows so far, and their drift. For one worker at a time. A call that fails or is cancelled spoils it."""

    def __init__(self, rule: NamedRule) -> None:
        self._rule, self._pile = rule, Pile()
        self._drift: DriftSoFar | None = None

    def of(self, entry: Entry, pieces: Sequence[Dataset], monitor: Monitor) -> Grown:
        """The first pieces take the place of the entry's rows, since they are its files from the start."""
        rule, anew = self._rule, not self._pile.rows
        raw = self._with_rows(entry.raw, pieces, monitor, anew=anew)
        entry, lost = reloaded(entry, raw) if anew else (replace(entry, raw=raw), "")
        warm_up(problem := problem_under(rule, raw, entry.edits))
        outcome = pipeline.decide(judged(rule, problem, monitor), entry.settings.stakes, monitor)
        if not (self._drift and self._drift.edits == entry.edits):
            self._drift = DriftSoFar(rule, entry.edits)
        return Grown(replace(entry, applied=rule), outcome, self._drift.of(problem.dataset, monitor), lost)

    def _with_rows(self, raw: Dataset, pieces: Sequence[Dataset], monitor: Monitor, *, anew: bool) -> Dataset:
        own = {column.name: column for column in raw.columns}
        columns = tuple(
            column.used_as(model.role, logarithm=model.logarithm) if (model := own.get(column.name)) else column
            for column in self._pile.with_more(pieces, monitor)
        )
        # The rows that the rule was learnt from are still among them, and its figures must say so.
        kept = [source for source in raw.sources if not anew or source.sha256 in self._rule.source_hashes]
        sources = dict.fromkeys([*kept, *(source for piece in pieces for source in piece.sources)])
        notes = dict.fromkeys([*raw.notes, *(note for piece in pieces for note in (*piece.doubts, *piece.notes))])
        most = max(MOST_NOTES, len(raw.notes))
        return replace(raw, columns=columns, sources=tuple(sources), notes=tuple(notes)[:most])
