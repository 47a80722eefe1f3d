"""A ledger's cells as a history, in which any run of cells can be averaged at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.drift.channels import Aspect, Channels
from algorithms.drift.contrast import Reference, WindowMeans
from algorithms.drift.ledger import CellCutter, CellLedger
from algorithms.drift.variation import Wander
from algorithms.rules.baseline import Baseline

LEAST_BATCHES, MOST_BATCHES = 5, 100  # of the new data, from which the wander is learnt too
MOST_FAULTS = 0.85  # the share of parts that a screen may stop for being faults, as at the edge of a wafer
PRESUMED_FREEDOM = 2  # the worth of the floor under the wander of few batches
ONE_BATCH_FREEDOM = 30  # where that floor is all there is, it is taken at its word


class Sums(NamedTuple):
    """What is summed over rows. Each field has its own columns in a ledger, in this order."""

    rows: Floats
    squares: Floats  # of the lengths of batches
    labels: Floats  # × classes
    outcomes: Floats
    offsets: Floats  # × numbers
    scores: Floats  # × channels
    stopped: Floats  # × (1 + channels): a count and the scores of the rows that a screen stopped; else nothing


def widths_of(baseline: Baseline, sets_aside: bool) -> list[int]:
    """How many columns each field of `Sums` has."""
    channels, numbers = baseline.means.shape[1], len(baseline.scaling.centres)
    return [1, 1, len(baseline.rates), baseline.outcomes.shape[1], numbers, channels, sets_aside * (1 + channels)]


@dataclass(frozen=True, eq=False)
class History:
    """The new rows as cumulative sums over cells. A span is a pair: its first cell, and the one after its last."""

    baseline: Baseline
    channels: Channels
    ledger: CellLedger
    runs: CellCutter
    sets_aside: bool  # the rows that the rule stops are faults of no known kind

    @property
    def cells(self) -> int:
        return len(self.ledger.marks)

    @lazy
    def _totals(self) -> Floats:
        return np.cumulative_sum(self.ledger.sums, axis=0, include_initial=True)

    def sums(self, spans: Ints) -> Sums:
        return self._split(self._totals[spans[:, 1]] - self._totals[spans[:, 0]])

    @lazy
    def each_cell(self) -> Sums:
        return self._split(self.ledger.sums)

    def _split(self, sums: Floats) -> Sums:
        return Sums(*np.split(sums, np.cumsum(widths_of(self.baseline, self.sets_aside))[:-1], axis=1))

    def _kept(self, sums: Sums) -> tuple[Floats, Floats, Floats]:
        """The rows that speak for the process, the means of their channels, and how many count in each."""
        rows, scores = sums.rows, sums.scores
        if self.sets_aside:  # but where nearly all parts are stopped, they are what the process now makes
            aside = sums.stopped * (sums.stopped[:, :1] < MOST_FAULTS * rows)
            rows, scores = rows - aside[:, :1], scores - aside[:, 1:]
        counts = (self.channels.presence(scores / rows) * rows).round()
        return rows, scores / counts.clip(1), counts

    @lazy
    def _level_sums(self) -> Floats:
        """(1, level, level²) × cells × numbers: running sums of the cells' levels, weighted by their rows."""
        _, means, counts = self._kept(self.each_cell)
        level = self.channels.block(Aspect.level)
        powers = [counts[:, level] * means[:, level] ** power for power in range(3)]
        return np.cumulative_sum(powers, axis=1, include_initial=True)

    def windows(self, spans: Ints) -> WindowMeans:
        sums = self.sums(spans)
        rows, means, counts = self._kept(sums)
        read, levels, squares = self._level_sums[:, spans[:, 1]] - self._level_sums[:, spans[:, 0]]
        swing = squares / read.clip(1) - np.square(levels / read.clip(1))
        rates, unlabelled = np.ones_like(rows), np.zeros_like(rows)
        if len(self.baseline.means) > 1:
            unlabelled = 1 - sums.labels.sum(axis=1, keepdims=True) / rows
            rates = sums.labels / rows + unlabelled * self.baseline.rates
        batches = (sums.rows**2 / sums.squares).clip(1)
        if not self.runs.are_batches:
            batches = (sums.rows / self.baseline.batch_rows).clip(1, max(self.runs.batches, 1))
        cells = np.diff(spans)[:, 0].astype(float)
        return WindowMeans(means, counts, swing, cells, sums.rows[:, 0], batches[:, 0], rates, unlabelled[:, 0])

    @lazy
    def reference(self) -> Reference:
        """The baseline, with the wander that it shows and, where they have enough batches, that the new rows show."""
        baseline, known = self.baseline, self.baseline.batches
        freedom = (baseline.kind_batches.max() - 1) / (2 * baseline.persistence - 1) + PRESUMED_FREEDOM
        by_rows = None if known > 1 and self.runs.batches else baseline.batch_rows
        trained = Wander(baseline.wander**2, baseline.persistence, freedom, baseline.kind_batches, by_rows)
        wanders = [trained]
        if known == 1:
            floor = self.channels.presumed_wander(1)
            once = np.ones_like(baseline.kind_batches)
            wanders.append(Wander(floor, np.ones_like(floor), np.full_like(floor, ONE_BATCH_FREEDOM), once, None))
        reference = Reference(baseline, self.channels, tuple(wanders))
        if not (seen := self._seen_wander(reference)):
            return reference
        if known < 2:
            return replace(reference, wanders=(*wanders, seen))
        # Steps from one batch to the next understate a wander that persists.
        worth = seen.freedom * (trained.persistence == 1)
        pooled = (freedom * trained.variances + worth * seen.variances) / (freedom + worth)
        return replace(reference, wanders=(replace(trained, variances=pooled, freedom=freedom + worth),))

    @property
    def knows_wander(self) -> bool:
        return self.baseline.batches > 1 or len(self._batch_spans) >= LEAST_BATCHES

    @lazy
    def _batch_spans(self) -> Ints:
        edges = np.append(np.flatnonzero(self.ledger.opening & self.runs.are_batches), self.cells)[-MOST_BATCHES - 1 :]
        return np.column_stack([edges[:-1], edges[1:]])

    def _seen_wander(self, reference: Reference) -> Wander | None:
        """From the steps between neighbouring batches, of which a move makes only one or two."""
        if len(self._batch_spans) < LEAST_BATCHES:
            return None
        windows = self.windows(self._batch_spans)
        found = reference.contrast(windows, np.ones(1, bool))
        worth = (1 / windows.batches[1:] + 1 / windows.batches[:-1])[:, None]
        steps = np.diff(np.where(windows.counts > 0, found.residual, 0), axis=0) ** 2 / worth
        steps = np.minimum(steps, 16 * np.median(steps, axis=0))  # 2.7 sigmas
        variances = (steps - (found.scatter[1:] + found.scatter[:-1]) / worth).mean(axis=0).clip(0)
        trained = np.full_like(self.baseline.kind_batches, max(self.baseline.batches, 1))
        if not self.baseline.batches:
            trained *= max(self.baseline.kind_rows.sum() * windows.batches.sum() / windows.rows.sum(), 1)
        return Wander(variances, np.ones_like(variances), np.full_like(variances, 0.6 * len(steps)), trained, None)
