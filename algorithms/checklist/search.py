"""The search for a checklist on a bench: in each fold, on all its rows, and the proof of its formulas."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.assess.bench import CLEARLY, FEWER_FOLDS, Bench
from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import Unlearnable
from algorithms.base.lazy import lazy
from algorithms.base.phrases import listed
from algorithms.base.traces import Chart, Journal
from algorithms.checklist.cuts import DraftLine, as_checks
from algorithms.checklist.growing import Growth, tuner_for
from algorithms.checklist.lines import fit_of, from_drafts
from algorithms.checklist.pool import QuantityPool
from algorithms.checklist.quantities import SearchRows
from algorithms.checklist.settling import Costs, retuned, supported
from algorithms.checklist.variants import parted_by_variant
from algorithms.models.checklist import Checklist, tally
from algorithms.policy import Policy
from algorithms.rules.fits import Fit
from algorithms.sampling.folds import bounded_rows
from algorithms.sampling.sample import Sample

TUNING_ROWS = 20_000
SETTLING_ROWS = 200_000
SETTLING_CELLS = 5_000_000
CONFIDENCE = 20
PROOF = 1.0  # standard errors by which a formula must win on held-out rows
BY_LINES = Chart("Lines of the checklist", "lines", "cost of 1,000 training parts")


def usual_class(sample: Sample, policy: Policy) -> int:
    """The class for which no line is written: a common one that is cheap to misjudge."""
    claims = policy.priors / np.sqrt(np.maximum(policy.worst_losses, 1e-9 * policy.worst_losses.max()))
    return int(np.where(claims >= claims.max() * (1 - 1e-9), sample.appearance, len(claims)).argmin())


class ChecklistSearch:
    """Each fold's lines are found once, when first asked for. `pairs` is the least and the most that are tried."""

    def __init__(
        self, bench: Bench, policy: Policy, most_lines: int, pairs: tuple[int, int], conditions: bool = True
    ) -> None:
        self.bench, self.policy = bench, policy
        self.readings = SearchRows.of(bench.sample, usual_class(bench.sample, policy))
        self.pool = QuantityPool(bench, self.readings, *pairs)
        self._growth = Growth(self.pool, np.ones(len(bench.sample), bool), most_lines, conditions)
        self._of_folds: dict[int, list[DraftLine]] = {}

    @lazy
    def drafts(self) -> list[DraftLine]:
        """The lines of all the bench's rows."""
        return self._growth.grown() if self.pool.singles else []

    def drafts_of(self, fold: int) -> list[DraftLine]:
        if fold not in self._of_folds:
            self._of_folds[fold] = replace(self._growth, rows=self.bench.folds.trains(fold)).grown()
        return self._of_folds[fold]

    @lazy
    def hopeful_losses(self) -> Floats:
        """Each row's loss if only the limits of `drafts` are found again in its fold. Quick, but flattering."""
        losses: Floats = np.sum([self.held_out_losses(fold, self.drafts) for fold in range(self.bench.folds.count)], 0)
        return losses

    def held_out_losses(self, fold: int, drafts: Sequence[DraftLine] | None = None) -> Floats:
        """Each row's loss under that fold's lines, or under `drafts`; 0 for the rows of other folds."""
        trains = self.bench.folds.trains(fold)
        losses: Floats = self.bench.losses([self._densities(drafts or self.drafts_of(fold), trains, ~trains)])[0]
        return losses

    def _densities(self, drafts: Sequence[DraftLine], trains: Bools, asked: Bools) -> tuple[Ints, Floats]:
        readings = self.readings
        drafts = Costs(self.pool, readings.take(np.flatnonzero(trains)), self.policy).cheapest(drafts)
        checks, points = as_checks(drafts, readings)
        weights = CONFIDENCE * readings.weights * trains
        # A list that makes no mistake must tie with any other perfect rule, so the imagined rows count for little.
        model = Checklist.counted(checks, readings.otherwise, points, readings.y, readings.classes, weights)
        densities = model.log_densities(points[:, asked])
        wrong = np.where(np.arange(readings.classes)[:, None] == readings.y[asked], -np.inf, 0)  # as no decision costs
        return np.flatnonzero(asked), np.where(np.isnan(densities), wrong, densities)[None]

    def proven(self) -> list[DraftLine]:
        """`drafts`, with only the formulas that held-out rows prove. Plain limits take the place of the others."""
        useful = Costs(self.pool, self.readings, self.policy).cheapest(self.drafts)
        proven = set(filter(self.is_proven, {pair for draft in useful for pair in draft.pairs}))
        if all(draft.pairs <= proven for draft in useful):
            return [draft for draft in self.drafts if draft.pairs <= proven]
        return replace(self._growth, allowed=proven).grown([each for each in self.drafts if each.pairs <= proven])

    def is_proven(self, pair: frozenset[int]) -> bool:
        """Whether the folds find the formula for themselves, and it beats a limit on either of its measurements.

        The folds are tried only until that is clear.
        """
        bench = self.bench
        if not bench.can_judge:
            return False
        with_it, without = np.zeros((2, len(self.readings)))
        for fold in range(bench.folds.count):
            drafts, trains = self.drafts_of(fold), bench.folds.trains(fold)
            if any(pair in draft.pairs for draft in drafts):
                plain = [
                    tuner_for(self.pool, self.readings, trains, drafts, i).without(draft, pair)
                    if pair in draft.pairs
                    else draft
                    for i, draft in enumerate(drafts)
                ]
                with_it += self.held_out_losses(fold)
                without += self.held_out_losses(fold, plain)
                if bench.beats(with_it, without, CLEARLY):
                    return True
        if bench.beats(with_it, without, PROOF):
            return True
        finds = sum(any(pair in draft.pairs for draft in drafts) for drafts in self._of_folds.values())
        is_in_doubt = bench.folds.count == FEWER_FOLDS < 2 * finds
        return is_in_doubt and self._finer.bench.folds.count > FEWER_FOLDS and self._finer.is_proven(pair)

    @lazy
    def _finer(self) -> ChecklistSearch:
        """The same search in more folds, for a formula that most found: one fold may have held all its faults."""
        finer = copy.copy(self)
        finer.bench, finer._of_folds = self.bench.in_all_folds(), {}
        return finer

    def fit(self, sample: Sample, journal: Journal) -> Fit:
        """The checklist, with its weights and limits settled on the whole sample that the bench was drawn from."""
        if not self.drafts:
            raise Unlearnable(f"Nothing to learn from: {listed(sample.features)} never repeats.")
        drafts = retuned(self.pool, self._readings_of(sample, TUNING_ROWS), self.proven())
        costs = Costs(self.pool, self._readings_of(sample, SETTLING_ROWS), self.policy)
        drafts = costs.cheapest(supported(self.pool, costs.readings, costs.cheapest(drafts)))
        if self._growth.conditions:
            drafts = parted_by_variant(costs, drafts, self._growth.most_lines)
        lines = from_drafts(costs.rounded(drafts), self.readings)
        few = sample.take(bounded_rows(sample, SETTLING_ROWS))
        fit = fit_of(lines, self.readings.otherwise, few)
        if journal.recording:
            _record(journal, fit, few, self.policy)
        return fit

    def _readings_of(self, sample: Sample, most: int) -> SearchRows:
        most = min(most, SETTLING_CELLS // len(sample.features))
        if min(len(sample), most) <= len(self.readings):
            return self.readings
        return SearchRows.of(sample.take(bounded_rows(sample, most)), self.readings.otherwise, self.readings.seen)


def _record(journal: Journal, fit: Fit, sample: Sample, policy: Policy) -> None:
    """The cost as the lines are added one by one."""
    model, points = fit.model, sample.as_read.mapped(fit.learnt).points()
    assert isinstance(model, Checklist)
    for count in range(len(model.checks) + 1):
        first = replace(model, checks=model.checks[:count])
        counts = tally(first.checks, points, sample.y, len(sample.classes), sample.weights)
        journal.point(BY_LINES, "checklist", count, 1000 * first.risk(counts, policy))
    journal.choose(BY_LINES, "checklist", len(model.checks))
