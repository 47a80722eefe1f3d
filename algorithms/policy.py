"""The Bayes decision layer: from class densities, priors and losses to a decision, or to none and why."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.base.reasons import Reason as Reason

NO_DECISION = -1
TIE = 1e-10  # expected losses within this ratio of each other differ only by rounding


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a fit says about some rows. Any policy can decide from it without a refit."""

    log_densities: Floats  # classes × rows, up to a constant per row
    missing: Bools  # rows
    untypical: Bools  # classes × rows: the novelty guard would stop this decision
    candidates: Bools | None = None  # classes × rows: what fixed limits decide, whatever the costs
    unsettled: Bools | None = None  # classes × rows: the row's gaps forbid this decision
    by_costs: Bools | None = None  # rows that no fixed limit can judge, so that the costs decide
    unseen: Bools | None = None  # those missing rows that have an unknown category

    def of_rows(self, rows: slice | Ints) -> Evidence:
        whole = self.candidates, self.unsettled, self.by_costs, self.unseen
        optional = (None if own is None else own[..., rows] for own in whole)
        return Evidence(self.log_densities[:, rows], self.missing[rows], self.untypical[:, rows], *optional)


@dataclass(frozen=True, eq=False)
class Decisions:
    """The decision on each row, with its reason and posteriors."""

    choices: Ints  # a class index per row, or NO_DECISION
    reasons: Ints  # a Reason per row; it is kept where the policy's fallback class steps in
    posteriors: Floats  # classes × rows; NaN where a value is missing or every density is zero

    @staticmethod
    def in_blocks(
        decide: Callable[[slice], Decisions], blocks: Sequence[slice], classes: int, monitor: Monitor | None = None
    ) -> Decisions:
        """The decisions of every block, made on all cores. It keeps the posteriors of the first `classes`."""
        rows = blocks[-1].stop if blocks else 0
        choices, reasons, posteriors = np.empty(rows, np.int16), np.empty(rows, np.int8), np.empty((classes, rows))

        def fill(block: slice) -> None:
            part = decide(block)
            choices[block], reasons[block] = part.choices, part.reasons
            posteriors[:, block] = part.posteriors[:classes]

        parallel_map(fill, blocks, monitor)
        return Decisions(choices, reasons, posteriors)


@dataclass(frozen=True, eq=False)
class Policy:
    """The priors and losses that turn class densities into decisions."""

    priors: Floats  # classes
    losses: Floats  # true class × decided class
    reject_cost: float | None = None
    fallback: int | None = None  # the class for rows that would get no decision
    novelty: bool = True

    @lazy
    def worst_losses(self) -> Floats:
        worst: Floats = self.losses.max(axis=1)
        return worst

    @lazy
    def weights(self) -> Floats:
        """Cost × prior, where a class's cost is the mean extra loss of misjudging it."""
        classes = len(self.priors)
        costs: Floats = (self.losses.sum(axis=1) - classes * self.losses.diagonal()) / (classes - 1)
        return self.priors * costs

    @property
    def is_weighted_maximum(self) -> bool:
        """Whether the loss depends on the true class alone, so that the largest weight × density wins."""
        return bool(((self.losses == self.worst_losses[:, None]) | np.eye(len(self.priors), dtype=bool)).all())

    @lazy
    def charges(self) -> Floats:
        """The loss matrix with a last column for no decision, which NO_DECISION indexes. It is never free."""
        undecided = self.worst_losses if self.reject_cost is None else np.full(len(self.priors), self.reject_cost)
        return np.column_stack([self.losses, undecided])

    def posteriors(self, log_densities: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            joint = np.add(log_densities, np.log(self.priors)[:, None], order="C")
            joint -= joint.max(axis=0)
            np.exp(joint, out=joint)
            joint /= joint.sum(axis=0)
        return joint

    def decide(self, evidence: Evidence) -> Decisions:
        decisions = self.decide_from(
            evidence.log_densities,
            evidence.missing,
            partial(_of_choices, evidence.untypical),
            evidence.candidates,
            evidence.unsettled,
            evidence.by_costs,
        )
        if evidence.unseen is not None:
            decisions.reasons[evidence.unseen] = Reason.UNSEEN
        return decisions

    def decide_from(
        self,
        log_densities: Floats,
        missing: Bools,
        untypical: Callable[[Ints], Bools],
        candidates: Bools | None = None,
        unsettled: Bools | None = None,
        by_costs: Bools | None = None,
    ) -> Decisions:
        """a(x) = argmin_s Σ_y λ_ys P(y | x). `untypical` is asked only about the class that each row gets."""
        posteriors = self.posteriors(log_densities)
        expected = self.losses.T @ posteriors
        if candidates is not None and by_costs is not None:
            candidates = np.where(by_costs, self.cheapest(expected), candidates)
        choices, tied = self.choose(self.cheapest(expected) if candidates is None else candidates)
        reasons = np.zeros(len(choices), np.int8)
        if self.reject_cost is not None:
            reasons[np.take_along_axis(expected, choices[None], axis=0)[0] > self.reject_cost] = Reason.DOUBT
        if self.novelty:
            reasons[untypical(choices)] = Reason.NOVEL
        reasons[tied] = Reason.TIE
        if unsettled is not None:
            reasons[np.where(tied, unsettled.all(axis=0), _of_choices(unsettled, choices))] = Reason.MISSING
        reasons[np.isnan(posteriors[0])] = Reason.NO_DENSITY
        if missing.any():
            reasons[missing] = Reason.MISSING
            posteriors[:, missing] = math.nan
        choices[reasons != 0] = NO_DECISION if self.fallback is None else self.fallback
        return Decisions(choices, reasons, posteriors)

    @staticmethod
    def cheapest(expected: Floats) -> Bools:
        cheapest: Bools = expected <= expected.min(axis=0) * (1 + TIE)
        return cheapest

    def choose(self, candidates: Bools) -> tuple[Ints, Bools]:
        """For each row, the candidate class that is costliest to miss, and whether that still leaves a tie."""
        indices = np.arange(len(candidates), dtype=np.int16)[:, None]
        several = np.flatnonzero(candidates.sum(axis=0, dtype=np.int16) != 1)
        choices: Ints = (candidates * indices).sum(axis=0, dtype=np.int16)
        tied = np.zeros(len(choices), bool)
        if len(several):
            stakes = np.where(candidates[:, several], self.worst_losses[:, None], -1.0)
            choices[several] = stakes.argmax(axis=0)
            tied[several] = (stakes == stakes.max(axis=0)).sum(axis=0) > 1
        return choices, tied


def _of_choices(marks: Bools, choices: Ints) -> Bools:
    """Each row's mark (classes × rows) for the class that it was given. Indexing takes several times as long."""
    return np.asarray((marks & (np.arange(len(marks), dtype=choices.dtype)[:, None] == choices)).any(axis=0))
