"""Forward selection: add the feature that helps most, and see how the held-out risk falls."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from algorithms.assess.heldout import HeldOut, Ledger
from algorithms.assess.metrics import Interval, assess
from algorithms.assess.ranking import SubsetScorer
from algorithms.assess.validation import USUAL, Validation, gathered, train_on_part
from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import single_threaded_blas
from algorithms.policy import Policy
from algorithms.rules.fits import Context
from algorithms.rules.training import Learner, check_classes
from algorithms.sampling.folds import bounded_rows
from algorithms.sampling.sample import Sample
from algorithms.sampling.scoring import brier_losses

MOST_STEPS = 12
MOST_ROWS = 20_000
NEAR = 0.08


@dataclass(frozen=True)
class SelectionPoint:
    """One step of forward selection."""

    columns: tuple[int, ...]  # the last is the one that this step adds
    risk: float
    risk_interval: Interval


@dataclass(frozen=True, eq=False)
class Selection:
    """The order in which features were added, and the cross-validation at each step."""

    order: tuple[int, ...]  # columns, as chosen on all rows
    held_out: tuple[HeldOut, ...]  # with 1, 2, … features, which each fold chose for itself

    def points(self, policy: Policy) -> tuple[SelectionPoint, ...]:
        figures = [assess(held_out, policy) for held_out in self.held_out]
        return tuple(
            SelectionPoint(self.order[:count], found.risk, found.risk_interval)
            for count, found in enumerate(figures, 1)
        )

    def suggested(self, policy: Policy) -> tuple[int, ...]:
        """The fewest features whose cost-weighted Brier score is near the best, or within a standard error of it."""
        first, weights = self.held_out[0], _class_weights(policy)
        losses = np.array([brier_losses(each.evidence.log_densities, first.y, weights) for each in self.held_out])
        row_weights = (weights / np.where(first.counts, first.part_counts, 1))[first.y]
        row_weights *= 1 if first.weights is None else first.weights
        scores = losses @ row_weights
        excess = (losses - losses[scores.argmin()]) * row_weights
        errors = excess.std(axis=1) * np.sqrt(len(first))
        # A feature that drifts helps or harms a whole cluster at once, so the clusters are the evidence.
        cells = first.clusters.cells
        for codes in (first.parts, None if cells is None else cells // len(first.classes)):
            if codes is not None:
                errors = np.maximum(errors, [_error_by_group(rows, codes) for rows in excess])
        near_best = scores - scores.min() <= np.maximum(errors, NEAR * scores.min()) + 1e-6
        return self.order[: int(near_best.argmax()) + 1]


@single_threaded_blas()
def forward_selection(
    sample: Sample, learner: Learner, context: Context, validation: Validation = USUAL, group_name: str = "group"
) -> Selection:
    """Order the features by quick normal rules at the costs in force, and cross-validate `learner` at each step."""
    check_classes(sample.of_present_classes()[0].classes)
    columns, rows = learner.options.needs(sample.features), bounded_rows(sample, MOST_ROWS)
    few, monitor = sample.take(rows).select(columns), context.monitor
    weights, folds = _class_weights(context.policy), validation.divide(few)
    monitor.report("Choosing features", 0)
    order = SubsetScorer.of(few, monitor, weights).forward_order(MOST_STEPS)
    ledgers = [Ledger(few, monitor) for _ in order]
    for fold, (training, held_out) in enumerate(folds.splits(few)):
        monitor.report(f"Choosing features, round {fold + 1} of {folds.count}", (fold + 1) / (folds.count + 1))
        own_order = SubsetScorer.of(training, monitor, weights).forward_order(MOST_STEPS)
        for count, ledger in enumerate(ledgers, 1):
            monitor.check()
            scorer, known = train_on_part(training.select(own_order[:count]), learner, context)
            scorer = scorer and replace(scorer, columns=tuple(own_order[j] for j in scorer.columns))
            ledger.enter(held_out, scorer, known)
    curve = tuple(gathered(ledger, folds, group_name).within(rows, len(sample)) for ledger in ledgers)
    return Selection(tuple(columns[j] for j in order), curve)


def _error_by_group(values: Floats, groups: Ints) -> float:
    """The cluster-robust standard error of the values' sum."""
    return float(np.linalg.norm(np.bincount(groups, values - values.mean())))


def _class_weights(policy: Policy) -> Floats:
    """Cost × prior. A class that costs nothing keeps a trace, so that shares stay defined."""
    weights: Floats = np.maximum(policy.weights / policy.weights.sum(), 1e-9)
    return weights
