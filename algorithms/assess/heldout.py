"""What rules said about labelled rows. It holds no priors or costs, so any policy can be judged from it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from algorithms.assess.dependence import Clusters, clusters_of
from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.policy import Decisions, Evidence, Policy
from algorithms.rules.rule import scoring_blocks
from algorithms.rules.scorer import Scorer
from algorithms.sampling.folds import has_spread_groups
from algorithms.sampling.sample import Sample
from algorithms.sampling.twins import Tallied, first_rows

HeldOutKind = Literal["stratified", "grouped", "contiguous", "time", "loo", "test", "training"]


@dataclass(frozen=True, eq=False)
class HeldOut(Tallied):
    """The evidence on rows from rules that were not trained on them, with their true classes."""

    evidence: Evidence
    rows: Ints  # of the sample, increasing; all of them unless the first only served for training
    y: Ints
    classes: tuple[str, ...]
    groups: Ints | None
    ordered: bool  # the order of the rows may be time
    kind: HeldOutKind
    description: str  # such as "5 folds by Batch"
    notes: tuple[str, ...] = ()  # what limits the trust in this validation
    parts: Ints | None = None  # rows that share a code are runs of one part
    folds: Ints | None = None  # which rule judged each row, if there were several

    def weights_of(self, rows: slice | Ints) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    @lazy
    def clusters(self) -> Clusters:
        firsts = None if self.parts is None else first_rows(self.parts)
        return clusters_of(self.y, self.evidence, self.groups, self.ordered, firsts, self.folds)

    def of_rows(self, kept: Ints) -> HeldOut:
        groups, parts, folds = (None if own is None else own[kept] for own in (self.groups, self.parts, self.folds))
        rows, y, evidence = self.rows[kept], self.y[kept], self.evidence.of_rows(kept)
        return replace(self, evidence=evidence, rows=rows, y=y, groups=groups, parts=parts, folds=folds)

    def within(self, rows: Ints, total: int) -> HeldOut:
        """The same result, renumbered for a sample of `total` rows of which only `rows` were used."""
        if len(rows) == total:
            return self
        description = f"{self.description}, on {len(rows):,} of {total:,} rows"
        return replace(self, rows=rows[self.rows], description=description)

    def decide(self, policy: Policy, monitor: Monitor | None = None, *, posteriors: bool = True) -> Decisions:
        """The decision on each row. Leaving out the `posteriors` saves much of the time and memory."""
        blocks, kept = row_blocks(len(self), len(self.classes)), len(self.classes) if posteriors else 0
        return Decisions.in_blocks(lambda block: policy.decide(self.evidence.of_rows(block)), blocks, kept, monitor)


class Ledger:
    """Collects the evidence on a sample's rows from the rules of several folds."""

    def __init__(self, sample: Sample, monitor: Monitor) -> None:
        self.sample, self._monitor = sample, monitor
        shape = (len(sample.classes), len(sample))
        self.log_densities = np.empty(shape)
        self._missing, self._unseen = np.zeros(len(sample), bool), np.zeros(len(sample), bool)
        self._untypical = np.ones(shape, bool)
        self._unsettled, self._by_costs = np.zeros(shape, bool), np.zeros(len(sample), bool)
        self._has_fixed_limits = False

    @lazy
    def _candidates(self) -> Bools:
        return np.ones(self._untypical.shape, bool)

    def enter(self, rows: Ints, scorer: Scorer | None, classes: Ints) -> None:
        """Record the evidence of `scorer`, which knows only `classes`, on these rows. None makes them all alike."""
        if scorer is None:
            shape = (len(classes), len(rows))
            missing = ~self.sample.take(rows).complete
            self._put(
                rows, Evidence(np.where(missing, np.nan, np.zeros(shape)), missing, np.zeros(shape, bool)), classes
            )
            return
        features = self.sample.select(scorer.columns)
        watch, places = scorer.watch.among(self.sample.features) if scorer.watch else (None, [])
        watched = self.sample.select(places)

        def fill(block: slice) -> None:
            stops = watch.stops(watched.readings(rows[block])) if watch and places else None
            self._put(rows[block], scorer.evidence(features.points(rows[block]), stops), classes)

        parallel_map(fill, scoring_blocks(len(rows), scorer, len(classes), len(places)), self._monitor)

    def held_out(
        self, kind: HeldOutKind, description: str, notes: tuple[str, ...] = (), folds: Ints | None = None
    ) -> HeldOut:
        sample = self.sample
        candidates = self._candidates if self._has_fixed_limits else None
        partial = self._unsettled if self._unsettled.any() else None, self._by_costs if self._has_fixed_limits else None
        unseen = self._unseen if self._unseen.any() else None
        evidence = Evidence(self.log_densities, self._missing, self._untypical, candidates, *partial, unseen)
        groups = sample.groups if has_spread_groups(sample) else None
        ordered, rows = sample.ordered or kind not in ("stratified", "loo"), np.arange(len(sample))
        return HeldOut(
            evidence, rows, sample.y, sample.classes, groups, ordered, kind, description, notes, sample.parts, folds
        )

    def _put(self, rows: Ints, part: Evidence, classes: Ints) -> None:
        self._missing[rows], self._unseen[rows] = part.missing, False if part.unseen is None else part.unseen
        self._unsettled[np.ix_(classes, rows)] = False if part.unsettled is None else part.unsettled
        # One fold's rule may have fixed limits while another's goes by the costs.
        self._by_costs[rows] = part.candidates is None or (False if part.by_costs is None else part.by_costs)
        if len(classes) < len(self.log_densities):
            # A class that this fold never saw has no density in it.
            self.log_densities[:, rows] = -np.inf
            self._candidates[np.ix_(np.delete(np.arange(len(self._candidates)), classes), rows)] = False
        for index, k in enumerate(classes):
            self.log_densities[k][rows] = part.log_densities[index]
            self._untypical[k][rows] = part.untypical[index]
            if part.candidates is not None:
                self._candidates[k][rows] = part.candidates[index]
                self._has_fixed_limits = True
